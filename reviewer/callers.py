"""Who uses a name, asked outside any conversation."""

from indexer.syntax.resolver import Resolver
from kb.errors import BadInput
from kb.types import Citation, Public
from reviewer.assistant import Assistant
from reviewer.chat.follow_ups import Focus
from reviewer.chat.state import State
from reviewer.edits import subject_of
from reviewer.findings import Subject
from reviewer.llm.tools import Sources

_MAX_DEFINITIONS = 5


class Callers(Public):
    subject: Subject
    renamed_from: str  # by the change, whose uses of the old name are then among these
    definition: Citation
    uses: list[Citation]
    possible: list[Citation]  # the right name, on a receiver whose type is not known


def find_callers(assistant: Assistant, name: str, path: str = "", change: str | None = None) -> list[Callers]:
    """For each definition of the name, in the work tree or a change's head. A change's removed names count too."""
    checkout, name = assistant.checkout, name.strip()
    if not name:
        raise BadInput("The name is empty.")
    opened = None if change is None else assistant.reviews.change(assistant.reviews.find(change))
    code = opened.after if opened else Resolver(checkout.snapshot(checkout.work_tree.commit()))
    sides = [code, opened.before] if opened else [code]
    defined = [found for side in sides for found in Sources(assistant.library, side, None).definitions(name)]
    subjects = [subject for subject in dict.fromkeys(map(subject_of, defined)) if path in ("", subject.path)]
    if len(subjects) > _MAX_DEFINITIONS:
        some = ", ".join(f"{subject.name} in {subject.path}" for subject in subjects[: 2 * _MAX_DEFINITIONS])
        raise BadInput(f"{name!r} has {len(subjects)} definitions; give its class or its path. Among them: {some}.")
    focuses = [Focus(checkout, State(subject=subject), opened, code) for subject in subjects]
    if found := [_callers(focus) for focus in focuses if focus.versions]:
        return found
    advice = "" if opened else "; if a change removed it, name that change"
    raise BadInput(f"No definition of {name[:200]!r} was found in {path[:200] or 'the parsed source'}{advice}.")


def _callers(focus: Focus) -> Callers:
    side, definition = focus.versions[0]
    former, uses = focus.versions[-1][1].qualified, focus.uses()
    return Callers(
        subject=subject_of(definition),
        renamed_from="" if former == definition.qualified else former,
        definition=focus.cite(side, definition.file.path, definition.line),
        uses=[citation for use, citation in uses.items() if use.sure],
        possible=[citation for use, citation in uses.items() if not use.sure],
    )

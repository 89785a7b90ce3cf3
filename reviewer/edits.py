"""Hunks mapped to the definitions that they add, remove or alter."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from indexer.git.diff import FileChange
from indexer.syntax.signatures import parameters_of
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, text_of
from kb.words import ascii_words
from reviewer.findings import Subject
from reviewer.tokens import code_tokens

_RENAME_SIMILARITY = 0.7
_RENAME_PAIRS = 2500


@dataclass(frozen=True)
class Edit:
    file: FileChange
    old: Definition | None  # None for one that was added
    new: Definition | None  # None for one that was removed

    @property
    def definition(self) -> Definition:
        definition = self.new or self.old
        assert definition
        return definition

    @property
    def is_renamed(self) -> bool:
        return bool(self.old and self.new and self.old.name != self.new.name)

    @cached_property
    def is_reshaped(self) -> bool:
        return bool(self.old and self.new and parameters_of(self.old) != parameters_of(self.new))

    @cached_property
    def weight(self) -> float:
        """How much the definition's users have to fear, from 0 to 2."""
        if not self.old:
            return 0.3
        if not self.new or self.is_renamed or self.is_reshaped:
            return 2.0
        if not self.changed_tokens and self.new.kind != "variable":
            return 0.3
        return 0.5 if self.new.kind == "class" else 1.0

    @cached_property
    def changed_tokens(self) -> set[str]:
        """Empty when only comments and layout changed."""
        added, removed = code_tokens(self.added_lines.values()), code_tokens(self.removed_lines.values())
        return {*(added - removed), *(removed - added)}

    @cached_property
    def removed_lines(self) -> dict[int, str]:
        return _within(self.old, self.file.removed)

    @cached_property
    def added_lines(self) -> dict[int, str]:
        return _within(self.new, self.file.added)


def subject_of(definition: Definition) -> Subject:
    return Subject(path=definition.file.path, name=definition.qualified)


def edits_in(change: FileChange, old: SourceFile | None, new: SourceFile | None) -> list[Edit]:
    before, after = (file.by_qualified_name if file else {} for file in (old, new))
    touched = {
        definition.qualified: None
        for file, lines in ((old, change.removed), (new, change.added))
        if file
        for definition in [
            *(d for d in file.outline if d.line in lines and "field" not in d.captures),
            *map(file.at_line, (n for n in lines if lines[n].strip())),
        ]
        if definition
    }
    touched |= dict.fromkeys(sorted(before.keys() ^ after.keys()))
    edits = []
    for name in touched:
        was, now = before.get(name, []), after.get(name, [])
        # Of several overloads, those that read the same on both sides did not change.
        same = {text_of(d.node) for d in was} & {text_of(d.node) for d in now} if len(was) + len(now) > 2 else set()
        left, right = ([d for d in side if text_of(d.node) not in same] or side[:1] for side in (was, now))
        edits += [Edit(change, _nth(left, n), _nth(right, n)) for n in range(max(len(left), len(right)))]
    return _with_renames(
        [edit for edit in edits if edit.definition.kind != "extension" and edit.definition.name != "_"]
    )


def _nth(overloads: list[Definition], n: int) -> Definition | None:
    return overloads[min(n, len(overloads) - 1)] if overloads else None


def _with_renames(edits: list[Edit]) -> list[Edit]:
    """Pair each removed definition with an added one that reads nearly the same."""
    removed = [edit for edit in edits if not edit.new]
    added = [edit for edit in edits if not edit.old]
    if len(removed) * len(added) > _RENAME_PAIRS:
        return edits
    result = [edit for edit in edits if edit.old and edit.new]
    for edit in removed:
        old = edit.definition
        rivals = [e for e in added if (e.definition.kind, e.definition.owner) == (old.kind, old.owner)]
        scored = [(_similarity(old, rival.definition), -n) for n, rival in enumerate(rivals)]
        if scored and max(scored)[0] >= _RENAME_SIMILARITY:
            twin = rivals[-max(scored)[1]]
            added.remove(twin)
            result.append(Edit(edit.file, old, twin.new))
        else:
            result.append(edit)
    return result + added


def _similarity(old: Definition, new: Definition) -> float:
    one, other = ([w for w in ascii_words(text_of(d.node)).split()[:300] if w != d.name] for d in (old, new))
    return SequenceMatcher(None, one, other, autojunk=False).ratio() if one and other else 0.0


def _within(definition: Definition | None, lines: dict[int, str]) -> dict[int, str]:
    span = range(definition.start_line, definition.end_line + 1) if definition else ()
    return {number: lines[number] for number in span if number in lines}

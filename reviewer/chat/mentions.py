"""The change, finding or definition that a message names."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from indexer.files import is_test
from indexer.git.repository import Repository
from indexer.syntax.languages import language_for
from indexer.syntax.resolver import Resolver
from kb.errors import BadInput
from kb.phrase import language_of
from retrieval.query import identifiers_in
from reviewer.change_names import MAX_PATCH_BYTES
from reviewer.chat.finding_references import FINDING_REFERENCE, resolve_finding_id
from reviewer.chat.state import State
from reviewer.edits import subject_of
from reviewer.findings import Subject

_PATCH = re.compile(r"^(diff --git |--- \S.*\n\+\+\+ |From [0-9a-f]{40} )", re.M)
_REQUEST_URL = re.compile(r"(?a)https?://\S+/(merge_requests|pull)/\d+[\w/#=?&-]*")
_REQUEST_NUMBER = re.compile(
    r"(?ai)(?P<noun>\b(?:MR|PR|(?:merge|pull) request) ?|合并请求 ?|拉取请求 ?)?"
    r"(?(noun)(?P<sign>[!#]?)|(?<![\w&/!#`=\"'])(?P<bare>[!#]))(?P<number>[1-9]\d{0,8})(?![\w-]|\.\d)"
)
_REVISION = re.compile(r"(?a)[\w][\w./~^@{}-]*[\w^}]")
_REVISIONS_TRIED = 20  # each costs a call of git, and a pasted log can hold a thousand


@dataclass
class Mentions:
    rest: str  # the message with what it names replaced by "it"
    change: str | None = None
    is_doubtful: bool = False  # a bare #412 may be an issue, and a bare commit id may only be asked about
    finding: str | None = None  # an id, which the review may not have
    subject: Subject | None = None


def pasted_patch(message: str) -> str | None:
    if len(message) > MAX_PATCH_BYTES:
        raise BadInput(f"The message is larger than the limit of {MAX_PATCH_BYTES // 1_000_000} MB for a patch.")
    found = _PATCH.search(message)
    return re.sub(r"\n```\s*$", "\n", message[found.start() :]) if found else None


def find_mentions(message: str, state: State, git: Repository, code: Callable[[], Resolver]) -> Mentions:
    if patch := pasted_patch(message):
        return Mentions("", change=patch)
    it = "它" if language_of(message) == "zh" else "it"
    if change := _named_change(message, git):
        return Mentions(message.replace(change, it), change=change, is_doubtful=change.isalnum())
    if found := FINDING_REFERENCE.search(message):
        rest = message[: found.start()] + it + message[found.end() :]
        if state.review or found[0][0] == "F":
            return Mentions(rest, finding=resolve_finding_id(found, state))
    if (found := _REQUEST_NUMBER.search(message)) and not re.search(r"(?i)(issue|bug) $", message[: found.start()]):
        rest, number = message[: found.start()] + it + message[found.end() :], found["number"]
        is_finding = state.finding_by_id(f"F{number}") or state.history.find_change(f"F{number}")
        if found["bare"] == "#" and is_finding and not re.search(r"(?i)review|审", message):
            return Mentions(rest, finding=f"F{number}")
        change = f"{found['sign'] or found['bare'] or '!'}{number}"
        return Mentions(rest, change=change, is_doubtful=found["bare"] == "#" and rest.strip() != it)
    for written, subject in _named_definitions(message, state, code):
        return Mentions(
            re.sub(rf"`?(?<![\w.])[\w.]*{re.escape(written)}(\(\))?`?", it, message, flags=re.A), subject=subject
        )
    return Mentions(message)


def _named_change(message: str, git: Repository) -> str | None:
    if url := _REQUEST_URL.search(message):
        return url[0]
    words = list(dict.fromkeys(_REVISION.findall(message)))
    split = {word: re.split(r"\.\.\.?", word) for word in words}
    likely = [word for word in words if len(split[word]) == 2 or re.fullmatch(r"[0-9a-f]{7,40}|HEAD([~^]\d*)*", word)]
    for word in likely[:_REVISIONS_TRIED]:
        if all(map(git.commit_id, split[word])):
            return str(word)
    # A branch named like an ordinary word counts only where the message says that it is one.
    announced = re.search(r"(?i)\b(branch|review|break)\b|分支|审查|评审|破坏", message)
    candidates = [word for word in words if announced or re.search("[/-]", word)]
    branches = set(git.branches()) - set(git.default_branches()) if candidates else set()
    return next(
        (
            word
            for word in candidates
            if word in branches
            and (
                re.search(r"[/_\d-]", word)
                or re.search(
                    rf"(?i)(branch|review|could|分支|审查|评审)\W*{re.escape(word)}|{re.escape(word)}\W*(branch|分支)",
                    message,
                )
            )
        ),
        None,
    )


def _named_definitions(message: str, state: State, code: Callable[[], Resolver]) -> list[tuple[str, Subject]]:
    """Those of the open change first. A plain word counts only as the object of "calls" or "uses"."""
    names = identifiers_in(message) + re.findall(
        r"(?a)(?:\bcalls|\buses|\bcallers of|调用了?)\s*([A-Za-z_]\w{2,})\W*$", message
    )
    review = state.review
    near = [*(f.subject for f in review.findings if f.subject), *review.changed] if review else []
    found = [(name, subject) for name in names for subject in near if subject.name.rpartition(".")[2] == name]
    for name in [] if found else names[:3]:
        resolver = code()
        paths = sorted(filter(language_for, resolver.snapshot.mentioning(name)), key=is_test)
        word = re.escape(name)
        declared = re.compile(
            rf"(?m)(\w[ *&]+|\) |::|^[ \t]*){word}\s*[(<:={{]"
            rf"|\b(class|struct|type|enum|trait|interface|define) {word}\b"
        )
        likely = (path for path in paths if declared.search(resolver.snapshot.text(path) or ""))
        for file in resolver.files_with(name, likely):
            defined = [d for d in file.outline if d.name == name and d.kind != "extension"]
            exact = [d for d in defined if d.qualified in message.replace("::", ".")]
            if exact or (defined and f".{name}" not in message):
                return [(name, subject_of(max(exact or defined, key=lambda d: len(d.qualified))))]
    return found

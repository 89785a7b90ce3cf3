"""A commit less one file, whose author had to update its use of a removed or re-shaped definition."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.evaluation.mining.past import Case, Past, is_edit
from app.evaluation.mining.source_text import Dialect, bracketed, code_of, definitions, dialect_of
from indexer.git.diff import FileChange
from indexer.git.history import Commit

_SHORTEST_NAME = 4
_ANY_ARGUMENTS = (".js", ".jsx", ".mjs", ".cjs", ".php", ".rb")  # a count of arguments proves nothing there
_NO_ARGUMENT = re.compile(r"(&?(mut )?self|cls|this)\b(?!\s+\w)|(void|\*|/)$")
_SPREAD = re.compile(r"^\*\*?\w|\.\.\.")


@dataclass(frozen=True)
class _Source:
    change: FileChange
    old: str
    new: str
    old_names: dict[str, list[int]]
    new_names: dict[str, list[int]]


def stale_uses(past: Past) -> Iterator[Case]:
    for commit in past.shuffled("stale-use"):
        dialects = [dialect for path in commit.files if (dialect := dialect_of(path))]
        shared = [dialect for dialect in dict.fromkeys(dialects) if dialects.count(dialect) > 1]
        cases = [case for dialect in shared for case in _cases(past, commit, dialect)]
        if cases:
            yield min(cases, key=lambda case: past.lot(commit.id, case.without or ""))


def _cases(past: Past, commit: Commit, dialect: Dialect) -> Iterator[Case]:
    sources = [_read(change, dialect) for change in past.changes(commit) if dialect_of(change.path) is dialect]
    suspects = {user.change.path: [*_suspects(user, sources)] for user in sources if is_edit(user.change)}
    names = {name for uses in suspects.values() for name, _, _ in uses}
    if not names:
        return
    remaining = _mentions(past, commit, names, dialect)
    defined = definitions(remaining, dialect)
    words = set(re.findall(r"\w+", remaining))
    for path, uses in suspects.items():
        # A namesake anywhere in the commit's tree could be what the line means.
        sure = [
            (name, fate, line)
            for name, fate, line in uses
            if (name not in words if fate == "removed" else len(defined.get(name, ())) == 1)
        ]
        if sure:
            why = min(f"{name} was {fate}" for name, fate, _ in sure)
            yield Case("stale-use", commit, why, path, tuple(sorted({line for _, _, line in sure})))


def _read(change: FileChange, dialect: Dialect) -> _Source:
    old, new = code_of(change.old_lines, dialect), code_of(change.new_lines, dialect)
    return _Source(change, old, new, definitions(old, dialect), definitions(new, dialect))


def _suspects(user: _Source, sources: list[_Source]) -> Iterator[tuple[str, str, int]]:
    """Name, fate and line of each use that the author rewrote, of a definition in another file."""
    rewritten = set(re.findall(r"\w+", "\n".join(user.change.removed.values()))) - {*user.old_names, *user.new_names}
    for owner in sources:
        for name in sorted(name for name in rewritten & owner.old_names.keys() if len(name) >= _SHORTEST_NAME):
            if re.search(rf"(?<![\w.]){name} ?(:=|=(?!=)|: )", user.old):  # a variable of its own
                continue
            for use in re.finditer(rf"\b{name}\b", user.old):
                line = user.old.count("\n", 0, use.start()) + 1
                if line not in user.change.removed:
                    continue
                if name not in owner.new_names:
                    yield name, "removed", line
                elif _no_longer_fits(bracketed(user.old, use.end()), name, owner):
                    yield name, "re-shaped", line


def _no_longer_fits(arguments: list[str] | None, name: str, owner: _Source) -> bool:
    if arguments is None or owner.change.path.endswith(_ANY_ARGUMENTS) or any(map(_SPREAD.search, arguments)):
        return False
    if len(owner.old_names[name]) > 1 or len(owner.new_names[name]) > 1:
        return False
    before, after = bracketed(owner.old, owner.old_names[name][0]), bracketed(owner.new, owner.new_names[name][0])
    if before is None or after is None or re.search(rf"\bclass {name}\b", owner.old + owner.new):
        return False
    return _fits(arguments, before) and not _fits(arguments, after)


def _fits(arguments: list[str], parameters: list[str]) -> bool:
    named = [parameter for parameter in parameters if not _NO_ARGUMENT.match(parameter)]
    fixed = [parameter for parameter in named if not _SPREAD.search(parameter)]
    required = [parameter for parameter in fixed if not re.search(r"=(?!>)|^\w+\?", parameter)]
    if len(fixed) < len(named):
        return len(arguments) >= len(required)
    keywords = {found[1] for argument in arguments if (found := re.match(r"(\w+)=(?![=>])", argument))}
    known = {re.split(r"\W", parameter)[0] for parameter in fixed}
    return len(required) <= len(arguments) <= len(fixed) and keywords <= known


def _mentions(past: Past, commit: Commit, names: set[str], dialect: Dialect) -> str:
    """The lines of the commit's tree that hold any of the names, in this language."""
    options = ("-I", "-w", "-F", "-z", "--no-line-number", "--no-column", "--no-color", "--no-recurse-submodules")
    found = past.repository.answer("grep", *options, "-f", "-", commit.id, stdin="\n".join(names).encode()) or ""
    rows = (row.removeprefix(f"{commit.id}:").partition("\0") for row in found.split("\n"))
    return "\n".join(code_of([text], dialect) for path, _, text in rows if dialect_of(path) is dialect)

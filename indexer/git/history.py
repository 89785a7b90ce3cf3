"""Commits, and which of them wrote which lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from indexer.git.drafts import DRAFT_TIME
from indexer.git.repository import GitError, Repository
from kb.secrets import mask
from kb.types import Citation

_FORMAT = "--format=%x00%x00%H%x00%aN%x00%as%x00%ct%x00%P%x00%B"
_PLAIN = ("--no-renames", "--no-notes", "--no-textconv", "--no-ext-diff")
_QUOTED_MESSAGE = 600
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) (\d+) (\d+)(?: \d+)?$|^filename (.*)$", re.M)


@dataclass(frozen=True)
class Commit:
    id: str
    author: str
    date: str
    time: int  # when it was committed, for ordering
    parents: tuple[str, ...]
    message: str
    files: tuple[str, ...]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_draft(self) -> bool:
        return self.time == DRAFT_TIME

    def cite(self, path: str, whole: bool = False) -> Citation:
        quote = self.message[:_QUOTED_MESSAGE] if whole else self.subject
        return Citation(kind="commit", path=path, commit=self.id, quote=quote, author=self.author, date=self.date)


@dataclass(frozen=True)
class Blame:
    """Where a line came from."""

    commit: str
    path: str
    line: int


@dataclass(frozen=True)
class LineChange:
    removed: list[str]
    added: list[str]


def read_commits(repository: Repository, ids: Iterable[str]) -> list[Commit]:
    wanted = "".join(f"{commit}\n" for commit in ids).encode()
    return _log(repository, "--no-walk=unsorted", "--stdin", stdin=wanted) if wanted else []


def ancestors(repository: Repository, commit: str) -> list[str]:
    return repository.text("rev-list", commit).split()


def commits_between(repository: Repository, base: str, head: str, limit: int) -> list[Commit]:
    return _log(repository, f"-{limit}", "--no-merges", head, f"^{base}")


def recent_commits(repository: Repository, commit: str, limit: int, paths: Sequence[str] = ()) -> list[Commit]:
    """The latest commits, or the latest that touched any of the paths, each with all its files."""
    request = "\n".join([commit, "--", *(path for path in paths if "\n" not in path), ""]).encode()
    return _log(repository, f"-{limit}", "--no-merges", "--full-diff", "--stdin", stdin=request)


def commit_diffs(repository: Repository, ids: Iterable[str], paths: Iterable[str]) -> dict[str, list[LineChange]]:
    """What each commit did to these paths, a hunk at a time. The lines are not masked."""
    wanted = [*ids]
    request = "\n".join([*wanted, "--", *(path for path in paths if "\n" not in path), ""]).encode()
    options = ("--no-walk=unsorted", "--stdin", "--format=%x00%H", "--patch", "--unified=0", "--inter-hunk-context=0")
    output = repository.answer("log", *options, *_PLAIN, "--no-color", stdin=request) if wanted else ""
    diffs: dict[str, list[LineChange]] = {}
    for record in (output or "").split("\0")[1:]:
        commit, *hunks = re.split(r"\n@@ .*", record)
        bodies = [hunk.partition("\ndiff --git ")[0] for hunk in hunks]
        diffs[commit.split()[0]] = [
            LineChange(*(re.findall(rf"\n\{sign}(.*)", body) for sign in "-+")) for body in bodies
        ]
    return diffs


def blame(repository: Repository, commit: str, path: str, spans: Iterable[range], *options: str) -> dict[int, Blame]:
    """Where each line in the spans came from, white space aside. Raises `GitError` in a partial clone."""
    ranges = [f"-L{span.start},{span.stop - 1}" for span in spans if span]
    if not ranges:
        return {}
    command = ("blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w", *options, *ranges)
    found = iter(_BLAMED.findall(repository.text(*command, commit, "--", path)))
    return {
        int(at): Blame(origin, named[3], int(was)) for (origin, was, at, _), named in zip(found, found, strict=True)
    }


def _log(repository: Repository, *arguments: str, stdin: bytes = b"") -> list[Commit]:
    try:
        output = repository.text("log", _FORMAT, *_PLAIN, "-z", "--name-only", *arguments, stdin=stdin)
    except GitError:
        if not repository.promisor:
            raise
        return []  # a clone without trees has no history to read
    commits = []
    for record in re.split(r"\0\0(?=[0-9a-f]{40,64}\0)", output)[1:]:
        commit, author, date, time, parents, message, *files = record.split("\0")
        names = tuple(name.removeprefix("\n") for name in files if name)
        commits.append(Commit(commit, author, date, int(time), tuple(parents.split()), mask(message.strip()), names))
    return commits

"""The stretch of history that is mined, and what the miners make of it."""

import hashlib
import re
from dataclasses import dataclass
from functools import lru_cache

from indexer.git.blobs import Blobs, Unread
from indexer.git.diff import FileChange, compare
from indexer.git.history import Commit, recent_commits
from indexer.git.repository import Repository
from kb.errors import BadInput

MIN_COMMITS = 10
_MAX_FILES = 20
_CHORE = re.compile(
    r"\b(typos?|spell\w*|grammar|lint\w*|(re)?formatting|gofmt|prettier|whitespace|style|comments?|docs?|docstrings?"
    r"|documentation|readme|ci|bump|release|version|upgrade|warnings?|wip|revert|ruff|flake8|clean-?up)\b|^v?\d+\.\d+",
    re.I,
)


@dataclass(frozen=True)
class Case:
    kind: str
    commit: Commit
    why: str  # the evidence for the label, in a few words
    without: str | None = None
    lines: tuple[int, ...] = ()  # of `without`
    affected: tuple[str, ...] = ()


class Past:
    def __init__(self, repository: Repository, limit: int, seed: int) -> None:
        self.repository, self.head, self._seed = repository, repository.head(), seed
        # A shallow clone's oldest commit has no parent here, and seems to add every file.
        self.commits = [commit for commit in recent_commits(repository, self.head, limit) if commit.parents]
        if len(self.commits) < MIN_COMMITS:
            remedy = "; this clone is shallow, so run git fetch --unshallow" if repository.is_shallow() else ""
            raise BadInput(
                f"Mining needs at least {MIN_COMMITS} commits that can be compared with a parent, "
                f"and this history has {len(self.commits)}{remedy}."
            )
        self._blobs = Blobs(repository)
        self.changes = lru_cache(maxsize=100)(self._changes)

    def shuffled(self, kind: str) -> list[Commit]:
        """The commits of a size to review. A new commit leaves the order of the others as it was."""
        small = [commit for commit in self.commits if 0 < len(commit.files) <= _MAX_FILES]
        return sorted(small, key=lambda commit: self.lot(kind, commit.id))

    def lot(self, *names: str) -> bytes:
        return hashlib.sha256(repr((self._seed, *names)).encode()).digest()

    def _changes(self, commit: Commit) -> list[FileChange]:
        """Nothing if a file is missing from the clone, since no one could review that commit."""
        changes = compare(self.repository, self._blobs, commit.parents[0], commit.id)
        return [] if any(change.unread is Unread.MISSING for change in changes) else changes


def is_chore(commit: Commit) -> bool:
    """Its files change together by chance, and what it fixes is no bug."""
    return _CHORE.search(commit.subject) is not None


def is_edit(change: FileChange) -> bool:
    return change.old_path == change.new_path and change.is_regular and bool(change.hunks)

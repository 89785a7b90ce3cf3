"""Choosing the key under which a checkout's records are stored.

A checkout keeps its key when it moves or its remotes change. A new checkout gets the key of the checkouts that have
had its address. No record is ever moved to another key, so no checkout can take records from another.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from indexer.git.repository import Repository
from kb.database import Unusable
from kb.records.checkouts import CheckoutRow, CheckoutStore

_MARKER_FILE = "description"


class RepositoryIdentity:
    def __init__(self, git: Repository, store: CheckoutStore) -> None:
        self._git = git
        self._store = store
        self._git_directory = git.text("rev-parse", "--path-format=absolute", "--git-common-dir")
        self._marker = _read_marker(self._git_directory)
        self._unregistered_key: str | None = None
        if not self._is_registered():
            self._register_checkout()

    def get_key(self) -> str:
        """Read on each call, since a command may register a new address while a server runs."""
        row = self._find_current_row()
        return self._unregistered_key or (row.repository if row else self._choose_key())

    def _is_registered(self) -> bool:
        """A checkout with no records looks for its key again, since the checkout that it replaces may now be gone."""
        row = self._find_current_row()
        if not row or row.address != self._git.identity or not row.known_commit:
            return False
        return self._store.has_records(row.repository) or self._choose_key() == row.repository

    def _register_checkout(self) -> None:
        address = self._git.identity
        try:
            with self._store.db.writing():  # so that two first commands choose the same key
                key = self._choose_key()
                # Other clones test a later address by this commit. They may lack HEAD, which is quicker to find.
                known_commit = self._git.head() if key == address else _find_first_commit(self._git)
                self._store.add(CheckoutRow(self._git_directory, self._marker, address, known_commit, key))
        except Unusable:  # the home is read-only or full, and the records can still be read
            self._unregistered_key = self._choose_key()

    def _find_current_row(self) -> CheckoutRow | None:
        rows = self._store.find("git_directory", self._git_directory)
        return next((row for row in rows if row.marker == self._marker), None)

    def _choose_key(self) -> str:
        """The first candidate that has records, or else the first candidate, or else a new key."""
        earlier_row = self._find_earlier_row()
        keys = [earlier_row.repository] if earlier_row else []
        keys += self._list_keys_of_deleted_originals()
        keys += self._list_keys_by_address()
        keys.append(f"{self._git.identity}-{secrets.token_hex(4)}")
        return next(filter(self._store.has_records, keys), keys[0])

    def _find_earlier_row(self) -> CheckoutRow | None:
        """The newest row of this checkout before it was moved, restored from a copy, or given another address."""
        rows = self._store.find("marker", self._marker) if self._marker else []
        for row in rows:
            if row.address == self._git.identity:
                return row
        if rows:
            return None if self._holds_another_project(rows[0]) else rows[0]
        rows = self._store.find("git_directory", self._git_directory)
        return rows[0] if rows and self._shares_history(rows[0]) else None

    def _list_keys_of_deleted_originals(self) -> list[str]:
        """A move to another file system changes the marker's inode, and keeps its mtime."""
        rows = self._store.find_by_marker_mtime(self._marker.partition("-")[2])
        return [row.repository for row in rows if not _exists(row) and self._shares_history(row)]

    def _list_keys_by_address(self) -> list[str]:
        address = self._git.identity
        keys = [row.repository for row in self._store.find("address", address) if self._is_same_project(row)]
        keys.append(address)
        if self._git.remotes:
            return keys
        # Projects that start from one template have the same first commit.
        return [key for key in keys if not self._has_other_checkout(key)]

    def _is_same_project(self, row: CheckoutRow) -> bool:
        """For a row with this checkout's address, which another project may have had by mistake."""
        if row.repository == row.address:
            return True
        return bool(self._git.commit_id(row.known_commit)) or self._git.is_shallow()

    def _holds_another_project(self, row: CheckoutRow) -> bool:
        """Whether the directory was reused, as a CI workspace is: it has another remote and an unrelated history."""
        if not self._git.remotes or self._shares_history(row):
            return False
        return bool(self._git.commit_id(row.known_commit)) and not self._git.is_shallow()

    def _shares_history(self, row: CheckoutRow) -> bool:
        if row.address == self._git.identity:
            return True
        return bool(row.known_commit and self._git.answer("merge-base", row.known_commit, "HEAD"))

    def _has_other_checkout(self, key: str) -> bool:
        return any(row.marker != self._marker and _exists(row) for row in self._store.find("repository", key))


def transfer_identity(old_root: Path, new_clone: Repository) -> None:
    """Make `new_clone` the successor of the clone at `old_root`, if it has that clone's first commit."""
    if not _read_marker(f"{old_root}/.git"):
        return
    if new_clone.commit_id(_find_first_commit(Repository(old_root))):
        (old_root / ".git" / _MARKER_FILE).replace(new_clone.root / ".git" / _MARKER_FILE)


def _find_first_commit(git: Repository) -> str:
    return git.answer("rev-list", "--first-parent", "--max-parents=0", "HEAD") or ""


def _exists(row: CheckoutRow) -> bool:
    return bool(row.marker) and row.marker == _read_marker(row.git_directory)


def _read_marker(git_directory: str) -> str:
    """The inode and mtime of `description`, which git writes once. They survive a rename, and not a new `git init`."""
    with suppress(OSError):
        status = Path(git_directory, _MARKER_FILE).stat()
        return f"{status.st_ino}-{status.st_mtime_ns}"
    return ""

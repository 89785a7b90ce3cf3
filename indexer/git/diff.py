"""What differs between two commits."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from unidiff.patch import PatchSet

from indexer.files import is_bundle, is_vendored
from indexer.git.blobs import Blobs, Unread
from indexer.git.repository import GitError, Repository
from indexer.git.snapshot import FILE_MODES, list_files
from indexer.git.texts import read_text
from indexer.provenance import Provenance, ProvenanceClassifier
from indexer.syntax.embedded import is_source_path
from indexer.syntax.languages import language_for

_ABSENT = "000000"


@dataclass(frozen=True)
class Hunk:
    """Line numbers, from 1. An empty range stands at the line that follows the gap."""

    old: range
    new: range


@dataclass
class FileChange:
    old_path: str | None  # None for an added file
    new_path: str | None  # None for a deleted one
    old_mode: str
    new_mode: str
    old_lines: list[str] = field(default_factory=list)
    new_lines: list[str] = field(default_factory=list)
    hunks: list[Hunk] = field(default_factory=list)
    unread: Unread | None = None
    provenance: Provenance = Provenance.HANDWRITTEN

    @property
    def is_handwritten(self) -> bool:
        return self.provenance is Provenance.HANDWRITTEN

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def is_regular(self) -> bool:
        """Neither a symbolic link nor a submodule."""
        return all(mode in (*FILE_MODES, _ABSENT) for mode in (self.old_mode, self.new_mode))

    @cached_property
    def removed(self) -> dict[int, str]:
        return {number: self.old_lines[number - 1] for hunk in self.hunks for number in hunk.old}

    @cached_property
    def added(self) -> dict[int, str]:
        return {number: self.new_lines[number - 1] for hunk in self.hunks for number in hunk.new}


def compare(repository: Repository, blobs: Blobs, base: str, head: str) -> list[FileChange]:
    changes = []
    fields = iter(_changed_entries(repository, blobs, base, head).split("\0")[:-1])
    for facts in fields:
        old_mode, new_mode, old_blob, new_blob, status = facts[1:].split()
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        change = FileChange(
            None if status == "A" else old_path, None if status == "D" else new_path, old_mode, new_mode
        )
        old = _read_side(blobs, old_path, old_mode, old_blob)
        new = _read_side(blobs, new_path, new_mode, new_blob)
        if isinstance(old, str) and isinstance(new, str):
            change.old_lines, change.new_lines = _lines(old), _lines(new)
        else:
            change.unread = new if isinstance(new, Unread) else Unread(old)
        changes.append(change)
    _find_hunks(changes)
    _set_provenance(repository, changes, base, head)
    return changes


def _read_side(blobs: Blobs, path: str, mode: str, blob: str) -> str | Unread:
    """Changed source has the lower limit `MAX_FILE_BYTES`, since both of its versions are parsed and compared."""
    if mode not in FILE_MODES:
        return ""
    if language_for(path) and blobs.read(blob) is Unread.TOO_LARGE:
        return Unread.TOO_LARGE
    return read_text(blobs, blob, is_source_path(path))


def _set_provenance(repository: Repository, changes: Sequence[FileChange], base: str, head: str) -> None:
    """A file that the base has keeps its provenance, so a change cannot exempt it by adding a header or a marker."""
    needs_paths = any(is_vendored(change.path) or is_bundle(change.path) for change in changes)
    before = ProvenanceClassifier(list_files(repository, base) if needs_paths else ())
    after = ProvenanceClassifier(list_files(repository, head) if needs_paths else ())
    for change in changes:
        if change.old_path:
            change.provenance = before.classify(change.old_path, "\n".join(change.old_lines))
        if change.new_path and not (change.old_path and change.is_handwritten):
            change.provenance = after.classify(change.new_path, "\n".join(change.new_lines))


def _changed_entries(repository: Repository, blobs: Blobs, base: str, head: str) -> str:
    command = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", base, head)
    for commit in (base, head) if repository.promisor else ():
        if repository.answer("ls-tree", "-r", "-d", commit) is None:  # a clone without trees
            repository.download("ls-tree", "-r", "-d", commit)
    plain = repository.text(*command, "--no-renames")
    if repository.promisor:
        sides = [facts[1:].split() for facts in plain.split("\0")[:-1:2]]
        ids = {side[at + 2] for side in sides for at in (0, 1) if side[at] in FILE_MODES}
        if lacking := [blob for blob in ids if blobs.read(blob) is Unread.MISSING]:
            with suppress(GitError):  # what is still missing is reported as unread
                repository.fetch(repository.promisor, *lacking)
    return repository.answer(*command, "--find-renames", "-l5000") or plain


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _find_hunks(changes: Sequence[FileChange]) -> None:
    """Diff the decoded texts, outside the repository, where no attribute, setting or odd file name has a say."""
    with tempfile.TemporaryDirectory(prefix="knockon-") as folder:
        Path(folder, "a").mkdir()
        Path(folder, "b").mkdir()
        for number, change in enumerate(changes):
            if change.old_lines and change.new_lines:
                for side, lines in (("a", change.old_lines), ("b", change.new_lines)):
                    Path(folder, side, str(number)).write_bytes("\n".join([*lines, ""]).encode(errors="replace"))
            elif change.old_lines or change.new_lines:
                change.hunks = [Hunk(range(1, len(change.old_lines) + 1), range(1, len(change.new_lines) + 1))]
        done = subprocess.run(
            ["git", "diff", "--no-index", "--text", "--unified=0", "a", "b"],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull},
            capture_output=True,
        )
    if done.returncode > 1:
        raise GitError(f"The diff could not be read: {done.stderr.decode(errors='replace').strip()}")
    for patched in PatchSet(done.stdout.decode(errors="replace").replace("\r", " "), metadata_only=True):
        changes[int(patched.target_file.rpartition("/")[2])].hunks = [
            Hunk(_span(hunk.source_start, hunk.source_length), _span(hunk.target_start, hunk.target_length))
            for hunk in patched
        ]


def _span(start: int, length: int) -> range:
    return range(start, start + length) if length else range(start + 1, start + 1)

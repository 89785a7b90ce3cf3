"""Uncommitted work and patches, made into private commits so that everything else deals in commits alone."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISDIR

from indexer.git.patches import Patch, has_context, make_dirty_submodule_id, parse_patch
from indexer.git.repository import GitError, Repository
from indexer.git.texts import MAX_TEXT_BYTES

_APPLY = ("apply", "--cached", "--whitespace=nowarn")
_SUBMODULE_MODE = b"160000"
# A fixed author and date give the same draft the same id.
DRAFT_TIME = 4_000_000_000
_SIGNATURE = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "knockon"), ("EMAIL", ""), ("DATE", f"@{DRAFT_TIME} +0000"))
}


class WorkTree:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._last = ("", "")

    def commit(self) -> str:
        """HEAD, or a commit on top of it that holds the staged, unstaged and untracked work."""
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
        status = self._repository.run("status", *options, "--ignore-submodules=untracked", "--untracked-files=all")
        rows = status.split(b"\0")
        head = rows[0].removeprefix(b"# branch.oid ").decode()
        fields_before_path = {b"1": 8, b"u": 10, b"?": 1}
        entries = [row.split(b" ", n) for row in rows if (n := fields_before_path.get(row[:1])) and row[-1:] != b"/"]
        if not entries:
            return head
        stats = {entry[-1]: self._stat(entry[-1]) for entry in entries}
        submodules = {
            entry[-1]: self._read_submodule_commit(entry)
            for entry in entries
            if entry[0] == b"1" and entry[5] == _SUBMODULE_MODE
        }
        stamps = [stat and (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size) for stat in stats.values()]
        fingerprint = hashlib.sha256(status + repr((stamps, submodules)).encode()).hexdigest()
        last = self._last
        if last[0] != fingerprint:
            last = self._last = fingerprint, self._draft(head, stats, submodules)
        return last[1]

    def list_nested_repositories(self) -> list[str]:
        """The untracked directories that are repositories themselves, which `commit` leaves out."""
        paths = self._repository.text("ls-files", "--others", "--exclude-standard", "-z").split("\0")
        return [path.removesuffix("/") for path in paths if path.endswith("/")]

    def _read_submodule_commit(self, entry: list[bytes]) -> str:
        """`entry` is a row of `git status --porcelain=v2`, whose third field is `S<commit><modified><untracked>`."""
        state, commit, path = entry[2], entry[7].decode(), os.fsdecode(entry[-1])
        if state[1:2] == b"C":
            commit = self._repository.answer("-C", f"./{path}", "rev-parse", "HEAD") or make_dirty_submodule_id(commit)
        return make_dirty_submodule_id(commit) if state[2:3] == b"M" else commit

    def _stat(self, path: bytes) -> os.stat_result | None:
        with suppress(OSError):
            return os.lstat(self._repository.root / os.fsdecode(path))
        return None

    def _draft(self, head: str, stats: dict[bytes, os.stat_result | None], submodules: dict[bytes, str]) -> str:
        git = self._repository
        present = {path: stat for path, stat in stats.items() if stat and not S_ISDIR(stat.st_mode)}
        huge = [path for path, stat in present.items() if stat.st_size > MAX_TEXT_BYTES]
        with _staging(git, head) as env:
            gone = _nul_list(path for path in stats if path not in present)
            git.write("update-index", "--force-remove", "-z", "--stdin", stdin=gone, **env)
            readable = _nul_list(path for path in present if path not in huge)
            git.write("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=readable, **env)
            if huge:  # a stand-in just past the limit, so that a gigabyte is reported and never read
                filler = git.write("hash-object", "-w", "--stdin", stdin=bytes(MAX_TEXT_BYTES + 1))
                entries = _nul_list(f"100644 {filler}\t".encode() + path for path in huge)
                git.write("update-index", "--add", "--replace", "-z", "--index-info", stdin=entries, **env)
            if submodules:
                entries = _nul_list(
                    b"%s %s\t%s" % (_SUBMODULE_MODE, c.encode(), path) for path, c in submodules.items()
                )
                git.write("update-index", "--add", "--replace", "-z", "--index-info", stdin=entries, **env)
            return _commit(git, head, env)


def apply_patch(repository: Repository, patch: Patch | bytes, base: str, reverse: bool = False) -> str:
    """A commit on top of `base` with the patch applied. Raises the first attempt's `GitError` if none fits."""
    patch = parse_patch(patch) if isinstance(patch, bytes) else patch
    with _staging(repository, base) as env:
        for diff in reversed(patch.diffs) if reverse else patch.diffs:
            options = ["--reverse"] if reverse else []
            options += [f"--directory={patch.directory}"] if patch.directory else []
            # Without this option, git appends a hunk that has no context to the end of its file.
            options += [] if has_context(diff) else ["--unidiff-zero"]
            _stage_leniently(repository, diff, patch.strip_counts, options, env)
        return _commit(repository, base, env)


def _stage_leniently(
    repository: Repository, diff: bytes, strip_counts: tuple[int, ...], options: list[str], env: dict[str, str]
) -> None:
    """A pasted patch may have lost whitespace, or trailing context lines."""
    errors = []
    for leniency in ([], ["--ignore-whitespace"], ["--ignore-whitespace", "--recount"]):
        for strip_count in strip_counts:
            try:
                repository.write(*_APPLY, f"-p{strip_count}", *options, *leniency, "-", stdin=diff, **env)
                return
            except GitError as error:
                errors.append(error)
    raise errors[0]


def apply_exactly(repository: Repository, patch: bytes, base: str, *options: str) -> str:
    """Like `apply_patch`, but accepts only what `git apply` with these `options` accepts."""
    with _staging(repository, base) as env:
        repository.write(*_APPLY, *options, "-", stdin=patch, **env)
        return _commit(repository, base, env)


def empty_commit(repository: Repository) -> str:
    """What a root commit is compared with."""
    return repository.write("commit-tree", repository.write("mktree"), "-m", "Nothing", stdin=b"", **_SIGNATURE)


@contextmanager
def _staging(repository: Repository, commit: str) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory(prefix="knockon-") as folder:
        index = str(Path(folder, "index"))
        repository.write("read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
        yield {"GIT_INDEX_FILE": index}


def _commit(repository: Repository, parent: str, env: dict[str, str]) -> str:
    tree = repository.write("write-tree", "--missing-ok", stdin=b"", **env)
    return repository.write("commit-tree", "--no-gpg-sign", tree, "-p", parent, "-m", "Draft", stdin=b"", **_SIGNATURE)


def _nul_list(paths: Iterable[bytes]) -> bytes:
    return b"".join(path + b"\0" for path in paths)

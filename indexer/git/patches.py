"""What a patch's headers say about how to apply it, and about the files before and after."""

import codecs
import hashlib
import os
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field, replace

from indexer.git.repository import GitError
from kb.text import decode

_MAIL_START = re.compile(rb"^From ([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001\r?$", re.M)
# The start of an entry of `git log -p`, in its default format or with `--oneline`.
_LOG_START = re.compile(rb"^(?:commit (?=[0-9a-f]{7})|(?=[0-9a-f]{7,64} .*\ndiff --git ))([0-9a-f]{7,64})\b.*$", re.M)
_FILE_START = re.compile(rb"^(?:diff --git |\+\+\+ ).*", re.M)
_GIT_HEADER = re.compile(
    rb"^diff --git (.*?)\r?\n((?:(?:old|new|deleted|copy|rename|\w*similarity|index) .*\n?)*)", re.M
)
_HEADER_FIELD = re.compile(rb"^(index|old mode|new mode|new file|deleted file|(?:rename|copy) \w+) (.*?)\r?$", re.M)
_PLAIN_HEADER = re.compile(rb'^--- "?([^/\t\n]*).*\n\+\+\+ "?([^/\t\n]*)', re.M)
_HUNK_WITH_CONTEXT = re.compile(rb"^@@ -.*\n(?:[-+\\].*\n)*+ ", re.M)
_HUNK_HEADER = re.compile(rb"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@.*\n")
_DIRTY_SUBMODULE = re.compile(rb"^\+Subproject commit ([0-9a-f]+)-dirty", re.M)
_OMISSIONS = {
    rb"^diff --(cc|combined) ": "is a combined diff of a merge; diff against one parent",
    rb"^Only in .+: ": "names files without their content; run diff with -N",
}


class PatchError(GitError):
    """The input is no patch, or only part of one."""


@dataclass(frozen=True)
class FileVersion:
    """An empty field matches anything."""

    blob_prefix: str = ""
    mode: str = ""


FileVersions = dict[str, FileVersion | None]  # by path; None for a file that must be absent


@dataclass
class Patch:
    diffs: list[bytes]  # one for each commit of a series, oldest first
    commit_ids: list[str]  # from the mails' `From` lines, or the log's `commit` lines
    before: FileVersions = field(default_factory=dict)  # both are empty without git's headers
    after: FileVersions = field(default_factory=dict)
    strip_counts: tuple[int, ...] = (1,)  # the values of `git apply -p` to try
    directory: str = ""  # what the paths in `diffs` are relative to; those in `before` and `after` include it

    def with_directory(self, directory: str) -> Patch:
        before = {posixpath.join(directory, path): version for path, version in self.before.items()}
        after = {posixpath.join(directory, path): version for path, version in self.after.items()}
        return replace(self, before=before, after=after, directory=directory)

    @property
    def has_context(self) -> bool:
        return any(map(has_context, self.diffs))

    @property
    def has_blob_ids(self) -> bool:
        return any(version and version.blob_prefix for version in self.before.values())


def has_context(diff: bytes) -> bool:
    return _HUNK_WITH_CONTEXT.search(diff) is not None


def make_dirty_submodule_id(commit: str) -> str:
    """A commit id for a submodule that has uncommitted changes on top of `commit`."""
    return hashlib.sha256(f"{commit}-dirty".encode()).hexdigest()[: len(commit)]


def parse_patch(data: bytes) -> Patch:
    """Raises `PatchError` if `data` holds no diff, or one that `git apply` would silently skip in part."""
    first_header = _FILE_START.search(data)
    if not first_header or first_header[0].endswith(b"\r") or data.startswith(codecs.BOM_UTF8):
        data = decode(data).encode(errors="replace")  # an editor or a shell saved it as UTF-16, or with CRLF
    data = data if data.endswith(b"\n") else data + b"\n"
    for pattern, cause in _OMISSIONS.items():
        if re.search(pattern, data, re.M) and not _MAIL_START.match(data):
            raise PatchError(f"The patch {cause}.")
    data = _DIRTY_SUBMODULE.sub(
        lambda m: b"+Subproject commit " + make_dirty_submodule_id(m[1].decode()).encode(), data
    )
    is_log = not _MAIL_START.search(data)
    pieces = (_LOG_START if is_log else _MAIL_START).split(data)
    diffs = [piece for piece in pieces[::2] if _FILE_START.search(piece)]
    if not diffs:
        raise PatchError("The input is not a patch: it has no `diff --git` or `+++` line.")
    patch = Patch(diffs, [commit.decode() for commit in pieces[1::2]])
    last_diff = diffs[-1]
    if is_log and len(diffs) > 1 and _count_broken_links(diffs[::-1]) <= _count_broken_links(diffs):
        patch.diffs.reverse()  # `git log` puts the newest commit first, unless it is given `--reverse`
        patch.commit_ids.reverse()
    for diff in patch.diffs:
        _read_git_headers(patch, diff)
    if not patch.before and (names := _PLAIN_HEADER.search(data)):
        has_prefix = names[1] != names[2] and (all(names.groups()) or names[1] == b"a" or names[2] == b"b")
        patch.strip_counts = (1, 0) if has_prefix else (0, 1)
    if patch.has_blob_ids and _is_truncated(last_diff):
        raise PatchError("The patch is cut short: its last hunk has fewer lines than its header says.")
    return patch


def _count_broken_links(diffs: list[bytes]) -> int:
    """How often a diff starts from another version of a file than the earlier `diffs` leave."""
    blobs: dict[str, str | None] = {}
    broken_count = 0
    for diff in diffs:
        step = Patch([diff], [])
        _read_git_headers(step, diff)
        for path, version in step.before.items():
            blob = version.blob_prefix if version else None
            if path in blobs and "" not in (blob, blobs[path]) and blob != blobs[path]:
                broken_count += 1
        blobs |= {path: version.blob_prefix if version else None for path, version in step.after.items()}
    return broken_count


def _is_truncated(diff: bytes) -> bool:
    """Whether the last hunk lacks changed lines. Lost context lines shorten both sides equally, and do no harm."""
    header = _HUNK_HEADER.match(diff, diff.rfind(b"\n@@ -") + 1)
    if not header:
        return False
    markers = Counter(line[:1] or b" " for line in diff[header.end() :].splitlines())
    old_deficit = int(header[1] or 1) - markers[b" "] - markers[b"-"]
    new_deficit = int(header[2] or 1) - markers[b" "] - markers[b"+"]
    return max(old_deficit, new_deficit) > 0 and old_deficit != new_deficit


def _read_git_headers(patch: Patch, diff: bytes) -> None:
    """Folds one diff into `patch`: `before` keeps each path's first version, and `after` its last."""
    sources: FileVersions = {}
    targets: FileVersions = {}
    copied: set[str] = set()
    for names, lines in _GIT_HEADER.findall(diff):
        fields = {key.decode(errors="replace"): value for key, value in _HEADER_FIELD.findall(lines)}
        old_path, new_path, has_prefix = _read_paths(names, fields)
        patch.strip_counts = (1,) if has_prefix else (0,)
        old_id, _, new_id = fields.get("index", b"").decode(errors="replace").partition(" ")[0].partition("..")
        if "new file" not in fields:
            sources[old_path] = FileVersion(old_id, fields.get("old mode", b"").decode(errors="replace"))
        if "deleted file" not in fields:
            targets[new_path] = FileVersion(new_id, fields.get("new mode", b"").decode(errors="replace"))
        if "copy from" in fields:
            copied.add(old_path)
    patch.before = dict.fromkeys(targets) | sources | patch.before
    patch.after |= dict.fromkeys(sources.keys() - copied) | targets


def _read_paths(names: bytes, fields: dict[str, bytes]) -> tuple[str, str, bool]:
    """The old path, the new path, and whether the header's `names` have a prefix such as `a/`."""
    for verb in ("rename", "copy"):
        old, new = fields.get(f"{verb} from"), fields.get(f"{verb} to")
        if old and new:
            return _unquote(old), _unquote(new), names != old + b" " + new
    middle = len(names) // 2
    old_name, new_name = _unquote(names[:middle]), _unquote(names[middle + 1 :])
    if old_name == new_name:
        return old_name, new_name, False
    return old_name.partition("/")[2], new_name.partition("/")[2], True


def _unquote(name: bytes) -> str:
    """Git quotes an unusual path as a C string."""
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape", "replace").encode("latin-1", "replace")
    return os.fsdecode(name)

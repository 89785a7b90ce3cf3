"""The two commits that a patch stands for, whether or not the checkout already holds its change."""

import os
import posixpath
from contextlib import suppress
from functools import cached_property

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from indexer.checkout import Checkout
from indexer.git.drafts import apply_patch
from indexer.git.patches import FileVersion, FileVersions, Patch
from indexer.git.repository import GitError
from kb.errors import BadInput
from kb.text import decode
from reviewer.patch_directory import find_patch_directory, get_current_directory

_MAX_ANCESTORS = 50  # of the commits that touch the patch's files
_MAX_BRANCHES = 10
_MAX_APPLICATIONS = 5
_MAX_PATHSPECS = 500
_AMBIGUOUS = (
    "The patch both applies to HEAD and reads as already applied, and no `index` line says which holds; "
    "make it with `git diff`, or name the change by its refs."
)


class PatchLocator:
    """Blob ids decide where the patch has them. Otherwise its lines do, and a patch that fits both ways is refused."""

    def __init__(self, checkout: Checkout, patch: Patch, default_tips: list[str]) -> None:
        self._checkout = checkout
        self._git = checkout.repository
        self._patch = patch
        self._default_tips = default_tips
        self._head = self._git.head()
        self._states = list(dict.fromkeys([self._head, checkout.work_tree.commit()]))
        self._first_error: GitError | None = None

    def find_commits(self) -> tuple[str, str]:
        """The base and the head. Raises `BadInput`."""
        found = self._find_in_any_directory()
        if found:
            return found
        if not self._patch.has_context and not self._first_error:
            raise BadInput(
                "The patch has no context lines, and no commit here has the files that it was made from; "
                "fetch its base, or make it with context."
            )
        cause = str(self._first_error)
        if "binary patch" in cause:
            cause += "; make it with `git diff --binary`"
        raise BadInput(f"The patch does not apply to HEAD or to the default branch ({cause}).")

    def is_applied_in(self, commit: str) -> bool:
        return bool(self._patch.after) and self._matches(commit, self._patch.after)

    def _find_in_any_directory(self) -> tuple[str, str] | None:
        """A patch that only adds files applies in every directory, so there its applying shows nothing."""
        patch = self._patch
        if patch.has_blob_ids and (found := self._find_by_blob_ids()):
            return found
        commits = list(dict.fromkeys([*self._states, *self._default_tips, *self._branch_tips]))
        directory = find_patch_directory(self._checkout, patch, commits, self._default_tips) if patch.before else ""
        self._patch = patch.with_directory(directory)
        if (directory or not patch.has_blob_ids) and (found := self._find_by_blob_ids()):
            return found
        found = self._find_by_lines()
        if not found and not patch.before and (directory := get_current_directory(self._checkout)):  # `diff -u`
            self._patch = patch.with_directory(directory)
            return self._find_by_lines()
        return found

    def _find_by_blob_ids(self) -> tuple[str, str] | None:
        if not self._patch.before:
            return None
        if found := self._apply_to_matching_base(self._patch.before):
            return found
        for state in self._states:  # no commit has the old files, as with a diff against staged changes
            if self.is_applied_in(state) and (base := self._apply(state, reverse=True)):
                return base, state
        return None

    def _apply_to_matching_base(self, before: FileVersions) -> tuple[str, str] | None:
        """Of the commits that have the old files, the first whose result is a known commit, or else the first."""
        ancestors = self._list_ancestors(before)
        known_heads = [*self._patch.commit_ids[-1:], *self._states, *self._branch_tips, *ancestors]
        heads_by_tree = {tree: commit for commit, tree in reversed(self._read_trees(known_heads).items())}
        parents = [parent for commit_parents in ancestors.values() for parent in commit_parents]
        results = []
        for base in dict.fromkeys([*self._likely_bases, *parents]):
            if self._matches(base, before) and (head := self._apply(base)):
                known_head = heads_by_tree.get(self._read_trees([head])[head])
                if known_head and known_head != base:
                    # Uncommitted work may change, whereas the same patch and base always give `head` again.
                    return base, head if known_head in self._states[1:] else known_head
                results.append((base, head))
                if len(results) == _MAX_APPLICATIONS:
                    break
        return next(iter(results), None)

    def _find_by_lines(self) -> tuple[str, str] | None:
        applied = None
        for state in self._states:
            if self._may_fit(state, reverse=True) and (base := self._apply(state, reverse=True)):
                if found := self._apply_to_matching_base(self._read_old_versions(base, state)):
                    return found
                if not applied and self._count_lines_in_position(state, reverse=True) != 0:
                    applied = base, state
        head = self._apply(self._head) if self._may_fit(self._head) else None
        if head and applied:
            is_unapplied = self._count_lines_in_position(self._head) is not None
            is_applied = self._count_lines_in_position(applied[1], reverse=True) is not None
            if is_unapplied == is_applied:
                raise BadInput(_AMBIGUOUS)
            return applied if is_applied else (self._head, head)
        if head:
            return self._head, head
        if applied:
            return applied
        for base in self._likely_bases:
            if base != self._head and self._may_fit(base) and (head := self._apply(base)):
                return base, head
        return None

    def _may_fit(self, commit: str, reverse: bool = False) -> bool:
        """Without context lines, git applies a hunk almost anywhere, so only its line numbers can place it."""
        if self._patch.has_context:
            return True
        return not self._patch.has_blob_ids and self._count_lines_in_position(commit, reverse) is not None

    def _apply(self, commit: str, reverse: bool = False) -> str | None:
        try:
            return apply_patch(self._git, self._patch, commit, reverse)
        except GitError as error:
            if not reverse:
                self._first_error = self._first_error or error
            return None

    @cached_property
    def _branch_tips(self) -> list[str]:
        options = (f"--count={_MAX_BRANCHES}", "--sort=-committerdate", "--format=%(objectname)")
        return list(dict.fromkeys(self._git.text("for-each-ref", *options, "refs/heads", "refs/remotes").split()))

    @cached_property
    def _likely_bases(self) -> list[str]:
        git = self._git
        mail_parents = [git.commit_id(f"{commit}^") for commit in self._patch.commit_ids[:1]]
        heads = [self._head, *filter(self.is_applied_in, self._branch_tips)]
        fork_points = [git.answer("merge-base", head, *self._default_tips or [self._head]) for head in heads]
        return list(dict.fromkeys(filter(None, [*mail_parents, *self._states, *fork_points, *self._default_tips])))

    def _list_ancestors(self, versions: FileVersions) -> dict[str, list[str]]:
        """The latest commits of HEAD that touch these files, each with its parents."""
        paths = [path for path in versions if path and "\0" not in path][:_MAX_PATHSPECS]
        rows = self._git.answer("log", f"-{_MAX_ANCESTORS}", "--format=%H %P", self._head, "--", *paths) or ""
        return {commit: parents for commit, *parents in map(str.split, rows.splitlines())}

    def _read_trees(self, commits: list[str]) -> dict[str, str]:
        """By commit, in the order given. A commit that the repository lacks is left out."""
        command = ("log", "--no-walk=unsorted", "--ignore-missing", "--format=%H %T", *commits, "--")
        return dict(row.split() for row in self._git.text(*command).splitlines())

    def _read_old_versions(self, base: str, head: str) -> FileVersions:
        fields = self._git.run("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", base, head).split(b"\0")
        versions: FileVersions = {}
        for facts, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, _, old_blob, _, status = facts.decode().split()
            versions[os.fsdecode(path)] = None if status == "A" else FileVersion(old_blob)
        return versions

    def _matches(self, commit: str, versions: FileVersions) -> bool:
        paths = list(versions) if len(versions) <= _MAX_PATHSPECS else []
        try:
            rows = self._git.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", *paths).split(b"\0")[:-1]
        except GitError, ValueError:  # the patch names an invalid path
            return False
        entries = {os.fsdecode(path): facts.decode().split() for facts, path in (row.split(b"\t", 1) for row in rows)}
        for path, version in versions.items():
            if (version is None) != (path not in entries):
                return False
            if version:
                mode, _, blob = entries[path]
                if not blob.startswith(version.blob_prefix) or not mode.startswith(version.mode):
                    return False
        return True

    @cached_property
    def _patched_files(self) -> PatchSet | None:
        with suppress(UnidiffParseError):
            return PatchSet(decode(b"".join(self._patch.diffs)))
        return None

    def _count_lines_in_position(self, commit: str, reverse: bool = False) -> int | None:
        """How many lines the hunks expect in `commit`. None if any is not at its stated line number."""
        if self._patched_files is None:
            return None
        snapshot = self._checkout.snapshot(commit)
        line_count = 0
        for file in self._patched_files:
            names = [name.strip('"') for name in (file.source_file, file.target_file)]
            paths = [name.split("/", count)[-1] for name in names for count in self._patch.strip_counts]
            paths = [posixpath.join(self._patch.directory, path) for path in paths]
            lines = snapshot.lines(next((path for path in paths if path in snapshot.files), ""))
            for hunk in file:
                start = hunk.target_start if reverse else hunk.source_start
                expected = [line.value.strip() for line in (hunk.target_lines() if reverse else hunk.source_lines())]
                if [line.strip() for line in lines[start - 1 : start - 1 + len(expected)]] != expected:
                    return None
                line_count += len(expected)
        return line_count

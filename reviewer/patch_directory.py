"""The directory that a patch's paths are relative to, which `git diff --relative` does not record."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from indexer.checkout import Checkout
from indexer.git.patches import FileVersions, Patch
from kb.errors import BadInput


def get_current_directory(checkout: Checkout) -> str:
    """The process's working directory, from the repository's root. Empty if it is the root, or outside it."""
    with suppress(OSError, ValueError):
        return "/".join(Path.cwd().relative_to(checkout.repository.root).parts)
    return ""


def find_patch_directory(checkout: Checkout, patch: Patch, commits: list[str], default_tips: list[str]) -> str:
    """Empty for the repository's root. Blob ids in `commits` decide first, and then the directories that exist."""
    git = checkout.repository
    current_directory = get_current_directory(checkout)
    directories: set[str] = set()
    for commit in commits:
        files = checkout.snapshot(commit).files
        found = _find_directories(files, patch.before) | _find_directories(files, patch.after)
        if "" in found:
            return ""
        if found and not any(patch.before.values()):  # a new file may be a copy of one that has long been elsewhere
            fork_point = git.answer("merge-base", commit, *default_tips or [git.head()]) or commit
            found -= _find_directories(checkout.snapshot(fork_point).files, patch.after) - {current_directory}
        directories |= found
    if current_directory in directories:
        return current_directory
    head = checkout.snapshot(commits[0])
    old_paths = [path for path, version in patch.before.items() if version]
    if old_paths and all(path in head.files for path in old_paths):
        return ""
    if len(directories) == 1:
        return directories.pop()
    if not directories and not current_directory:
        return ""
    if not directories:
        candidates = ["", current_directory]
        if old_paths:
            return current_directory if posixpath.join(current_directory, old_paths[0]) in head.files else ""
        parents = {path.partition("/")[0] for path in patch.after if "/" in path}
        existing = [c for c in candidates if any(posixpath.join(c, parent) in head.all_folders for parent in parents)]
        if len(existing) == 1:
            return existing[0]
        directories = set(candidates)
    names = " or ".join(f"{directory or '.'}/" for directory in sorted(directories)[:3])
    raise BadInput(
        f"The patch's paths may be relative to {names}; make it without `--relative`, and review it from the "
        "repository's root."
    )


def _find_directories(files: Mapping[str, str], versions: FileVersions) -> set[str]:
    """The directories below which `files` has every blob that `versions` identifies."""
    blobs = {path: version.blob_prefix for path, version in versions.items() if version and version.blob_prefix}
    if not blobs:
        return set()
    suffix = f"/{next(iter(blobs))}"
    candidates = ["", *(path.removesuffix(suffix) for path in files if path.endswith(suffix))]
    return {
        directory
        for directory in candidates
        if all(files.get(posixpath.join(directory, path), "").startswith(blob) for path, blob in blobs.items())
    }

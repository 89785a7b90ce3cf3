"""A commit less one file that its author edited with the rest."""

import re
from collections.abc import Iterator

from app.evaluation.mining.past import Case, Past, is_chore, is_edit
from app.evaluation.mining.source_text import changes_code, dialect_of, is_product_code
from indexer.files import has_generated_path, is_changelog, is_test
from indexer.git.diff import FileChange

_MAX_FILES = 6  # a wider commit is likely to be a sweep, or several changes
_COMPOUND_NAME = re.compile(r"\b(?=\w*?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]))\w{5,}")


def companions(past: Past) -> Iterator[Case]:
    for commit in past.shuffled("companion"):
        paths = [path for path in commit.files if _can_be_forgotten(path)]
        if is_chore(commit) or len(paths) < 2 or len(commit.files) > _MAX_FILES or not any(map(is_product_code, paths)):
            continue
        # A new file breaks nothing by being there, so it is no evidence.
        changes = [c for c in past.changes(commit) if c.path in paths and c.old_path and _matters(c)]
        shared = {change.path: _shared_names(change, changes) for change in changes if is_edit(change)}
        if choices := [path for path, names in shared.items() if names]:
            path = min(choices, key=lambda path: past.lot(commit.id, path))
            yield Case("companion", commit, f"{path} shares {max(shared[path], key=len)}", path, affected=(path,))


def _shared_names(change: FileChange, changes: list[FileChange]) -> list[str]:
    """A name in both edits tells a companion from a file that only rode along."""
    others = [_names(other) for other in changes if other is not change and is_product_code(other.path)]
    return sorted(_names(change) & set[str]().union(*others))


def _names(change: FileChange) -> set[str]:
    return set(_COMPOUND_NAME.findall("\n".join([*change.removed.values(), *change.added.values()])))


def _can_be_forgotten(path: str) -> bool:
    """A test or a change log is too easy to guess."""
    return not (is_test(path) or is_changelog(path) or has_generated_path(path))


def _matters(change: FileChange) -> bool:
    return changes_code(change) if dialect_of(change.path) else bool(change.hunks)

"""An old bug fix, applied in reverse to the newest commit."""

import re
from collections.abc import Iterator

from app.evaluation.mining.past import Case, Past, is_chore, is_edit
from app.evaluation.mining.regressions import blamed
from app.evaluation.mining.source_text import changes_code, is_product_code
from indexer.git.drafts import apply_exactly
from indexer.git.history import Commit
from indexer.git.repository import GitError

_MAX_LINES = 30
_FIX = re.compile(r"\b((bug|hot)?fix(e[sd])?|bug|crash(es)?|regression|leak|deadlock|panic)\b|修复|修正", re.I)
_NO_BUG = re.compile(r"\b(tests?|build|types?|typing|mypy|annotations?|imports?|examples?|bench\w*|naming)\b", re.I)


def undone_fixes(past: Past) -> Iterator[Case]:
    repairs = blamed(past)
    for commit in past.shuffled("undone-fix"):
        paths = [path for path in commit.files if is_product_code(path)]
        if len(paths) != 1 or not _is_fix(commit) or commit.id in repairs:
            continue
        fix = next((change for change in past.changes(commit) if change.path == paths[0] and is_edit(change)), None)
        is_small = fix and fix.added and len(fix.added) + len(fix.removed) <= _MAX_LINES
        if fix and is_small and changes_code(fix) and _can_be_undone(past, commit, fix.path):
            yield Case("undone-fix", commit, f"it fixed {fix.path}")


def _is_fix(commit: Commit) -> bool:
    return bool(_FIX.search(commit.subject)) and not _NO_BUG.search(commit.subject) and not is_chore(commit)


def _can_be_undone(past: Past, commit: Commit, path: str) -> bool:
    """The fixed lines still stand as they were written, and the rest of the commit reverts without a conflict."""
    git, undo = past.repository, ("diff-tree", "-p", "--binary", commit.id, commit.parents[0])
    try:
        apply_exactly(git, git.run(*undo, "--", path), past.head)
        apply_exactly(git, git.run(*undo), past.head, "--3way")
    except GitError:
        return False
    return True

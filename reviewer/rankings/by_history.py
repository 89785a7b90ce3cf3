"""Clues to affected files from what has changed together."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from kb.phrase import Phrase
from kb.terms import query_terms
from reviewer.change import Change
from reviewer.rankings.blend import Clue

_SWEEPING = 40  # a commit of more files says nothing of any pair
_HALF_WEIGHT = 10  # commits back


def changed_together(change: Change) -> Iterator[Clue[str]]:
    for file in change.written:
        commits = [c for c in change.get_commits_to(file.old_path) if len(c.files) <= _SWEEPING]
        weights = [1 / (1 + age / _HALF_WEIGHT) for age in range(len(commits))]
        shares: dict[str, float] = defaultdict(float)
        for commit, weight in zip(commits, weights, strict=True):
            for path in commit.files:
                shares[path] += weight / len(commit.files) ** 0.5
        times, whole = Counter(path for commit in commits for path in commit.files), sum(weights) + 2
        for path, share in shares.items():
            reason = Phrase(
                f"changed with {file.path} {times[path]} of {len(commits)} times",
                f"{file.path} 的 {len(commits)} 次修改中有 {times[path]} 次同时改了它",
            )
            if path not in change.paths:
                yield Clue(path, 10 * share / whole, reason if times[path] > 1 else None)


def written_together(change: Change) -> Iterator[Clue[str]]:
    """The other files of the commits that wrote the changed lines."""
    for commit in change.blamed_commits.values():
        reason = Phrase(f"changed with these lines in {commit.id[:7]}", f"曾在 {commit.id[:7]} 中与这些行一起修改")
        if commit.parents and len(commit.files) <= _SWEEPING:
            yield from (Clue(path, 2 / len(commit.files), reason) for path in commit.files if path not in change.paths)


def alike_commits(change: Change) -> Iterator[Clue[str]]:
    """The files of earlier commits that were described in the same words."""
    own = set(query_terms(change.messages))
    commits = {commit: set(query_terms(commit.subject)) & own for commit in [*change.history, *change.recent]}
    spread = Counter(term for shared in commits.values() for term in shared)
    for commit, shared in commits.items():
        if shared and len(commit.files) <= _SWEEPING:
            likeness = sum(1 / spread[term] for term in sorted(shared)) / len(commit.files or [""]) ** 0.5
            reason = Phrase(
                f"changed in {commit.id[:7]}, which reads alike", f"在说明相似的 {commit.id[:7]} 中被修改过"
            )
            yield from (
                Clue(path, likeness, reason if commit.parents else None)
                for path in commit.files
                if path not in change.paths
            )

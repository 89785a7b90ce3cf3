"""Trying rules on the history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from indexer.checkout import Checkout
from indexer.git.blobs import Unread
from indexer.git.diff import compare
from indexer.git.history import Commit, recent_commits
from kb.errors import BadInput
from kb.types import Progress, silent
from reviewer.change_names import find_commits
from reviewer.rules.loading import RuleBook, rules_at
from reviewer.rules.matching import Match, introduced
from reviewer.rules.rule import Rule


@dataclass(frozen=True)
class Replayed:
    commit: Commit
    matches: list[tuple[Rule, Match]]
    gaps: list[str]  # what could not be read


def work_tree_rules(checkout: Checkout) -> RuleBook:
    return rules_at(checkout.snapshot(checkout.work_tree.commit()))


def replayable(book: RuleBook, name: str | None) -> list[Rule]:
    """The rule with this id, or with none, all that code can check."""
    rules = [rule for rule in book.in_force if name in (None, rule.id)]
    if name and not rules:
        raise BadInput(f"No rule in force is named {name!r}; `knockon rules list` shows them.")
    if name and rules[0].guidance:
        raise BadInput(f"{name} is guidance for a model, so it cannot be replayed.")
    return [rule for rule in rules if not rule.guidance]


def replay(checkout: Checkout, rules: Sequence[Rule], limit: int, progress: Progress = silent) -> Iterator[Replayed]:
    """The latest commits that are not merges, newest first."""
    git = checkout.repository
    history = recent_commits(git, git.head(), limit)
    for done, commit in enumerate(history, 1):
        try:
            commits = find_commits(checkout, commit.id)
            files = compare(git, checkout.blobs, commits.base, commits.head)
            matches = [(rule, match) for rule in rules for match in introduced(rule, checkout, commits, files)]
            unread = [f for f in files if f.unread and any(rule.covers(f.path) for rule in rules)]
            gaps = [f"{f.path} is {f.unread.value}" for f in unread if f.unread and f.unread is not Unread.BINARY]
        except BadInput as error:
            matches, gaps = [], [str(error)]
        progress("Replaying commits", done, len(history))
        yield Replayed(commit, matches, gaps)

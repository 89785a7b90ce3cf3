"""A commit as its author left it, which nothing later blames. The right review proves no break."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from app.evaluation.mining.past import Case, Past
from app.evaluation.mining.regressions import blamed
from app.evaluation.mining.source_text import changes_code, is_product_code


def complete(past: Past, stale: list[Case]) -> Iterator[Case]:
    """Every other one is a stale-use case made whole: the nearest miss, where a false alarm is likeliest."""
    repairs = blamed(past)
    hard = [Case("complete", c.commit, f"{c.why}, with its uses") for c in stale if c.commit.id not in repairs]
    passed_over = {*repairs, *(case.commit.id for case in stale)}
    ordinary = (
        Case("complete", commit, "picked at random")
        for commit in past.shuffled("complete")
        if commit.id not in passed_over
        and any(map(is_product_code, commit.files))
        and any(map(changes_code, past.changes(commit)))
    )
    return filter(None, chain.from_iterable(zip_longest(hard, ordinary)))

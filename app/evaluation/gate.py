"""Whether a run is worse than a baseline."""

from dataclasses import dataclass
from typing import get_args

from app.evaluation.results import LOWER_IS_BETTER, Figure, Outcome, Results, percent
from kb.errors import BadInput

TOLERATED_POINTS = 2


@dataclass(frozen=True)
class Drop:
    figure: Figure
    before: float
    after: float
    scenarios: list[str]  # those that got worse in it


@dataclass(frozen=True)
class Comparison:
    broken: list[Outcome]
    drops: list[Drop]
    missing: list[str]  # in the baseline, and not run
    mended: list[str]

    @property
    def passed(self) -> bool:
        return not (self.broken or self.drops or self.missing)


def compare(baseline: Results, results: Results) -> Comparison:
    """Figures are taken over the scenarios that both have, so adding a hard scenario is not a drop."""
    before, after = ({outcome.name: outcome for outcome in run.outcomes} for run in (baseline, results))
    pairs = [(before[name], outcome) for name, outcome in after.items() if name in before]
    if not pairs:
        raise BadInput("The baseline has none of these scenarios; compare runs of the same ones.")
    drops = []
    for figure in get_args(Figure):
        old, new = percent([old for old, _ in pairs], figure), percent([new for _, new in pairs], figure)
        new = new or 0.0  # a model that no longer makes any claim has verified none
        if old is not None and _loss(figure, old, new) > TOLERATED_POINTS:
            drops.append(Drop(figure, old, new, [now.name for was, now in pairs if _is_worse(figure, was, now)]))
    return Comparison(
        broken=[
            o for name, o in after.items() if (before[name].passed and not o.passed if name in before else o.blocks)
        ],
        drops=drops,
        missing=[] if results.partial else [name for name in before if name not in after],
        mended=[now.name for was, now in pairs if now.passed and not was.passed],
    )


def _loss(figure: Figure, old: float, new: float) -> float:
    return round(new - old if figure in LOWER_IS_BETTER else old - new, 6)


def _is_worse(figure: Figure, was: Outcome, now: Outcome) -> bool:
    return _loss(figure, percent([was], figure) or 0, percent([now], figure) or 0) > 0

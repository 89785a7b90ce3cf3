"""Weighing several kinds of evidence into one ranking, in which each entry keeps its best reason."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from kb.phrase import Phrase

_FAR_MORE = 4


@dataclass(frozen=True)
class Clue[Key: Hashable]:
    """One piece of evidence for one file or test. A clue with no reason only tips the balance between others."""

    about: Key
    strength: float
    reason: Phrase | None = None
    line: int = 0
    word: str = ""  # where the line is not known: what to look for, should the entry be shown


def strengths[Key: Hashable](clues: Iterable[Clue[Key]]) -> dict[Key, tuple[float, Clue[Key]]]:
    """Each entry's total from one signal, between 0 and 1, with its strongest clue.

    Totals are taken against the signal's best, unless even that is weak. The root keeps one signal's favourite from
    burying an entry that several signals agree on.
    """
    totals: dict[Key, float] = defaultdict(float)
    best: dict[Key, Clue[Key]] = {}
    for clue in clues:
        totals[clue.about] += clue.strength
        if clue.about not in best or clue.strength > best[clue.about].strength:
            best[clue.about] = clue
    scale = max([1.0, *totals.values()])
    return {about: ((total / scale) ** 0.5, best[about]) for about, total in totals.items()}


def blend[Key: Hashable](
    signals: Mapping[str, Iterable[Clue[Key]]], weights: Mapping[str, float]
) -> list[tuple[float, Clue[Key]]]:
    """The entries that have a reason, best first, each with its score and the clue to show for it.

    Signals come in the order of how well they explain, so a later one gives the reason only if it did far more.
    """
    scores: dict[Key, float] = defaultdict(float)
    reasons: dict[Key, tuple[float, Clue[Key]]] = {}
    for name, clues in signals.items():
        for about, (strength, clue) in strengths(clues).items():
            share = weights[name] * strength
            scores[about] += share
            if clue.reason and share > _FAR_MORE * reasons.get(about, (0.0,))[0]:
                reasons[about] = share, clue
    return sorted(
        ((scores[about], clue) for about, (_, clue) in reasons.items()), key=lambda e: (-e[0], repr(e[1].about))
    )

"""Which chunks are worth scoring, when a question's words are so common that scoring every match would be slow."""

from collections.abc import Mapping

SCORED_IN_FULL = 20_000  # matches; a repository of a few hundred files never has as many
_RARE = 1500  # chunks
_COMBINED_TERMS = 6  # the expression doubles with each


def promising(spreads: Mapping[str, int], size: int) -> str:
    """An FTS5 query for the chunks with a rare term, or with common terms that chance would seldom bring together.

    `spreads` says how many of the `size` chunks hold each term. Empty when all matches are to be scored.
    """
    if min(size, sum(spreads.values())) <= SCORED_IN_FULL:
        return ""
    rarest_first = sorted((term for term in spreads if spreads[term]), key=lambda term: (spreads[term], term))
    rare = [term for term in rarest_first if spreads[term] <= _RARE]
    common = rarest_first[len(rare) :][:_COMBINED_TERMS]

    def combinations(terms: list[str], expected: float) -> list[str]:
        found = []
        for at, term in enumerate(terms):
            left = expected * spreads[term] / size
            if left <= _RARE:
                found.append(f'"{term}"')
            elif others := combinations(terms[at + 1 :], left):
                found.append(f'("{term}" AND ({" OR ".join(others)}))')
        return found

    return " OR ".join(combinations(rare + common, size) or [" AND ".join(f'"{term}"' for term in common)])

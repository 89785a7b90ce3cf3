"""BM25: over the index, and over small sets that exist only in memory."""

from collections.abc import Sequence

from kb.index import Index
from retrieval.hit import Hit, best_first
from retrieval.query import Query

_CANDIDATES = {"code": 100, "doc": 50, "commit": 20}


def lexical_hits(index: Index, query: Query) -> list[Hit]:
    if not query.rarity:
        return []
    return best_first(
        [
            Hit(passage, score, bm25=score)
            for kind in query.scope.kinds
            for passage, score in index.matching(kind, list(query.rarity), query.scope.path, _CANDIDATES[kind])
        ]
    )


def small_set_scores(texts: Sequence[Sequence[str]], wanted: Sequence[str]) -> list[float]:
    """Each text's score. BM25+ with no floor is Okapi's formula with an IDF that stays positive in a tiny set."""
    from rank_bm25 import BM25Plus  # brings numpy, which most reviews do without

    return list(BM25Plus([list(terms) or [""] for terms in texts], delta=0).get_scores(list(wanted))) if texts else []

"""Nearest vectors."""

from collections import Counter
from collections.abc import Container
from typing import TYPE_CHECKING

from kb.errors import Unavailable
from kb.index import Index
from kb.phrase import Phrase
from kb.vectors.collection import VectorCollection
from retrieval.fusion import fuse, spread_out
from retrieval.hit import Hit, best_first
from retrieval.query import Query

if TYPE_CHECKING:
    from kb.models.runtime import Floats

_EMBEDDED_AT_ONCE = 16
_CANDIDATES = 60
_CANDIDATES_IN_SCOPE = 400  # the store knows nothing of paths and kinds, so a narrowed search asks for more


def semantic_hits(index: Index, collection: VectorCollection, query: Query, lexical: list[Hit]) -> list[Hit]:
    """The nearest passages, and the cosines of those that BM25 found."""
    vector = collection.embedder().embed([query.text], as_query=True)[0]
    known = {hit.passage.vector for hit in lexical}
    cosines = _stored_cosines(index, collection, query, vector, known)
    if query.asks_history or index.waiting(collection.name, collection.multilingual):
        cosines |= _fresh_cosines(collection, query, vector, lexical, cosines)
    found = [*index.with_vectors(list(cosines.keys() - known), query.scope), *(hit.passage for hit in lexical)]
    hits = [Hit(passage, cosine, cosine=cosine) for passage in found if (cosine := cosines.get(passage.vector))]
    taken: Counter[str] = Counter()
    kept = []
    for hit in best_first(hits):
        taken[hit.passage.source.kind] += 1
        kept += [hit] * (taken[hit.passage.source.kind] <= _CANDIDATES or hit.passage.vector in known)
    return kept


def _stored_cosines(
    index: Index, collection: VectorCollection, query: Query, vector: Floats, known: set[str]
) -> dict[str, float]:
    expected = index.stored(collection.name)
    if not expected and collection.store.is_new():
        return {}
    # With few words in common, a question in another language has only the vectors to reach each kind of source by.
    narrowed = query.scope.path or len(query.scope.kinds) < 3 or query.language != "en"
    limit = _CANDIDATES_IN_SCOPE if narrowed else _CANDIDATES
    cosines, held = collection.store.nearest(collection.name, vector, limit, also=sorted(known))
    if held < expected:
        raise Unavailable(Phrase("the vector store lost its data and is being rebuilt", "向量库数据丢失，正在重建"))
    return cosines


def _fresh_cosines(
    collection: VectorCollection, query: Query, vector: Floats, lexical: list[Hit], stored: Container[str]
) -> dict[str, float]:
    """BM25's best are embedded now if they are queued or old commits, or they would lose to whatever has a vector."""
    fused = [hit for hit in fuse(query, lexical, []) if query.asks_history or hit.passage.source.kind != "commit"]
    # The first tells the best files' passages apart, and the second tells the files apart.
    best = [hit.passage for ranking in (fused, spread_out(fused)) for hit in ranking[:_EMBEDDED_AT_ONCE]]
    texts = {passage.vector: collection.text_of(passage) for passage in best if passage.vector not in stored}
    cosines = (collection.embedder().embed(list(texts.values())) @ vector).tolist() if texts else []
    return dict(zip(texts, cosines, strict=True))

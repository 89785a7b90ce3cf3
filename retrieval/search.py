"""BM25 and vectors, fused, reranked and judged. A stage that is down is skipped, and the result says so."""

import sqlite3
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kb.errors import Unavailable
from kb.index import Index, Scope
from kb.models.library import ModelLibrary
from kb.phrase import Phrase, is_chinese
from kb.secrets import mask
from kb.tracing.recorder import keep_for_replay, step
from kb.vectors.collection import VectorCollection
from retrieval.fusion import fuse, spread_out
from retrieval.hit import Hit, best_first, traced
from retrieval.lexical import lexical_hits
from retrieval.query import Query, read_query
from retrieval.rerank import pool, rerank
from retrieval.semantic import semantic_hits
from retrieval.threshold import Thresholds

if TYPE_CHECKING:
    from kb.models.runtime import Reranker

_KEYWORDS_ONLY = Phrase(
    ", so only keywords (BM25) were searched", "，因此只做了关键词（BM25）检索，可能找不到其他语言的内容"
)
NOT_RERANKED = Phrase(", so relevance was judged by shared words", "，因此按共有词判断相关性")
# How far a reranker's judgement moves a hit. For code it is one signal among several, and for prose the main one.
_TRUST = {"code": 0.12, "doc": 0.5, "commit": 0.3}
_TRACED_CHARACTERS = 2000


@dataclass(frozen=True)
class Retrieved:
    query: Query
    hits: list[Hit]
    read: int  # how many of them, from the first, were given to the reranker
    with_vectors: bool
    degraded: list[Phrase]


@dataclass(frozen=True)
class Retriever:
    index: Index
    library: ModelLibrary
    collections: list[VectorCollection]  # the first is that of the question's language
    rerankers: tuple[str, str]  # English, multilingual
    thresholds: Thresholds

    def search(self, text: str, scope: Scope) -> Retrieved:
        """Raises `Unavailable` when nothing could be searched, which is not the same as finding nothing."""
        try:
            with (
                step("search", query=mask(text)[:_TRACED_CHARACTERS], kinds=" ".join(scope.kinds), path=scope.path),
                self.index.db.reading(),
            ):
                keep_for_replay("work tree", self.index.state("commit"))
                return self._search(read_query(text, scope, self.index))
        except sqlite3.DatabaseError as error:
            raise index_is_down(error) from error

    def _search(self, query: Query) -> Retrieved:
        degraded: list[Phrase] = []
        with step("keywords", terms=mask(" ".join(sorted(query.rarity)))[:_TRACED_CHARACTERS]) as facts:
            lexical = lexical_hits(self.index, query)
            facts |= traced(lexical, "bm25")
        with step("vectors") as facts:
            semantic = self._semantic(query, lexical, degraded)
            facts |= traced(semantic, "cosine") | {"degraded": [reason.en for reason in degraded]}
        with step("fusion") as facts:
            hits = spread_out(fuse(query, lexical, semantic))
            facts |= traced(hits, "score", "coverage")
        with step("rerank") as facts:
            read = rerank(query, pool(query, hits), lambda multilingual: self.reranker(multilingual, degraded))
            ranked = best_first([replace(hit, score=hit.score + _nudge(hit)) for hit in read])
            facts["model"] = ", ".join(sorted({hit.reranker for hit in read} - {""}))
            facts |= traced(ranked, "score", "logit")
        ids = {hit.passage.id for hit in read}
        floor = min((hit.score for hit in ranked), default=0.0)
        rest = [replace(hit, score=min(floor, hit.score)) for hit in hits if hit.passage.id not in ids]
        return Retrieved(query, ranked + rest, len(ranked), bool(semantic), list(dict.fromkeys(degraded)))

    def _semantic(self, query: Query, lexical: list[Hit], degraded: list[Phrase]) -> list[Hit]:
        hits: list[Hit] = []
        for collection in self.collections:
            try:
                found = semantic_hits(self.index, collection, query, lexical)
            except Unavailable as down:
                degraded.append(down.reason + _KEYWORDS_ONLY)
                continue
            if collection is self.collections[0]:
                hits = found
            else:  # an English question, for what is written in Chinese
                hits = [hit for hit in hits if not _is_chinese_prose(hit)] + list(filter(_is_chinese_prose, found))
            if waiting := self.index.waiting(collection.name, collection.multilingual):
                degraded.append(
                    Phrase(
                        f"{waiting:,} passages have no vector yet, and were searched by keywords (BM25) alone",
                        f"{waiting:,} 个片段还没有向量，只做了关键词（BM25）检索",
                    )
                )
        return hits

    def reranker(self, multilingual: bool, degraded: list[Phrase]) -> tuple[str, Reranker] | None:
        name = self.rerankers[multilingual]
        try:
            return (name, self.library.reranker(name)) if name else None
        except Unavailable as down:
            degraded.append(down.reason + NOT_RERANKED)
            return None


def _is_chinese_prose(hit: Hit) -> bool:
    return hit.passage.source.kind != "code" and is_chinese(hit.passage.chunk.text)


def _nudge(hit: Hit) -> float:
    return _TRUST[hit.passage.source.kind] * hit.logit


def index_is_down(error: Exception) -> Unavailable:
    return Unavailable(
        Phrase(
            f"Search is down, so nothing was searched: the index could not be used ({error}).",
            f"检索不可用，因此没有搜索任何内容：索引无法使用（{error}）。",
        )
    )

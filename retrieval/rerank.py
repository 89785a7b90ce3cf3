"""The cross-encoder's reading of the best few. It is slow, so what it reads is chosen with care."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from kb.embedded_text import code_heading, without_markup
from kb.phrase import is_chinese
from kb.terms import words
from kb.types import Passage
from retrieval.hit import Hit
from retrieval.query import Query

if TYPE_CHECKING:
    from kb.models.runtime import Reranker

_POOL = 10
_PROSE_POOL = 5  # prose is twice as long to read, and its best passage is nearly always among these
_EACH_KIND = {"code": 3, "doc": 2, "commit": 1}  # read even if other kinds fill the pool
_CODE_WORDS = 90


def is_multilingual(query: Query, passage: Passage) -> bool:
    return query.language != "en" or (passage.source.kind != "code" and is_chinese(passage.chunk.text))


def pool(query: Query, hits: list[Hit]) -> list[Hit]:
    """The best ten, but for surplus prose, and commits that were not asked for. Each kind has its best few read."""
    wanted = [hit for hit in hits if hit.passage.source.kind != "commit" or query.asks_history][:_POOL]
    prose = [hit for hit in wanted if hit.passage.source.kind == "doc"]
    chosen = [hit for hit in wanted if hit not in prose[_PROSE_POOL:]]
    for kind, least in _EACH_KIND.items():
        least += 3 * (kind == "commit" and query.asks_history)
        chosen += [hit for hit in [hit for hit in hits if hit.passage.source.kind == kind][:least] if hit not in chosen]
    team = next((hit for hit in hits if hit.passage.source.origin == "team"), None)
    return chosen + ([team] if team and team not in chosen else [])


def rerank(query: Query, hits: list[Hit], reranker_for: Callable[[bool], tuple[str, Reranker] | None]) -> list[Hit]:
    """`reranker_for` gives the English or the multilingual model with its name, or None if that one is missing."""
    read: dict[int, Hit] = {}
    for multilingual in sorted({is_multilingual(query, hit.passage) for hit in hits}):
        if found := reranker_for(multilingual):
            own = [hit for hit in hits if is_multilingual(query, hit.passage) == multilingual]
            logits = found[1].score(query.text, [as_prose(hit.passage) for hit in own])
            read |= {
                h.passage.id: replace(h, reranker=found[0], logit=logit) for h, logit in zip(own, logits, strict=True)
            }
    return [read.get(hit.passage.id, hit) for hit in hits]


def as_prose(passage: Passage) -> str:
    """The rerankers were trained on web pages, so code is given as its words."""
    source, chunk = passage.source, passage.chunk
    if source.kind == "commit":
        return f"{source.author} made this change on {source.date}: {chunk.text}"
    if source.kind == "doc":
        return without_markup(f"{chunk.section} {'' if chunk.defines in chunk.text else chunk.defines} {chunk.text}")
    heading = code_heading(source, chunk)
    return f"{heading}: {' '.join([word for word in words(chunk.text) if len(word) > 1][:_CODE_WORDS])}"

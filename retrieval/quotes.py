"""From ranked passages to the few quotes that answer a question, or to none."""

import math
import re
from dataclasses import dataclass, replace
from statistics import fmean

from kb.embedded_text import without_markup
from kb.phrase import Phrase
from kb.terms import query_terms
from kb.tracing.recorder import step
from kb.tracing.trace import Facts
from kb.types import Citation
from retrieval.excerpt import Span, best_lines, best_sentences
from retrieval.hit import Hit
from retrieval.query import Query
from retrieval.rerank import is_multilingual
from retrieval.search import NOT_RERANKED, Retrieved, Retriever

_CONSIDERED = {"code": 4, "doc": 3, "commit": 3}
_QUOTES = 3
_FELLOW_CODE = -8.0  # once one passage of code passes, the files ranked beside it are worth showing too
_COMMIT_ALONE = 3.0
_FELLOW_PROSE = -1.0
_BEHIND_THE_BEST = 5.0
_SAME_SUBJECT = 0.6
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NEGATION = re.compile(r"(?i)\b(not|never|no|cannot|disabled|forbidden)\b|n't\b|不|禁止")


@dataclass(frozen=True)
class Quote:
    hit: Hit
    citations: list[Citation]
    judge: str  # which threshold applies
    relevance: float  # on that threshold's scale
    margin: float  # how far above it

    @property
    def confidence(self) -> float:
        """Between 0 and 1, and 0.5 at the threshold."""
        return 1 / (1 + 2 ** (-max(-90.0, self.margin) / 3))


def judged_quotes(retriever: Retriever, found: Retrieved) -> list[Quote]:
    """The best few hits of each kind, cut down and judged, in their order. Adds to `found.degraded`."""
    with step("threshold") as facts:
        quotes = _best_of_each_kind(retriever, found)
        facts.update(passed=sum(quote.margin >= 0 for quote in quotes), judged=list(map(_traced, quotes)))
    return quotes


def _traced(quote: Quote) -> Facts:
    row: Facts = {
        "place": quote.citations[0].place,
        "passes": quote.margin >= 0,
        "relevance": round(quote.relevance, 2),
    }
    if math.isfinite(quote.margin):
        row |= {"threshold": round(quote.relevance - quote.margin, 2), "margin": round(quote.margin, 2)}
    return row | {"judge": quote.judge}


def _best_of_each_kind(retriever: Retriever, found: Retrieved) -> list[Quote]:
    room = dict(_CONSIDERED)
    quotes: list[Quote] = []
    for hit in found.hits[: found.read]:
        kind = hit.passage.source.kind
        if room[kind] or (
            hit.passage.source.origin == "team" and all(q.hit.passage.source.origin != "team" for q in quotes)
        ):
            room[kind] = max(0, room[kind] - 1)
            quotes.append(_quote(retriever, found, hit))
    return quotes


def _quote(retriever: Retriever, found: Retrieved, hit: Hit) -> Quote:
    query, passage = found.query, hit.passage
    spans: list[Span] = [best_lines(query, passage)] if passage.source.kind != "doc" else []
    if not spans:
        model = retriever.reranker(is_multilingual(query, passage), found.degraded)

        def read(texts: list[str]) -> list[float]:
            return model[1].score(query.text, list(map(without_markup, texts))) if model else [0.0] * len(texts)

        spans, logits = best_sentences(query, passage, read)
        hit = replace(
            hit, logit=fmean([hit.logit, fmean(logits)])
        )  # words scattered over a passage answer less than a sentence
    judge, relevance, margin = retriever.thresholds.judge(query, hit, found.with_vectors)
    if margin is None and hit.reranker:
        reason = Phrase(
            f"the reranker {hit.reranker} has no threshold yet (`knockon calibrate` sets one)",
            f"重排模型 {hit.reranker} 还没有阈值（可用 `knockon calibrate` 设定）",
        )
        found.degraded.append(reason + NOT_RERANKED)
        margin = retriever.thresholds.judge(query, replace(hit, reranker=""), found.with_vectors)[2]
    return Quote(
        hit, [passage.cite(*span) for span in spans], judge, relevance, float("-inf") if margin is None else margin
    )


def answering(quotes: list[Quote], query: Query) -> list[Quote]:
    """Those that pass. The best of each kind is sure of a place, so a question that spans sources draws on each."""
    passing = [quote for quote in quotes if quote.margin >= 0]
    if not query.asks_history:  # some commit touches every subject, so one is quoted only where nothing else will do
        present = [quote for quote in passing if quote.hit.passage.source.kind != "commit"]
        passing = present or [quote for quote in passing if quote.margin >= _COMMIT_ALONE]
    best = {q.hit.passage.source.kind: q.margin for q in sorted(passing, key=lambda q: q.margin)}
    kept = [
        quote
        for quote in quotes
        if (kind := quote.hit.passage.source.kind) in best
        and quote.margin >= (_FELLOW_CODE if kind == "code" else max(_FELLOW_PROSE, best[kind] - _BEHIND_THE_BEST))
    ]
    kept.sort(key=lambda quote: not quote.hit.passage.source.in_force)
    firsts = list({quote.hit.passage.source.kind: quote for quote in reversed(kept)}.values())
    others = kept[:_QUOTES]
    return [quote for quote in kept if quote in firsts or quote in others]


def disagree(one: Quote, other: Quote) -> bool:
    """Whether two documents say nearly the same words, with other numbers or with a "not" in only one."""
    sources = [quote.hit.passage.source for quote in (one, other)]
    texts = [quote.citations[0].quote for quote in (one, other)]
    if sources[0] == sources[1] or any(source.kind != "doc" for source in sources):
        return False
    subjects = [set(query_terms(_NUMBER.sub(" ", text))) for text in texts]
    numbers = [set(_NUMBER.findall(text)) for text in texts]
    if len(subjects[0] & subjects[1]) < max(2, _SAME_SUBJECT * min(map(len, subjects))):
        return False
    other_numbers = bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])
    return other_numbers or (
        subjects[0] - set(query_terms("not never no cannot")) == subjects[1] - set(query_terms("not never no cannot"))
        and bool(_NEGATION.search(texts[0])) != bool(_NEGATION.search(texts[1]))
    )

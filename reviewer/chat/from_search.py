"""An answer made of quotes, or a refusal."""

from itertools import combinations

from kb.index import Index, Scope
from kb.phrase import Phrase, counted, joined, language_of, verbatim
from kb.terms import query_terms, telling_words, terms
from kb.tracing.recorder import note, step
from kb.types import Citation
from retrieval.quotes import Quote, answering, disagree, judged_quotes
from reviewer.chat.answer import Draft
from reviewer.library import Library

_NEAR_MISS = -2.0


def answer_with_quotes(library: Library, question: str, scope: Scope, draft: Draft, topic: str = "") -> list[Quote]:
    """Says nothing if no quote passes. Gives all that were considered, those that it used first.

    `topic` is an earlier question that this one leans on.
    """
    with step("index update"):
        retriever = library.retriever(language_of(question))
    found = retriever.search(f"{question} {' '.join(telling_words(topic))}".strip(), scope)
    considered = judged_quotes(retriever, found)
    if topic:  # which alone would find the old answer again, so the new words must be there too
        own = set(query_terms(question))
        considered = [
            quote for quote in considered if 2 * len(own & set(terms(quote.hit.passage.chunk.text))) >= len(own)
        ]
    draft.degraded += found.degraded
    index, quotes = retriever.index, answering(considered, found.query)
    pairs = combinations([quote for quote in considered if quote.margin >= 0], 2)
    if rivals := next((pair for pair in pairs if disagree(*pair)), None):
        newer, older = sorted(rivals, key=lambda q: (q.hit.passage.source.in_force, _date(index, q)), reverse=True)
        draft.say(_disagreement(index, newer, older), *(_cited(index, q, draft)[0] for q in (newer, older)))
        quotes = [newer, older, *(quote for quote in quotes if quote not in rivals)][:3]
    for quote in quotes[2 * bool(rivals) :]:
        source = quote.hit.passage.source
        retired = Phrase(f"This record is marked {source.status}:", f"该文档的状态为“{source.status}”，已不再有效：")
        draft.say("" if source.in_force else retired, *_cited(index, quote, draft)[: 2 if quote is quotes[0] else 1])
    note(
        "quotes",
        earlier_topic=topic,
        chosen=[quote.citations[0].place for quote in quotes],
        disagree=bool(rivals),
        confidence=round(max((quote.confidence for quote in quotes), default=0.0), 2),
    )
    if quotes:
        draft.confidence = max(quote.confidence for quote in quotes)
    return quotes + [quote for quote in considered if quote not in quotes]


def _cited(index: Index, quote: Quote, draft: Draft) -> list[Citation]:
    """Small passages are matched. Their parents and neighbours are what a model gets to read."""
    citations = [citation.model_copy(update={"date": _date(index, quote)}) for citation in quote.citations]
    draft.context += [passage.cite() for passage in index.around(quote.hit.passage)]
    return citations


def _date(index: Index, quote: Quote) -> str:
    source = quote.hit.passage.source
    return source.date or (index.last_changed(source.path) if source.kind == "doc" else "")


def _disagreement(index: Index, newer: Quote, older: Quote) -> Phrase:
    one, other = (f"{q.hit.passage.source.path} ({_date(index, q) or '?'})" for q in (newer, older))
    if not older.hit.passage.source.in_force and newer.hit.passage.source.in_force:
        return Phrase(
            f"The sources disagree. {one} is in force, and {other} is not:",
            f"来源之间有分歧。{one} 仍然有效，{other} 已失效：",
        )
    if _date(index, newer) == _date(index, older):
        return Phrase(
            f"The sources disagree, and neither {one} nor {other} is the newer:",
            f"来源之间有分歧，且 {one} 与 {other} 日期相同：",
        )
    return Phrase(
        f"The sources disagree. {one} is newer than {other}, so it comes first:",
        f"来源之间有分歧。{one} 比 {other} 更新，因此列在前面：",
    )


def refuse(index: Index, scope: Scope, considered: list[Quote], draft: Draft) -> None:
    counts = index.counts()
    files, documents, commits = (counts.get(kind, 0) for kind in ("code", "doc", "commit"))
    each = {
        "code": Phrase(counted(files, "source file"), f"{files} 个源文件"),
        "doc": Phrase(counted(documents, "document"), f"{documents} 份文档"),
        "commit": Phrase(counted(commits, "commit"), f"{commits} 个提交"),
    }
    nearest = max((q for q in considered if q.margin >= _NEAR_MISS), key=lambda quote: quote.margin, default=None)
    place = nearest.citations[0].place if nearest else ""
    draft.unanswered = True
    draft.refuse(
        Phrase("I found nothing that answers this in ", "我搜索了 ")
        + joined((each[kind] for kind in scope.kinds), ", ", "、")
        + Phrase(". ", "，没有找到能回答这个问题的内容。")
        + (Phrase(f"The nearest was {place}. ", f"最接近的是 {place}。") if place else verbatim(""))
        + Phrase(
            "If a document covers it, add it under Knowledge base or with `knockon kb add`, and ask again.",
            "如果有相关文档，请在“知识库”页或用 `knockon kb add` 添加后再问。",
        )
    )

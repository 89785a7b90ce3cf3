"""The few sentences or lines of a passage that answer."""

import re
from collections.abc import Callable
from itertools import accumulate

from kb.phrase import is_chinese
from kb.sentences import sentence_spans
from kb.terms import terms
from kb.types import Passage
from retrieval.lexical import small_set_scores
from retrieval.query import Query

Span = tuple[int, int]
Read = Callable[[list[str]], list[float]]  # a reranker, bound to the question
_SENTENCES_READ = 10
_CHARACTERS = {False: 380, True: 150}  # the most that a quote grows to; Chinese says as much in fewer
_RUNNER_UP = 9.0  # how far behind the best sentence another may be, and still be quoted
_LEANS_BACK = re.compile(r"(?i)(it|its|this|these|that|they|their|he|she|his|her|such|so|however)\b|[它他她这该其此]")
_LINES = 8
_WHOLE_BLOCK = 600  # a table, list or block of code up to this long is not cut


def best_sentences(query: Query, passage: Passage, read: Read) -> tuple[list[Span], list[float]]:
    """One or two spans, with the reranker's logits for the best sentence: alone, and under its heading and lead-in."""
    text = passage.chunk.text
    spans = sentence_spans(text) or [(0, len(text))]
    sentences = [text[start:end] for start, end in spans]
    shared = small_set_scores([terms(sentence) for sentence in sentences], list(query.rarity))
    candidates = sorted(range(len(spans)), key=lambda at: -shared[at])[:_SENTENCES_READ]
    logits = dict(zip(candidates, read([sentences[at] for at in candidates]), strict=True))
    scores = {at: logits[at] + 8 * query.coverage(set(terms(sentences[at]))) for at in candidates}
    best, *others = sorted(scores, key=lambda at: -scores[at])
    in_context = read([f"{passage.chunk.section}: {' '.join(sentences[max(0, best - 1) : best + 1])}"])
    readings = [max(logits.values()), *in_context]
    if passage.chunk.block == "code" or (passage.chunk.block != "paragraph" and len(text) <= _WHOLE_BLOCK):
        return [(0, len(text))], readings
    second = next(
        (at for at in others[:1] if scores[at] >= scores[best] - _RUNNER_UP and (shared[at] or not any(shared))), None
    )
    room, first, last = _CHARACTERS[is_chinese(text)], best, best
    for at in sorted((at for at in (best + 1, best - 1) if 0 <= at < len(spans)), key=lambda at: at != second):
        leads_in = sentences[min(at, best)].endswith((":", "：", "；"))
        belongs = at == second or shared[at] or leads_in or _LEANS_BACK.match(sentences[max(at, best)])
        if belongs and spans[max(last, at)][1] - spans[min(first, at)][0] <= room * (1 + leads_in):
            first, last = min(first, at), max(last, at)
    apart = [spans[second]] if second is not None and not first <= second <= last else []
    return [(spans[first][0], spans[last][1]), *apart], readings


def best_lines(query: Query, passage: Passage) -> Span:
    """The run of lines that holds most of the question, from a definition's first line where that does as well."""
    lines = passage.chunk.text.split("\n")
    held = [set(terms(line)) for line in lines]
    defined = passage.chunk.defines.split()

    def merit(start: int) -> float:
        opens = any(re.search(rf"\b{re.escape(name)}\b", lines[start]) for name in defined) and not lines[
            start
        ].lstrip().startswith(("*", "//", "# "))
        return (
            query.coverage(set().union(*held[start : start + _LINES])) + 0.3 * query.coverage(held[start]) + 0.2 * opens
        )

    start = max((at for at, line in enumerate(lines) if line.strip()), key=merit)
    start = 0 if len(lines) <= _LINES else min(start, len(lines) - 3)
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    quote = passage.chunk.text[offsets[start] : offsets[min(len(lines), start + _LINES)]]
    return offsets[start] + len(quote) - len(quote.lstrip("\n")), offsets[start] + len(quote.rstrip())

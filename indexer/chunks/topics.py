"""Where a long paragraph changes its subject."""

import math
from collections import Counter
from collections.abc import Iterator

from indexer.chunks.window import WINDOW, size, split_long
from kb.sentences import sentence_spans
from kb.terms import query_terms

_REACH = 3  # sentences on each side of a gap
_LEAST_FILL = WINDOW // 3


def cohesion(before: Counter[str], after: Counter[str]) -> float:
    """The cosine between two bags of terms."""
    norms = math.hypot(*before.values()) * math.hypot(*after.values())
    return sum(count * after[term] for term, count in before.items()) / norms if norms else 0.0


def split_by_topic(text: str) -> Iterator[tuple[int, str]]:
    """Pieces that fit the window, each with the number of lines before it, cut where neighbours share fewest words."""
    spans = sentence_spans(text)
    sizes = [size(text[start:end]) for start, end in spans]
    bags = [Counter(query_terms(text[start:end])) for start, end in spans]
    first, remaining, lines, counted = 0, sum(sizes), 0, 0
    while first < len(spans):
        cuts, filled = [], 0
        for cut in range(first + 1, len(spans) + 1):
            filled += sizes[cut - 1]
            if filled > WINDOW:
                break
            # Best is a cut that leaves neither side a scrap, and needs no more pieces than the text must have.
            tidy = min(filled, remaining - filled) >= _LEAST_FILL and (
                remaining - filled <= WINDOW or remaining > 1.7 * WINDOW
            )
            shared = cohesion(
                sum(bags[max(first, cut - _REACH) : cut], Counter()), sum(bags[cut : cut + _REACH], Counter())
            )
            cuts.append((cut == len(spans), tidy, -shared if tidy else 0, cut))
        last = max(cuts)[-1] if cuts else first + 1
        start, end = spans[first][0], spans[last - 1][1]
        lines, counted = lines + text.count("\n", counted, start), start
        for before, piece in [(0, text[start:end])] if cuts else split_long(text[start:end]):
            yield lines + before, piece
        first, remaining = last, remaining - sum(sizes[first:last])

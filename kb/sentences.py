"""Where the sentences of a passage start and end."""

import re

_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs|No|cf)\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\d\.)\s+(?=[^a-z\s])"
    r"|(?<=\d\d\.)\s+(?=[A-Z])|(?<=[.!?][\"')”])\s+(?=[A-Z])"
    r"|(?<=[。！？；])(?![”）])\s*|(?<=[。！？][”）])\s*"
    r"|\n\s*\n|\n(?=\s*(?:[-*+•|]|\d+[.)]) )"  # a paragraph, a list item, a table's row
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for found in _BOUNDARY.finditer(text) for edge in found.span()), len(text)]
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if piece := text[start:end].strip():
            start = text.index(piece, start)
            spans.append((start, start + len(piece)))
    return spans

"""Fitting text to the embedder's window without asking any one embedder."""

import re
from collections.abc import Iterator

WINDOW = 220  # of the embedders' 256 word pieces; the rest is for the heading
_PIECE = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\d{1,2}|\S")
_BREAKS = [r"\n\n+", r"\n", r"(?<=[.!?])\s+|(?<=[。！？])", r"(?<=[;,；，])", r"\s+", ""]


def size(text: str) -> int:
    """An estimate, on the high side, of the word pieces in a text."""
    return len(_PIECE.findall(text))


def split_long(text: str) -> Iterator[tuple[int, str]]:
    """Unbroken pieces of a text that overflows the window, each with the number of lines before it."""
    from langchain_text_splitters import RecursiveCharacterTextSplitter  # a fifth of a second, so only when needed

    splitter = RecursiveCharacterTextSplitter(
        _BREAKS, keep_separator="end", is_separator_regex=True, chunk_size=WINDOW, chunk_overlap=0, length_function=size
    )
    offset = lines = 0
    for piece in splitter.split_text(text):
        start = text.index(piece, offset)
        lines += text.count("\n", offset, start)
        yield lines, piece
        lines += piece.count("\n")
        offset = start + len(piece)

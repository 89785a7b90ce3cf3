"""Code, cut along its syntax: the file, its classes, their functions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from indexer.chunks.window import WINDOW, size, split_long
from indexer.syntax.source_file import parse
from indexer.syntax.symbols import Definition
from kb.secrets import mask
from kb.types import Chunk

_SMALL = WINDOW // 4  # neighbours smaller than this share a chunk
_LICENCE = re.compile(r"copyright|SPDX-License|licensed under", re.I)


@dataclass
class _Span:
    """Lines `start` to `end`, counted from 1, that belong to one definition or to the file."""

    start: int
    end: int
    owner: Definition | None


def chunk_code(path: str, text: str) -> list[Chunk]:
    """The chunks hold masked text."""
    text = mask(text)
    lines = text.split("\n")
    sizes = [0, *accumulate(map(size, lines))]
    file = parse(path, text)
    outline = file.outline if file else []
    named = [d for d in outline if d.kind != "variable" or d.parent is None]
    name_lines = [definition.line for definition in named]
    chunks: list[Chunk] = []
    openers: dict[Definition | None, int] = {}
    spans = _spans(1, len(lines), None, [d for d in outline if d.kind != "variable"], sizes)
    for span in _merged(spans, sizes):
        for start, piece in _pieces(lines, span, sizes):
            end, owner = start + piece.count("\n"), span.owner
            if not chunks and owner is None and file and _is_licence(piece):
                continue
            enclosing = owner
            while enclosing is not None and enclosing not in openers:
                enclosing = enclosing.parent
            here = named[bisect_left(name_lines, start) : bisect_right(name_lines, end)]
            chunks.append(
                Chunk(
                    position=len(chunks),
                    parent=openers.get(enclosing),
                    start_line=start,
                    end_line=end,
                    text=piece,
                    block=owner.kind if owner else "file",
                    section=owner.qualified if owner else "",
                    defines=" ".join(dict.fromkeys(definition.name for definition in here)),
                )
            )
            openers.setdefault(owner, len(chunks) - 1)
            openers.setdefault(None, 0)
    return chunks


def _is_licence(text: str) -> bool:
    return _LICENCE.search(text, 0, 300) is not None and not re.search(r"[{=]|\bdef ", text)


def _spans(
    start: int, end: int, owner: Definition | None, inside: Sequence[Definition], sizes: list[int]
) -> Iterator[_Span]:
    """Each definition whole if it fits, or else its members one by one, with what lies between them."""
    at = 0
    while at < len(inside):
        definition, first_member = inside[at], at + 1
        at += 1
        while at < len(inside) and inside[at].end_line <= definition.end_line:
            at += 1
        first, last = max(start, definition.start_line), definition.end_line
        if first > last:
            continue
        yield _Span(start, first - 1, owner)
        fits = sizes[last] - sizes[first - 1] <= WINDOW
        yield from _spans(first, last, definition, [] if fits else inside[first_member:at], sizes)
        start = last + 1
    yield _Span(start, end, owner)


def _merged(spans: Iterator[_Span], sizes: list[int]) -> list[_Span]:
    merged: list[_Span] = []
    for span in spans:
        weight = sizes[span.end] - sizes[span.start - 1] if span.end >= span.start else 0
        if not weight:
            continue
        last = merged[-1] if merged else None
        before = sizes[last.end] - sizes[last.start - 1] if last else WINDOW
        if last and before + weight <= WINDOW and (max(before, weight) < _SMALL or weight < 8):
            last.end, last.owner = span.end, last.owner or span.owner
        else:
            merged.append(span)
    return merged


def _pieces(lines: list[str], span: _Span, sizes: list[int]) -> Iterator[tuple[int, str]]:
    """The span in runs of whole lines that fit, cut at a blank line where there is one."""
    start = span.start
    while start <= span.end:
        end = min(span.end, bisect_right(sizes, sizes[start - 1] + WINDOW) - 1)
        if end < start:
            yield from ((start, piece) for _, piece in split_long(lines[start - 1]))
            start += 1
            continue
        if end < span.end:
            end = next((n for n in range(end, (start + end) // 2, -1) if not lines[n - 1].strip()), end)
        filled = [number for number in range(start, end + 1) if lines[number - 1].strip()]
        if filled:
            yield filled[0], "\n".join(lines[filled[0] - 1 : filled[-1]])
        start = end + 1

"""A PDF as Markdown. It has no paragraphs or headings of its own, so they are read from its type and spacing."""

import ctypes
import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from indexer.chunks.documents import page_mark
from kb.errors import BadInput
from kb.phrase import has_chinese

_MAX_PAGES = 3000
_HEADING_SIZE = 1.12  # times the body's
_PARAGRAPH_GAP = 1.25  # times the usual distance between lines
_BULLET = re.compile(r"[•◦▪■●○‣–\uf0a7\uf0b7]\s*")
_NUMBERED = re.compile(r"(\d{1,2}[.)]|[-*]) ")
_FIXED_WIDTH = re.compile(rb"(?i)mono|courier|consol|menlo|cmtt")
_reading = threading.Lock()  # PDFium is not safe across threads


@dataclass(frozen=True)
class _Line:
    text: str
    page: int
    size: float
    left: float
    right: float
    baseline: float
    is_bold: bool
    is_code: bool


def pdf_markdown(original: bytes) -> str:
    with _reading:
        pages = _read(original)
    lines = _without_running_heads(pages)
    if not lines:
        raise BadInput("has no text layer, as a scan has none; run it through OCR first")
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text) * (not line.is_code)
    body = sizes.most_common(1)[0][0]
    levels = sorted((size for size in sizes if size >= body * _HEADING_SIZE), reverse=True)
    margin = Counter(round(line.left) for line in lines if line.size == body).most_common(1)[0][0]
    blocks, page = [], 0
    for group in _groups(lines):
        if group[0].page != page:
            page = group[0].page
            blocks.append(page_mark(f"p.{page}"))
        blocks.append(_block(group, levels, margin))
    text = re.sub(r"(?m)^((?:- |\d+[.)] ).*)\n\n(?=- |\d+[.)] )", r"\1\n", "\n\n".join(blocks))
    # A hyphen at the end of a line stays if the document has the same compound elsewhere.
    compounds = set(re.findall(r"\b(?=(\w+-\w+))", text.lower()))
    mended = re.sub(
        r"\b(\w+)\x02(\w+)", lambda m: m[0].replace("\x02", "-" * (f"{m[1]}-{m[2]}".lower() in compounds)), text
    )
    return mended.replace("\x02", "-")  # PDFium's mark for such a hyphen


def _read(original: bytes) -> list[list[_Line]]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(original)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise BadInput("is encrypted; save it again without a password") from error
        raise
    with document:
        if len(document) > _MAX_PAGES:
            raise BadInput(f"has more pages than the limit of {_MAX_PAGES:,}")
        return [_in_reading_order([*_lines(page.get_textpage(), number)]) for number, page in enumerate(document, 1)]


def _in_reading_order(lines: list[_Line]) -> list[_Line]:
    """A browser paints boxes after the text around them, so one column is read downwards. Several stay as drawn."""
    middle = (min((line.left for line in lines), default=0) + max((line.right for line in lines), default=0)) / 2
    has_columns = sum(line.left > 0.9 * middle for line in lines) > len(lines) / 10
    return lines if has_columns else sorted(lines, key=lambda line: -round(line.baseline / 3))


def _lines(text: Any, page: int) -> Iterator[_Line]:
    from pypdfium2 import raw

    # One character at a time, so that offsets in the text are PDFium's own.
    characters = "".join(chr(min(raw.FPDFText_GetUnicode(text, at), 0x10FFFF)) for at in range(text.count_chars()))
    for found in re.finditer(r"[^\s\0][^\r\n\x02]*\x02?", characters):
        first, last = found.start(), found.start() + len(found[0].rstrip()) - 1
        middle = next(at for at in range((first + last) // 2, last + 1) if not characters[at].isspace())
        matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(text, middle, matrix)
        raw.FPDFText_GetCharOrigin(text, middle, x, y)
        size = max(raw.FPDFText_GetFontSize(text, at) for at in (first, middle, last))  # inline code is set smaller
        fonts = [_font(text, at) for at in (first, middle, last)]
        yield _Line(
            text=found[0].strip().encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
            page=page,
            size=round(size * (abs(matrix.d) or 1) * 2) / 2,
            left=text.get_charbox(first, loose=True)[0],
            right=text.get_charbox(last, loose=True)[2],
            baseline=y.value,
            is_bold=all(b"bold" in font.lower() for font in fonts),
            is_code=all(_FIXED_WIDTH.search(font) for font in fonts),
        )


def _font(text: Any, at: int) -> bytes:
    from pypdfium2 import raw

    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(text, at, name, len(name), None)
    return name.value


def _without_running_heads(pages: list[list[_Line]]) -> list[_Line]:
    """Page numbers, and whatever stands in the same place at the edge of most pages."""

    def shape(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.baseline / 5)

    edges = [
        {min(page, key=lambda line: line.baseline), max(page, key=lambda line: line.baseline)} for page in pages if page
    ]
    counts = Counter(shape(line) for edge in edges for line in edge)
    running = {
        line for edge in edges for line in edge if counts[shape(line)] > max(2, len(pages) / 2) or line.text.isdigit()
    }
    return [line for page in pages for line in page if line not in running]


def _groups(lines: list[_Line]) -> Iterator[list[_Line]]:
    """The runs of lines that make one paragraph, heading, list item or block of code."""
    pairs = list(pairwise(lines))
    pitches = Counter(
        round((a.baseline - b.baseline) / b.size, 1)
        for a, b in pairs
        if a.size == b.size > 0 and a.baseline > b.baseline
    )
    usual = min(
        (pitch for pitch, count in pitches.items() if pitch >= 0.9 and count * 4 >= max(pitches.values())), default=1.2
    )
    group = lines[:1]
    for above, line in pairs:
        gap = (above.baseline - line.baseline) / (line.size or 1)
        alike = (above.page, above.size, above.is_bold) == (line.page, line.size, line.is_bold)
        close = 0 <= gap <= usual * _PARAGRAPH_GAP and not _BULLET.match(line.text) and not _NUMBERED.match(line.text)
        if not (above.is_code and line.is_code and above.page == line.page) and not (alike and close):
            yield group
            group = []
        group.append(line)
    yield group


def _block(group: list[_Line], levels: list[float], margin: float) -> str:
    first = group[0]
    if all(line.is_code for line in group):
        margin = min(line.left for line in group)
        code = [" " * round((line.left - margin) / (0.6 * (line.size or 10))) + line.text for line in group]
        return "\n".join(["```", *code, "```"])
    text, width = first.text, max(line.right for line in group) - first.left
    # Bullets that are drawn, not typed, leave only an indent.
    is_list = len(group) > 1 and all(margin + first.size < line.left < margin + 5 * first.size for line in group)
    for above, line in pairwise(group):
        ended_early = above.right - first.left < 0.7 * width  # as a table's rows and an address do
        unspaced = text.endswith("\x02") or has_chinese(text[-1] + line.text[0])
        new_item = is_list and (ended_early or text.endswith((".", "。")))
        text += ("\n- " if new_item else "\n" if ended_early else "" if unspaced else " ") + line.text
    text = f"• {text}" if "\n- " in text else text
    if len(text) < 150 and (first.size in levels or (first.is_bold and len(group) == 1 and text[-1] not in ".:。：")):
        level = levels.index(first.size) if first.size in levels else len(levels)
        return f"{'#' * min(6, level + 1)} {' '.join(text.split())}"
    bullet = _BULLET.match(text)
    return f"- {text[bullet.end() :]}" if bullet else re.sub(r"(?m)^(?=#|```|<)", "\\\\", text)

"""Finding secrets in a column whose header names one, in Markdown, CSV, TSV and HTML tables."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kb.detection.names import Name, Sensitivity
from kb.detection.values import Span, is_secret

_MAX_HEADER_LENGTH = 1000
_HEADER_CELL_END = re.compile(r"""[*`"']{0,2}(?: ?[(（][^()（）\n]{1,30}[)）])? {0,60}(?:[|,;\t]|\r?\n|</t[hd]>)""")
_HEADER_CELL = re.compile(r"""[\w\s*`"'()（）/#.:+?-]{0,80}""")
_CELLS = {
    "|": re.compile(r"(?:^|\|)((?:\\\||[^|])*)"),
    **{delimiter: re.compile(rf'(?:^|{delimiter})("[^"]*"|[^{delimiter}]*)') for delimiter in "\t,;"},
}
_WIKI_CELLS = re.compile(r"(?:^|\|\|?)([^|]*)")  # Jira and Confluence double the bars of a header
_VALUE = re.compile(r"""\s*(?:\*\*|[`"']|<code>)?(\S+?)(?:\*\*|[`"']|</code>)?(?:\s+[(（].*|\s*)""")
_HTML_TAG = re.compile(r"<(/table|tr|t[hd])\b[^<>]{0,200}>([^<]*(?:<(?!/?t)[^<]*)*)", re.I)


@dataclass(frozen=True)
class _Cell:
    start: int
    end: int


def find_column_secrets(text: str, names: Sequence[Name]) -> Iterator[Span]:
    headers = [
        name for name in names if name.sensitivity >= Sensitivity.TOKEN and _HEADER_CELL_END.match(text, name.end)
    ]
    table_end = 0
    for index, header in enumerate(headers):
        if header.start < table_end:
            continue
        is_html = "</t" in text[header.end : header.end + 8]
        rows = _read_html_rows(text, header) if is_html else _read_delimited_rows(text, header)
        header_cells = next(rows, [])
        columns = {
            column: other.sensitivity
            for column, cell in enumerate(header_cells)
            for other in headers[index : index + len(header_cells)]
            if cell.start < other.end <= cell.end
        }
        for cells in rows:
            table_end = max(table_end, cells[-1].end)
            for column, sensitivity in columns.items():
                value = _VALUE.fullmatch(text, cells[column].start, cells[column].end) if column < len(cells) else None
                if value and is_secret(value[1], sensitivity, is_literal=False):
                    yield value.span(1)


def _read_delimited_rows(text: str, header: Name) -> Iterator[list[_Cell]]:
    """Yield the row that holds `header`, then each following line that has as many cells."""
    window_start = max(0, header.start - _MAX_HEADER_LENGTH)
    start = max(window_start, text.rfind("\n", window_start, header.start) + 1)
    end = text.find("\n", header.end, header.end + _MAX_HEADER_LENGTH)
    line = text[start:end] if end > 0 else ""
    delimiter = next((delimiter for delimiter in _CELLS if delimiter in line.strip().rstrip(",;")), None)
    if not delimiter or not all(_HEADER_CELL.fullmatch(cell) for cell in line.split(delimiter)):
        return
    pattern = _WIKI_CELLS if line.startswith("||") else _CELLS[delimiter]
    cell_count = len(pattern.findall(line))
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        matches = pattern.finditer(text[start:end])
        cells = [_Cell(start + match.start(1), start + match.end(1)) for match in matches]
        if len(cells) < cell_count:
            return
        yield cells
        start = end + 1


def _read_html_rows(text: str, header: Name) -> Iterator[list[_Cell]]:
    start = text.rfind("<tr", max(0, header.start - _MAX_HEADER_LENGTH), header.start)
    if start < 0:
        return
    cells: list[_Cell] = []
    for tag in _HTML_TAG.finditer(text, start):
        if tag[1].lower() in ("td", "th"):
            cells.append(_Cell(*tag.span(2)))
        elif cells:
            yield cells
            cells = []
        if tag[1].lower() == "/table":
            return
    if cells:
        yield cells

"""Spreadsheets as Markdown tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time

from indexer.chunks.documents import page_mark
from kb.errors import BadInput

_MAX_CELLS = 2_000_000
_SEPARATORS = ",;\t|"
_SAMPLED_ROWS = 50


def workbook_markdown(file: io.BytesIO) -> str:
    import openpyxl

    sheets = []
    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # the stored size is often wrong, by a million rows either way
        if sheet.sheet_state == "visible":
            sheets.append(f"{page_mark(f'sheet {sheet.title}')}\n{_table(sheet.iter_rows(values_only=True))}")
    return "\n\n".join(sheets)


def csv_markdown(text: str) -> str:
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel's own hint
    text = text[declared.end() :] if declared else text

    def cells_in_step(separator: str) -> int:
        """`csv.Sniffer` is misled by a title above the header."""
        rows = csv.reader(text.split("\n", _SAMPLED_ROWS)[:_SAMPLED_ROWS], delimiter=separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max((count * 1000 + width for width, count in widths.items()), default=0)

    separator = declared[1] if declared else max(_SEPARATORS, key=cells_in_step)
    return _table(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))


def _table(source: Iterable[Iterable[object]]) -> str:
    """Empty rows and columns go. Rows of one cell above the header are its title."""
    rows, cells = [], 0
    for values in source:
        row = {column: text for column, value in enumerate(values) if (text := _cell(value))}
        cells += max(row, default=0) + 1
        if cells > _MAX_CELLS:
            raise BadInput(f"has more cells than the limit of {_MAX_CELLS:,}")
        rows += [row] * bool(row)
    start = next((at for at, row in enumerate(rows) if len(row) > 1), 0)
    columns = sorted({column for row in rows[start:] for column in row})
    lines = [f"| {' | '.join(row.get(column, '') for column in columns)} |" for row in rows[start:]]
    titles = [f"{'# ' * (at == 0)}{text}\n" for at, row in enumerate(rows[:start]) for text in row.values()]
    return "\n".join([*titles, *lines[:1], "|" + " --- |" * len(columns), *lines[1:]]) if lines else ""


def _cell(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    text = "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)
    return " ".join(text.split()).replace("|", "\\|")

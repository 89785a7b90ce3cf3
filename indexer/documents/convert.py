"""A document's bytes as text. Markup stays as it is written; every other format becomes Markdown."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable
from typing import Any

from indexer.chunks.documents import page_mark
from indexer.documents.pdf import pdf_markdown
from indexer.documents.sheets import csv_markdown, workbook_markdown
from indexer.files import is_document
from kb.errors import BadInput
from kb.secrets import mask
from kb.text import decode, is_binary

MAX_DOCUMENT_BYTES = 50_000_000
_MAX_UNPACKED_BYTES = 200_000_000  # of an Office file, which is a zip
_MAX_MARKUP_BYTES = 40_000_000  # of a Word or PowerPoint file, which is parsed whole
_MAX_TAGS = 500_000
_MAX_RATIO, _HARMLESS_BYTES = 100, 10_000_000  # text unpacks to about five times its size, and Office's XML to twenty
BOMB = f"unpacks to more than the limit of {_MAX_RATIO} times its size"
_MAX_CHARACTERS = 10_000_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how an encrypted Office file starts, and one from before 2007
# Exports wrap each page in the site's navigation.
_FURNITURE = "nav, footer, img, svg, #breadcrumb-section, #footer, .toc-macro, .pageSection, .expand-control"
_AS_WRITTEN: dict[str, Any] = {"escape_underscores": False, "escape_asterisks": False, "table_infer_header": True}


def is_supported(name: str) -> bool:
    return _suffix(name) in _CONVERTERS or is_document(name)


def is_bomb(unpacked: int, packed: int) -> bool:
    return unpacked > max(_MAX_RATIO * packed, _HARMLESS_BYTES)


def document_text(name: str, original: bytes) -> str:
    """With secrets masked. `BadInput` names the document and what is wrong with it."""
    try:
        text = _convert(name, original)
    except BadInput as error:
        raise BadInput(f"{name} {error}.") from error
    except RecursionError as error:
        raise BadInput(f"{name} is nested too deeply to be read.") from error
    except Exception as error:  # each converter fails on a damaged file in ways of its own
        raise BadInput(f"{name} is damaged, or is not really a .{_suffix(name)} file.") from error
    return mask(text)


def _convert(name: str, original: bytes) -> str:
    if not is_supported(name):
        raise BadInput(
            f"is of a kind that knockon does not read; it reads md, rst, adoc, txt, {', '.join(_CONVERTERS)}"
        )
    if len(original) > MAX_DOCUMENT_BYTES:
        raise BadInput(f"is larger than the limit of {MAX_DOCUMENT_BYTES // 1_000_000} MB")
    with warnings.catch_warnings(action="ignore"):
        text = _CONVERTERS.get(_suffix(name), _text)(original) if original else ""
    if not re.search(r"\w", re.sub(r"<!--.{0,300}?-->", "", text[:100_000])):
        raise BadInput("holds no text")
    if len(text) > _MAX_CHARACTERS:
        raise BadInput(f"holds more text than the limit of {_MAX_CHARACTERS:,} characters")
    return text


def _suffix(name: str) -> str:
    return name.lower().rpartition(".")[2]


def _text(original: bytes) -> str:
    if is_binary(original):
        raise BadInput("holds binary data, not text")
    return decode(original).replace("\r", "\n")


def _office_file(original: bytes, most_markup: int = _MAX_MARKUP_BYTES) -> io.BytesIO:
    if original.startswith(_COMPOUND_FILE):
        raise BadInput("is encrypted, or in the format from before 2007; save it again without a password")
    members = zipfile.ZipFile(io.BytesIO(original)).infolist()
    size = sum(member.file_size for member in members)
    if size > _MAX_UNPACKED_BYTES:
        raise BadInput(f"unpacks to more than the limit of {_MAX_UNPACKED_BYTES // 1_000_000} MB")
    if is_bomb(size, len(original)):
        raise BadInput(BOMB)
    if sum(member.file_size for member in members if member.filename.endswith(".xml")) > most_markup:
        raise BadInput(f"holds more markup than the limit of {most_markup // 1_000_000} MB")
    return io.BytesIO(original)


def _html(original: bytes) -> str:
    from bs4 import BeautifulSoup
    from markitdown.converters import HtmlConverter

    if original.count(b"<") > _MAX_TAGS:
        raise BadInput(f"has more tags than the limit of {_MAX_TAGS:,}")
    page = BeautifulSoup(_text(original), "html.parser")
    for furniture in page.select(_FURNITURE):
        furniture.extract()
    for link in page.select("a"):
        link.unwrap()
    return HtmlConverter().convert_string(str(page), **_AS_WRITTEN).markdown


def _word(original: bytes) -> str:
    from markitdown import StreamInfo
    from markitdown.converters import DocxConverter

    styles = "p.Title => h1:fresh\np[style-name='Source Code'] => pre:separator('\\n')"
    markdown = DocxConverter().convert(_office_file(original), StreamInfo(), style_map=styles, **_AS_WRITTEN).markdown
    return re.sub(r"!\[[^\]]{0,2000}\]\(data:[^)]*\)", "", markdown)


def _slides(original: bytes) -> str:
    from markitdown import StreamInfo
    from markitdown.converters import PptxConverter

    markdown = PptxConverter().convert(_office_file(original), StreamInfo(), **_AS_WRITTEN).markdown
    return re.sub(r"<!-- Slide number: (\d+) -->", lambda slide: page_mark(f"slide {slide[1]}"), markdown)


_CONVERTERS: dict[str, Callable[[bytes], str]] = {
    "html": _html,
    "htm": _html,
    "pdf": pdf_markdown,
    "docx": _word,
    "pptx": _slides,
    "xlsx": lambda original: workbook_markdown(_office_file(original, _MAX_UNPACKED_BYTES)),
    "csv": lambda original: csv_markdown(_text(original)),
    "tsv": lambda original: csv_markdown(_text(original)),
}

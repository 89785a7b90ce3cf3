"""Documents, cut at their headings and then between blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from indexer.chunks.blocks import Block, markdown_blocks, plain_blocks
from indexer.chunks.topics import cohesion, split_by_topic
from indexer.chunks.window import WINDOW, size, split_long
from indexer.files import is_test
from kb.secrets import mask
from kb.terms import query_terms
from kb.types import RETIRED, Chunk, Origin, Source

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n.*?\n\1(?=\n)", re.S)
_DATE = re.compile(
    r"^\W*(?:date|created|updated|last[- _]?(?:modified|updated)|日期|更新时间)\W+(\d{4}-\d\d-\d\d)", re.I | re.M
)
_STATUSES = "|".join(
    [*RETIRED, "accepted", "approved", "final", "active", "draft", "proposed", "已接受", "已通过", "草案"]
)
_STATUS = re.compile(rf"(?im)^\W*(?:status|state|状态)\W+(?:已被.{{0,30}}?|已)?({_STATUSES})")
_SCRAP = WINDOW // 8
_ENOUGH = WINDOW // 2  # a chunk this full is not extended with the next block
_SAME_TOPIC = 0.1


def document_source(origin: Origin, path: str, version: str, text: str, known_since: str = "") -> Source:
    """With the date and status that the document states in its front matter or opening lines."""
    opening = text[:2000]
    filed_under = re.search(rf"(?i)(?:^|/)({_STATUSES})/", path)
    status = _STATUS.search(opening) or filed_under or re.search(r"(?im)^\W*(superseded|replaced)[- ]by\W+\w", opening)
    date = max(_DATE.findall(opening), default=known_since)
    return Source(
        origin, path, version, "doc", date=date, status=status[1].lower() if status else "", is_test=is_test(path)
    )


def page_mark(page: str) -> str:
    """How converted text says where a page, slide or sheet begins."""
    return f"\n<!-- page: {' '.join(page.replace('--', '-').split())} -->\n"


def chunk_document(name: str, text: str) -> list[Chunk]:
    """The chunks hold masked text."""
    text = mask(text)
    lines = text.split("\n")
    chunks: list[Chunk] = []
    headings: list[Block] = []
    openers: dict[int, int] = {}  # the first chunk under each heading, by the heading's line
    page = ""
    for block in _packed(_blocks(name, text), lines):
        body = "\n".join(lines[block.start : block.end]).rstrip()
        if block.kind == "heading":
            headings = [*(heading for heading in headings if heading.level < block.level), block]
            continue
        if block.kind == "page":
            page = block.title
            headings = headings if page.startswith("p.") else []  # a slide or a sheet stands alone
            continue
        split = split_by_topic if block.kind in ("paragraph", "list") else split_long
        for before, piece in [(0, body)] if size(body) <= WINDOW else split(body):
            start = block.start + before + 1
            opened = [openers[heading.start] for heading in headings if heading.start in openers]
            chunks.append(
                Chunk(
                    position=len(chunks),
                    parent=opened[-1] if opened else 0 if chunks else None,
                    start_line=start,
                    end_line=start + piece.count("\n"),
                    text=piece,
                    block=block.kind,
                    section=" > ".join(_plain(heading.title) for heading in headings),
                    defines=_header_row(body) if block.kind == "table" else "",
                    page=page,
                )
            )
            if headings:
                openers.setdefault(headings[-1].start, len(chunks) - 1)
    return chunks


def _plain(title: str) -> str:
    return re.sub(r"\[([^\]]*)\]\([^)]*\)|\*\*|`", r"\1", title[:300]).strip()[:120]


def _header_row(table: str) -> str:
    """Each piece of a long table keeps the names of its columns."""
    row = next((line for line in table.split("\n") if line.lstrip().startswith("|") and re.search(r"\w", line)), "")
    return " ".join(row.strip("| ").split())[:200]


def _blocks(name: str, text: str) -> Iterator[Block]:
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    suffix = name.lower().rpartition(".")[2]
    if suffix in ("rst", "adoc", "asciidoc", "txt") or "." not in name.rpartition("/")[2]:
        return plain_blocks(text, asciidoc=suffix in ("adoc", "asciidoc"))
    return markdown_blocks(text)


def _packed(blocks: Iterator[Block], lines: list[str]) -> list[Block]:
    """A short block joins the next if it leads into it or speaks of the same thing. One that fits is never cut."""
    packed: list[Block] = []
    held, filled = "", 0
    for block in blocks:
        text = "\n".join(lines[block.start : block.end])
        weight, last = size(text), packed[-1] if packed else None
        joinable = last and not {"heading", "page"} & {last.kind, block.kind} and filled + weight <= WINDOW
        if last and joinable and not "".join(lines[last.end : block.start]).strip() and _runs_on(held, filled, text):
            packed[-1] = replace(last, end=block.end, kind=block.kind if weight > filled else last.kind)
            held, filled = f"{held}\n{text}", filled + weight
        else:
            packed.append(block)
            held, filled = text, weight
    return packed


def _runs_on(held: str, filled: int, following: str) -> bool:
    if filled < _SCRAP or held.rstrip().endswith((":", "：")):
        return True
    return filled < _ENOUGH and cohesion(Counter(query_terms(held)), Counter(query_terms(following))) > _SAME_TOPIC

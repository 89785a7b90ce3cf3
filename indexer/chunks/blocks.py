"""A document's headings, paragraphs, lists, tables and code, whatever its markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_MARKDOWN_BLOCKS = {
    "paragraph_open": "paragraph",
    "blockquote_open": "paragraph",
    "html_block": "paragraph",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "table_open": "table",
    "fence": "code",
    "code_block": "code",
}
_RULE = re.compile(r"([=\-~^\"'`#*+_.:])\1{2,}\s*")
_ASCIIDOC_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ASCIIDOC_FENCE = {"----": "code", "....": "code", "```": "code", "|===": "table"}
_ITEM = re.compile(r"\s*([-*+•]|\d+[.)]|#\.|\.+) ")
_TABLE = re.compile(r"\s*(\+[-=+]+\+|=+( +=+)+|\.\. (list-|csv-)?table::.*)\s*$")


@dataclass(frozen=True)
class Block:
    kind: str  # heading, page, paragraph, list, table or code
    start: int  # lines, from 0
    end: int  # exclusive
    title: str = ""
    level: int = 0


def markdown_blocks(text: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    # A lone carriage return would count as a line end to the parser, but not to git or to us.
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text.replace("\r", " "))
    for at, token in enumerate(tokens):
        if token.level == 0 and token.map:
            start, end = token.map
            if token.type == "heading_open":
                yield Block("heading", start, end, tokens[at + 1].content, int(token.tag[1]))
            elif token.type == "html_block" and (page := re.fullmatch(r"<!-- page: (.*) -->\s*", token.content)):
                yield Block("page", start, end, page[1])
            elif token.type in _MARKDOWN_BLOCKS and not token.content.startswith("<!--"):
                yield Block(_MARKDOWN_BLOCKS[token.type], start, end)


def plain_blocks(text: str, asciidoc: bool) -> Iterator[Block]:
    """reStructuredText, AsciiDoc and plain text, which borrows its headings from either."""
    lines = [*text.split("\n"), "", ""]
    styles: list[
        tuple[str, bool]
    ] = []  # in reStructuredText, a heading's level is the order in which its style appears
    at, last = 0, len(lines) - 2
    while at < last:
        line, end = lines[at], at + 1
        overlined = bool(_RULE.fullmatch(line) and lines[at + 1].strip() and lines[at + 2].strip() == line.strip())
        if not line.strip():
            pass
        elif asciidoc and (fence := next((f for f in _ASCIIDOC_FENCE if line.startswith(f)), None)):
            end = next((n + 1 for n in range(at + 1, last) if lines[n].startswith(fence)), last)
            yield Block(_ASCIIDOC_FENCE[fence], at, end)
        elif (heading := _ASCIIDOC_HEADING.fullmatch(line)) and not _TABLE.match(line):
            yield Block("heading", at, end, heading[2].strip(), len(heading[1]))
        elif not asciidoc and (overlined or (_RULE.fullmatch(lines[at + 1]) and not line[0].isspace())):
            end = at + 2 + overlined
            style = (lines[end - 1][0], overlined)
            styles += [style] * (style not in styles)
            yield Block("heading", at, end, lines[end - 2].strip(), styles.index(style) + 1)
        else:
            end = _end_of_run(lines, at, last, asciidoc)
            if not _RULE.fullmatch(line) or end > at + 1:
                yield Block(_kind(line), at, end)
        at = end


def _end_of_run(lines: list[str], start: int, last: int, asciidoc: bool) -> int:
    """A run ends at a blank line, unless a list, a table or an indented body goes on after it."""
    kind, end = _kind(lines[start]), start + 1
    for at in range(start + 1, last):
        line = lines[at]
        if not line.strip():
            continue
        if asciidoc and line.startswith(tuple(_ASCIIDOC_FENCE)):
            break
        continues = kind != "paragraph" and (line[0].isspace() or (kind == "list" and _ITEM.match(line)))
        if at > end and not continues:
            break
        end = at + 1
    return end


def _kind(first_line: str) -> str:
    if _TABLE.match(first_line):
        return "table"
    if _ITEM.match(first_line) and not first_line.startswith(".. "):
        return "list"
    return "code" if first_line.startswith((".. code", ".. sourcecode", ">>>")) else "paragraph"

"""One parsed file: its definitions, locals and imports."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from tree_sitter import Node, Parser

from indexer.syntax.collector import collect
from indexer.syntax.embedded import blank_markup, detect_language, is_component
from indexer.syntax.language import Language
from indexer.syntax.symbols import Definition, Import
from kb.secrets import get_masked_lines
from kb.types import Citation

MAX_DEPTH = 600  # of a syntax tree. Finding a node's parent costs its depth, so a deeper file is read as plain text.
_DEPTH_SAMPLING = 100
_SCANS_BEFORE_INDEXING = 100  # of a whole file by `mentions`, which cost about as much as indexing its words
_WORD = re.compile(rb"[\w$]+")

ScopedImport = tuple[Import, Node | None]  # with the scope that it is local to


def parse(path: str, text: str) -> SourceFile | None:
    language = detect_language(path, text)
    if language is None:
        return None
    source = text.encode(errors="replace")
    source = language.prepare(blank_markup(source) if is_component(path) else source)
    root = Parser(language.grammar).parse(source).root_node
    cursor = root.walk()
    for descendant in range(0, root.descendant_count, _DEPTH_SAMPLING):
        cursor.goto_descendant(descendant)
        if cursor.depth > MAX_DEPTH:
            return None
    return SourceFile(path, text, language, source, root)


parse_cached = lru_cache(maxsize=600)(parse)


class SourceFile:
    def __init__(self, path: str, text: str, language: Language, source: bytes, root: Node) -> None:
        self.path, self.text, self.language, self.source, self.root = path, text, language, source, root
        self.definitions: list[Definition] = []  # in source order, locals included
        self.top: dict[str, list[Definition]] = defaultdict(list)
        self.locals: dict[str, list[Definition]] = defaultdict(list)
        self.imports: list[ScopedImport] = []
        self._scan_count = 0
        collect(self)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def outline(self) -> list[Definition]:
        """Every definition but the locals."""
        return [definition for definition in self.definitions if definition.scope is None]

    @cached_property
    def by_qualified_name(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for definition in self.outline:
            found[definition.qualified].append(definition)
        return dict(found)

    @cached_property
    def defined_at(self) -> dict[int, Definition]:
        """Definitions by the offset of their names."""
        return {definition.name_node.start_byte: definition for definition in self.definitions}

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether the module makes top-level names at run time, or as a component's compiler does."""
        if is_component(self.path):
            return True
        return bool(self.language.open_module and self.language.open_module.search(self.text))

    @cached_property
    def _blocks(self) -> list[Definition]:
        return [definition for definition in self.definitions if definition.kind != "variable"]

    @cached_property
    def _block_boundaries(self) -> tuple[list[int], list[list[Definition]]]:
        """Each offset at which a block starts or ends, and the blocks that enclose the bytes from there on."""
        starting: dict[int, list[int]] = defaultdict(list)
        for index, block in enumerate(self._blocks):
            starting[block.node.start_byte].append(index)
        offsets = sorted({0, *starting, *(block.node.end_byte for block in self._blocks)})
        indexes: list[int] = []
        enclosing = []
        for offset in offsets:
            indexes = [index for index in indexes + starting[offset] if offset < self._blocks[index].node.end_byte]
            enclosing.append([self._blocks[index] for index in sorted(indexes, reverse=True)])
        return offsets, enclosing

    def around_offset(self, offset: int) -> list[Definition]:
        """The functions and classes that enclose an offset, the innermost first."""
        offsets, enclosing = self._block_boundaries
        return list(enclosing[bisect_right(offsets, offset) - 1])

    def at_line(self, line: int) -> Definition | None:
        """The innermost function, class, member or top-level variable that a line belongs to."""
        return self._by_line.get(line)

    @cached_property
    def _by_line(self) -> dict[int, Definition]:
        return {
            line: definition
            for definition in self.outline
            if "field" not in definition.captures
            for line in range(definition.start_line, definition.end_line + 1)
        }

    def mentions(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """The smallest node at each place where the name is written as a whole word, comments and strings included."""
        word = name.encode(errors="replace")
        for start in self._find_word(word, within):
            if node := self.root.descendant_for_byte_range(start, start + len(word)):
                yield node

    def _find_word(self, word: bytes, within: Node | None) -> list[int]:
        if within is None and _WORD.fullmatch(word):
            self._scan_count += 1
            if self._scan_count > _SCANS_BEFORE_INDEXING:
                return self._offsets_by_word.get(word, [])
        pattern = re.compile(rb"%s(?<![\w$]%s)(?![\w$])" % (re.escape(word), re.escape(word)))
        return [match.start() for match in pattern.finditer(self.source, *(within or self.root).byte_range)]

    @cached_property
    def _offsets_by_word(self) -> dict[bytes, list[int]]:
        offsets = defaultdict(list)
        for match in _WORD.finditer(self.source):
            offsets[match[0]].append(match.start())
        return dict(offsets)

    def cite(self, line: int, end_line: int | None = None) -> Citation:
        return cite_text(self.path, self.text, line, end_line)

    def in_import(self, node: Node) -> bool:
        """Whether a node is part of a module or a name that an import spells out."""
        return node.start_byte in self._imports_by_offset

    def get_imports_at(self, node: Node) -> list[Import]:
        """Return the imports whose module or names cover the first byte of `node`, in source order."""
        return self._imports_by_offset.get(node.start_byte, [])

    def get_imports_as(self, alias: str) -> list[ScopedImport]:
        return self._imports_by_alias.get(alias, [])

    def get_imports_of(self, name: str) -> list[ScopedImport]:
        """Return the imports whose last name is `name`, under any alias."""
        return self._imports_by_name.get(name, [])

    @cached_property
    def _imports_by_offset(self) -> dict[int, list[Import]]:
        imports = defaultdict(list)
        for imported, _ in self.imports:
            nodes = filter(None, (imported.module_node, *imported.name_nodes))
            for offset in {offset for node in nodes for offset in range(*node.byte_range)}:
                imports[offset].append(imported)
        return dict(imports)

    @cached_property
    def _imports_by_alias(self) -> dict[str, list[ScopedImport]]:
        imports = defaultdict(list)
        for imported, scope in self.imports:
            imports[imported.alias].append((imported, scope))
        return dict(imports)

    @cached_property
    def _imports_by_name(self) -> dict[str, list[ScopedImport]]:
        imports = defaultdict(list)
        for imported, scope in self.imports:
            if imported.names:
                imports[imported.names[-1]].append((imported, scope))
        return dict(imports)


def cite_lines(path: str, lines: list[str], line: int, end_line: int | None = None) -> Citation:
    return cite_text(path, "\n".join(lines), line, end_line)


def cite_text(path: str, text: str, line: int, end_line: int | None = None) -> Citation:
    """One line without its indentation, or several as they stand, masked in the context of the whole `text`."""
    quote = "\n".join(get_masked_lines(text)[line - 1 : end_line or line])
    quote = quote if "\n" in quote else quote.strip()
    return Citation(kind="code", path=path, start_line=line, end_line=end_line or line, quote=quote)

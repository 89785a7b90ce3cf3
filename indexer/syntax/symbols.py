"""What a name can stand for."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from tree_sitter import Node

if TYPE_CHECKING:
    from indexer.syntax.source_file import SourceFile


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def contains(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def is_name(node: Node) -> bool:
    return node.child_count == 0 and "identifier" in node.type


def parts_of(node: Node | None) -> list[Node]:
    """A node's named children, less comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


@dataclass(eq=False)
class Definition:
    file: SourceFile
    kind: str  # function, class, variable, or extension: a block that adds members to a class declared elsewhere
    name: str
    node: Node
    name_node: Node
    captures: dict[str, list[Node]]  # what the language's query found: parameters, type, value, base...
    parent: Definition | None = None
    owner: str = ""  # the class that it is a member of
    scope: Node | None = None  # where a local is visible; None for members and top-level definitions
    members: dict[str, list[Definition]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"{self.file.path}:{self.qualified}"

    def part(self, capture: str) -> Node | None:
        return self.captures[capture][0] if capture in self.captures else None

    @property
    def declared_type(self) -> Node | None:
        return self.part("annotation") or self.part("type")

    @cached_property
    def qualified(self) -> str:
        prefix = self.parent.qualified if self.parent else self.owner
        return f"{prefix}.{self.name}" if prefix else self.name

    @cached_property
    def key(self) -> tuple[str, str]:
        """The same for one definition in any two commits, and for its overloads."""
        return self.file.language.home(self), self.qualified

    @property
    def line(self) -> int:
        return line_of(self.name_node)

    @cached_property
    def start_line(self) -> int:
        """The first line, counting the comments and decorators directly above."""
        lines, start = self.file.lines, line_of(self.node)
        if self.node.parent and self.node.parent.type == "decorated_definition":
            start = line_of(self.node.parent)
        while start > 1 and lines[start - 2].lstrip().startswith(self.file.language.preamble):
            start -= 1
        return start

    @property
    def end_line(self) -> int:
        row, column = self.node.end_point
        return max(row + (column > 0), self.line)

    @cached_property
    def header(self) -> str:
        """The decorators, attributes and modifiers before the name."""
        lines = self.file.lines
        above = [line for line in lines[self.start_line - 1 : self.line - 1] if not line.lstrip().startswith(_COMMENTS)]
        return "\n".join(
            [*above, lines[self.line - 1].encode()[: self.name_node.start_point[1]].decode(errors="ignore")]
        )

    @property
    def overloads(self) -> int:
        return len(self.file.by_qualified_name.get(self.qualified, [self]))

    @property
    def is_test(self) -> bool:
        return self.kind == "function" and self.file.language.is_test(self)

    @property
    def serves_tests(self) -> bool:
        """Whether it is a test or part of a test module within a source file, as Rust has them."""
        return self.is_test or "cfg(test)" in self.header or bool(self.parent and self.parent.serves_tests)

    @property
    def is_constructor(self) -> bool:
        return bool(self.owner) and self.name == self.file.language.constructor


_COMMENTS = ("//", "/*", "*", "# ")


@dataclass(frozen=True)
class Module:
    """A file, or a package of them."""

    location: str  # its path without a suffix, or its folder
    files: tuple[str, ...]


@dataclass(frozen=True)
class Import:
    """Binds `alias` to what `names` lead to, one after another, from `module`."""

    alias: str  # `*` for every name there; empty where nothing is bound
    module: str  # empty when the first name is one in scope
    module_node: Node | None
    names: tuple[str, ...] = ()
    name_nodes: tuple[Node, ...] = ()
    local: bool = True  # usable in this file
    exported: bool = True  # usable by files that import this one


class Gap(Enum):
    """Why a name led to no definition."""

    ABSENT = "every place where it could be was searched"
    OUTSIDE = "it may come from a library or the language itself"
    UNKNOWN = "the type of its receiver could not be worked out"


Symbol = Definition | Module
Found = tuple[Symbol, ...] | Gap


def definitions_in(found: Found) -> list[Definition]:
    return [] if isinstance(found, Gap) else [symbol for symbol in found if isinstance(symbol, Definition)]


def files_in(found: Found) -> list[str]:
    return [] if isinstance(found, Gap) else [path for s in found if isinstance(s, Module) for path in s.files]


def merge(results: list[Found]) -> Found:
    """All that any search found or, if none found anything, the least certain of their gaps."""
    symbols = tuple(dict.fromkeys(symbol for found in results if not isinstance(found, Gap) for symbol in found))
    return symbols or next((gap for gap in (Gap.UNKNOWN, Gap.OUTSIDE) if gap in results), Gap.ABSENT)


def child(node: Node, field: str) -> Node | None:
    """The child in a field or of a type or, for an empty name, the first."""
    found = node.child_by_field_name(field) if field else None
    return found or next((part for part in parts_of(node) if part.type == field or not field), None)

"""What a language has to say about itself. Parsing and name resolution are shared.

A language is a subclass and a query file. The query's captures are:

    @function @class @variable @extension    a definition, with @name or a @pattern of names
    @field                                   a variable of the enclosing class, wherever it is assigned
    @parameters @body @type @value @base     its parts; @items is a collection that a variable ranges over
    @entered                                 the context manager that gives a variable its value
    @owner                                   the class of a method that is written outside it
    @annotation                              a variable's type, where a function stored in it has its own @type
    @abstract                                a member that subclasses must supply
    @namespace                               a class that is only a scope for names, such as an inline module
    @instance                                a value of the class that it is in, such as an enum's constant
    @generic @parameter                      a local that is never a member
    @global                                  top-level wherever it is written
    @test                                    a test case, named by its title
    @scope                                   any other node whose locals stay inside it
    @import                                  a statement for `imports` to read
"""

import importlib
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib.resources import files
from typing import TYPE_CHECKING

import tree_sitter
from tree_sitter import Node

from indexer.files import is_test
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, contains, is_name, line_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile


Captures = dict[str, list[Node]]


def ancestors_of(folder: str) -> list[str]:
    """A folder and those above it, ending with the root."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


class Language:
    name: str
    family: str  # languages of one family can refer to each other
    suffixes: tuple[str, ...]
    grammar_from: str  # module:function
    queries: tuple[str, ...]

    # Node types, each with the fields that matter. An empty field name means the first named child.
    members: Mapping[str, tuple[str, str]] = {}  # receiver, name
    calls: Mapping[str, tuple[str, str]] = {}  # callee, arguments
    transparent: Mapping[str, str] = {}  # has the type of this child: parentheses, pointers, casts
    unwrapping: Mapping[str, str] = {}  # has the type of what this child holds: indexing, `?`
    containers: Mapping[str, tuple[str | None, str]] = {}  # a generic or array type: itself, what it holds
    literals: frozenset[str] = frozenset()  # values and types that the language itself supplies

    selves: frozenset[str] = frozenset({"this"})
    wrappers: frozenset[str] = frozenset()  # generic types that have the members of what they hold
    unwrappers: frozenset[str] = frozenset()  # library methods that give what a container holds
    copiers: frozenset[str] = frozenset()  # library methods that give the type they were called on
    builtins: frozenset[str] = frozenset()  # names that need no definition
    plain_bases: frozenset[str] = frozenset()  # library classes that give a subclass no members to speak of
    constructor = "constructor"
    type_test = ""  # a pattern for testing the type of NAME, with the type in its group
    preamble: tuple[str, ...] = ("//", "/*", "*", "@", "#[")  # how a line that belongs to the next definition starts

    compiled = True  # a compiler rejects a call that does not fit
    nominal = True  # a value has only the members of its declared type
    block_scoped = True  # a local exists from its declaration on, not throughout its function
    implicit_this = False  # a member can be named without a receiver
    detached_members = False  # a method can be written outside its class
    embeds = False  # a base is also a field, by its own name
    methods_apart = False  # a field and a method can share a name
    open_module: re.Pattern[str] | None = None  # source by which a file makes names that no query can see
    open_class: re.Pattern[str] | None = None  # and by which a class does

    @cached_property
    def grammar(self) -> tree_sitter.Language:
        module, _, function = self.grammar_from.partition(":")
        return tree_sitter.Language(getattr(importlib.import_module(module), function)())

    @cached_property
    def query(self) -> tree_sitter.Query:
        folder = files("indexer.syntax.languages")
        return tree_sitter.Query(self.grammar, "\n".join((folder / f"{name}.scm").read_text() for name in self.queries))

    def prepare(self, source: bytes) -> bytes:
        """The source as the grammar reads it best. Every byte keeps its offset."""
        return source.replace(b"\0", b" ")  # tree-sitter's lexers take a NUL for the end of a token

    def refine(self, captures: Captures) -> Captures:
        """Add to a match what a query cannot express."""
        return captures

    def binds(self, name: Node) -> bool:
        """Whether a name in a pattern makes a variable, as opposed to naming a constant."""
        return True

    def spelling(self, name: Node) -> str:
        """The name of a definition, from the node that the query captured."""
        return text_of(name)

    def imports(self, statement: Node) -> Iterable[Import]:
        raise NotImplementedError

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        """The module that an import names."""
        raise NotImplementedError

    def module_name(self, path: str) -> str:
        """The word by which other files import this one."""
        return path.rpartition("/")[2].partition(".")[0]

    def submodule(self, snapshot: Snapshot, module: Module, name: str) -> Found:
        return Gap.ABSENT

    def ambient(self, resolver: Resolver, file: SourceFile, name: str) -> Found:
        """What a name means when the file neither defines nor imports it."""
        return Gap.ABSENT

    def member_files(self, resolver: Resolver, owner: Definition, name: str) -> list[str]:
        """Where a detached member of this name could be written."""
        return resolver.paths_mentioning(f"{owner.name} {name}", self)

    def extensions(self, resolver: Resolver, owner: Definition) -> list[Definition]:
        """The blocks elsewhere that give a class more bases."""
        return []

    def home(self, definition: Definition) -> str:
        """Where a definition's name must be unique."""
        return definition.file.path

    def is_exported(self, definition: Definition) -> bool:
        """Whether an import can reach a top-level definition."""
        return True

    def is_public(self, definition: Definition) -> bool:
        """Whether code in other repositories is meant to use it."""
        return False

    def is_private(self, definition: Definition) -> bool:
        """Whether the compiler keeps other files from it."""
        return False

    def shares_privates(self, resolver: Resolver, private: Definition, user: SourceFile) -> bool:
        """Whether a file may be able to reach a private definition."""
        return user.path == private.file.path

    def makes_members(self, owner: Definition) -> bool:
        """Whether a class gains members that no query can see."""
        return bool(self.open_class and self.open_class.search(owner.header + text_of(owner.node)))

    def has_field_constructor(self, owner: Definition) -> bool:
        """Whether a class is built from its fields, with no constructor written out."""
        return "parameters" in owner.captures and self.constructor not in owner.members

    def is_test(self, definition: Definition) -> bool:
        return is_test(definition.file.path) and definition.name.lower().startswith("test") and not definition.scope

    def tolerates_absence(self, file: SourceFile, node: Node) -> bool:
        """Whether this reference is fine even when nothing defines the name."""
        return False

    def may_be_hidden(self, resolver: Resolver, user: SourceFile, definition: Definition) -> bool:
        """Whether a definition that seems gone may live on where the parser cannot see, as in code that it misread."""
        declaration = re.compile(rf"^\s*(\w+ )*{re.escape(definition.name)}\b")
        return any(
            declaration.match(file.lines[line_of(node) - 1]) and _is_misread(node)
            for file in (resolver.file(definition.file.path), user)
            if file and file.root.has_error
            for node in file.mentions(definition.name)
            if is_name(node) and node.start_byte not in file.defined_at
        )

    def narrowed(self, node: Node) -> Node | None:
        """The type that a test around it has shown a variable to have."""
        outer = node.parent if self.type_test else None
        while outer and "function" not in outer.type:
            condition = (
                outer.child_by_field_name("condition") if outer.type in ("if_statement", "elif_clause") else None
            )
            if condition and contains(outer.child_by_field_name("consequence"), node):
                source = text_of(condition)
                found = re.search(self.type_test.replace("NAME", re.escape(text_of(node))), source)
                if found and not re.search(r"\bnot\b|\bor\b|\|\||!\(", source):
                    start, end = (condition.start_byte + len(source[:at].encode()) for at in found.span(1))
                    return condition.descendant_for_byte_range(start, end)
            outer = outer.parent
        return None

    def is_unlinked(self, resolver: Resolver, found: list[Definition]) -> bool:
        """Whether these are declarations of a function that no file gives a body."""
        return False

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        raise NotImplementedError

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        """The meaning of a name or expression that the tables above cannot describe."""
        return None


def _is_misread(node: Node) -> bool:
    """Whether a name is in or beside something that the grammar could not place."""
    outer = node.parent
    while outer and outer.parent and not outer.is_error and line_of(outer) == line_of(node):
        if outer.has_error:
            return True
        outer = outer.parent
    before = node.prev_sibling
    return bool(outer and outer.is_error) or text_of(before) in ("type", "class", "interface", "function", "const")

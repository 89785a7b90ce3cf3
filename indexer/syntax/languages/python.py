"""Python."""

import builtins
import posixpath
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Language, ancestors_of
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, merge, parts_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

_FORMS = (".py", ".pyi", "/__init__.py", "/__init__.pyi", ".pyx")
_EXPECTED = re.compile(r"ImportError|ModuleNotFoundError|AttributeError|NameError")
_GUARDS = ("if_statement", "conditional_expression", "boolean_operator", "with_statement")
# A line with triple quotes may end a string, so it is no part of a run.
_COMMENT_RUN = re.compile(rb"(?m)(?:^[ \t]*#(?!.*(?:\"{3}|'{3})).*\n\n*){100,}+")
_LAZY_IMPORT = re.compile(rb"(?m)^([ \t]*)lazy([ \t]+)(import|from)\b")


class Python(Language):
    name = family = "python"
    suffixes = (".py", ".pyi", ".pyw")
    grammar_from = "tree_sitter_python:language"
    queries = ("python",)

    members = {"attribute": ("object", "attribute")}
    calls = {"call": ("function", "arguments")}
    transparent = {"parenthesized_expression": "", "await": "", "type": ""}
    containers = {"generic_type": ("", "type_parameter"), "subscript": ("value", "subscript")}
    literals = frozenset({"string", "integer", "float", "list", "dictionary", "set", "tuple", "true", "false"})
    selves = frozenset({"self", "cls", "Self"})
    wrappers = frozenset({"Optional", "Final", "ClassVar", "Annotated", "Type", "type"})
    builtins = frozenset(dir(builtins))
    plain_bases = frozenset({"object", "ABC", "Generic", "Protocol", "NamedTuple", "Enum", "IntEnum", "StrEnum"})
    constructor = "__init__"
    type_test = r"\bisinstance\(NAME, ([\w.]+)\)"
    preamble = ("#",)
    compiled = nominal = block_scoped = False
    open_module = re.compile(r"(?m)^def __getattr__\(|globals\(\)(\.update|\[.*\] =)|sys\.modules\[__name__\]")
    open_class = re.compile(r"def __getattr(ibute)?__\(|\bsetattr\((self|cls)\b|self\.__dict__\.update")

    def prepare(self, source: bytes) -> bytes:
        """Blank each long run of comment lines, which takes the grammar's scanner quadratic time, and the
        keyword `lazy`, which the grammar lacks."""
        source = _LAZY_IMPORT.sub(rb"\1\3\2    ", super().prepare(source))
        return _COMMENT_RUN.sub(lambda run: re.sub(rb"[^\n]", b" ", run[0]), source)

    def imports(self, statement: Node) -> Iterator[Import]:
        source = statement.child_by_field_name("module_name")
        if source and any(child.type == "wildcard_import" for child in statement.children):
            yield Import("*", text_of(source), source)
        for item in statement.children_by_field_name("name"):
            name, alias = item.child_by_field_name("name") or item, text_of(item.child_by_field_name("alias"))
            dotted = text_of(name)
            if source:
                yield Import(alias or dotted, text_of(source), source, (dotted,), (name,))
            elif alias or "." not in dotted:
                yield Import(alias or dotted, dotted, name)
            else:
                yield Import("", dotted, name)
                yield Import(dotted.partition(".")[0], dotted.partition(".")[0], None)

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        folder, dotted = posixpath.dirname(importer), module.lstrip(".")
        if dots := len(module) - len(dotted):
            return _module_at(snapshot, posixpath.join(folder, *[".."] * (dots - 1), *dotted.split(".")))
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names:
            return Gap.OUTSIDE
        for root in _roots(snapshot, folder, top):
            return _module_at(snapshot, posixpath.join(root, *dotted.split(".")))
        return Gap.OUTSIDE

    def module_name(self, path: str) -> str:
        return super().module_name(re.sub(r"/__init__\.pyi?$", "", path))

    def submodule(self, snapshot: Snapshot, module: Module, name: str) -> Found:
        return _module_at(snapshot, f"{module.location}/{name}")

    def is_public(self, definition: Definition) -> bool:
        return not re.search(r"(^|[./])_(?!_init__)", f"{definition.file.path}/{definition.qualified}")

    def makes_members(self, owner: Definition) -> bool:
        """Unpickling only restores the attributes that were set elsewhere."""
        source = text_of(owner.node)
        for restorer in owner.members.get("__setstate__", ()):
            source = source.replace(text_of(restorer.node), "")
        return self.open_class.search(source) is not None

    def has_field_constructor(self, owner: Definition) -> bool:
        bases = " ".join(map(text_of, owner.captures.get("base", ())))
        generated = "NamedTuple" in bases or ("dataclass" in owner.header and "init=False" not in owner.header)
        return generated and "__init__" not in owner.members

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        return ["pytest", f"{test.file.path}::{test.qualified.replace('.', '::')}"]

    def tolerates_absence(self, file: SourceFile, node: Node) -> bool:
        """An assignment makes the attribute, and `try` or `hasattr` expects it to be missing."""
        inner, outer = node, node.parent
        if (
            outer
            and outer.parent
            and outer.parent.type == "assignment"
            and outer.parent.child_by_field_name("left") == outer
        ):
            return outer.child_by_field_name("attribute") == node
        while outer and outer.type != "function_definition":
            if outer.type == "try_statement" and inner.type == "block":
                if any(
                    _EXPECTED.search(text_of(c).partition(":")[0]) for c in outer.children if c.type == "except_clause"
                ):
                    return True
            elif outer.type in _GUARDS and re.search(
                rf"(hasattr\(.*['\"]{re.escape(text_of(node))}['\"]|raises\(({_EXPECTED.pattern}))",
                file.source[outer.start_byte : node.start_byte].decode(errors="replace"),
                re.I,
            ):
                return True
            inner, outer = outer, outer.parent
        return False

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        parent = node.parent
        if parent and parent.type == "keyword_argument" and parent.child_by_field_name("name") == node:
            return Gap.OUTSIDE
        if node.type == "call" and text_of(node.child_by_field_name("function")) == "super":
            return resolver.superclasses_at(file, node)
        if node.type == "string" and parent and parent.type == "type":  # a forward reference
            name = text_of(node).strip("\"'").removesuffix(" | None")
            return resolver.lookup(file, name, node) if name.isidentifier() else Gap.UNKNOWN
        if node.type in ("binary_operator", "union_type") and parent and parent.type == "type":
            return merge([resolver.type_of(file, side) for side in parts_of(node) if text_of(side) != "None"])
        return None


def _module_at(snapshot: Snapshot, path: str) -> Found:
    location = posixpath.normpath(path)
    found = tuple(file for form in _FORMS if (file := posixpath.normpath(location + form)) in snapshot.files)
    return (Module(location, found),) if found or location in snapshot.all_folders else Gap.ABSENT


def _roots(snapshot: Snapshot, folder: str, top: str) -> Iterator[str]:
    """The folders that could be on `sys.path` and hold the top-level module, the likeliest first."""

    def is_root(candidate: str) -> bool:
        return not candidate or f"{candidate}/__init__.py" not in snapshot.files

    nearby = [root for root in [*ancestors_of(folder), "src", "lib"] if is_root(root)]
    for root in nearby:
        if any(posixpath.join(root, top + form) in snapshot.files for form in _FORMS):
            yield root
    packages = [path for path in snapshot.folders_by_name.get(top, []) if f"{path}/__init__.py" in snapshot.files]
    elsewhere = [root for root in map(posixpath.dirname, packages) if is_root(root)]
    if len(elsewhere) == 1:
        yield elsewhere[0]
    for root in nearby:  # a namespace package
        inside = posixpath.join(root, top, "")
        if inside[:-1] in snapshot.all_folders and any(
            f.startswith(inside) and f.endswith(".py") for f in snapshot.files
        ):
            yield root

"""Go."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Language
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, definitions_in, parts_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

_BUILTINS = """any append bool byte cap clear close comparable complex copy delete error float32 float64 imag int int32
int64 len make max min new panic print println real recover rune string uint uint32 uint64"""


class Go(Language):
    name = family = "go"
    suffixes = (".go",)
    grammar_from = "tree_sitter_go:language"
    queries = ("go",)

    members = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
    calls = {"call_expression": ("function", "arguments")}
    transparent = {
        **dict.fromkeys(["parenthesized_expression", "parenthesized_type", "pointer_type", "expression_list"], ""),
        **dict.fromkeys(
            ["composite_literal", "type_assertion_expression", "generic_type", "parameter_declaration"], "type"
        ),
        **dict.fromkeys(["unary_expression", "slice_expression"], "operand"),
        "parameter_list": "",  # of several results, the first
    }
    unwrapping = {"index_expression": "operand"}
    containers = {"slice_type": (None, "element"), "array_type": (None, "element"), "map_type": (None, "value")}
    literals = frozenset({"interpreted_string_literal", "raw_string_literal", "int_literal"})
    selves = frozenset()
    builtins = frozenset(_BUILTINS.split())
    detached_members = embeds = True

    def imports(self, statement: Node) -> Iterator[Import]:
        source, alias = statement.child_by_field_name("path"), text_of(statement.child_by_field_name("name"))
        module = text_of(source).strip('"`')
        usual = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")
        yield Import({".": "*", "_": ""}.get(alias, alias or usual), module, source, exported=False)

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        roots = {}
        for manifest in snapshot.files_by_name.get("go.mod", []):
            declared = re.search(r"^module\s+\"?([^\s\"]+)", snapshot.text(manifest) or "", re.M)
            if declared and f"{module}/".startswith(f"{declared[1]}/"):
                roots[declared[1]] = posixpath.dirname(manifest)
        if not roots:
            return Gap.OUTSIDE
        longest = max(roots, key=len)
        return _package_at(snapshot, (roots[longest] + module.removeprefix(longest)).strip("/"))

    def module_name(self, path: str) -> str:
        return posixpath.basename(posixpath.dirname(path)) or super().module_name(path)

    def ambient(self, resolver: Resolver, file: SourceFile, name: str) -> Found:
        return resolver.member(_package_at(resolver.snapshot, posixpath.dirname(file.path)), name, self)

    def member_files(self, resolver: Resolver, owner: Definition, name: str) -> list[str]:
        folder = posixpath.dirname(owner.file.path)
        return [path for path in super().member_files(resolver, owner, name) if posixpath.dirname(path) == folder]

    def home(self, definition: Definition) -> str:
        return posixpath.dirname(definition.file.path)

    def is_public(self, definition: Definition) -> bool:
        hidden = "internal/" in definition.file.path or re.search(r"^package main\b", definition.file.text, re.M)
        return not hidden and all(part[:1].isupper() for part in definition.qualified.split("."))

    def is_test(self, definition: Definition) -> bool:
        return (
            definition.file.path.endswith("_test.go")
            and definition.qualified.startswith(("Test", "Fuzz", "Example"))
            and not definition.owner
        )

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        return ["go", "test", f"./{posixpath.dirname(test.file.path)}", "-run", f"^{test.name}$"]

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        parent = node.parent
        if node.type == "call_expression" and text_of(node.child_by_field_name("function")) == "new":
            return resolver.type_of(file, next(iter(parts_of(node.child_by_field_name("arguments"))), None))
        if parent and parent.type == "package_clause":
            return Gap.OUTSIDE
        pair = parent and parent.type == "literal_element" and parent.parent
        if node.type == "identifier" and pair and pair.type == "keyed_element" and parts_of(pair)[0] == parent:
            built = _literal_type(resolver, file, pair)
            is_map = any("items" in found.captures for found in definitions_in(built)) or (
                built is Gap.OUTSIDE and not text_of(node)[:1].isupper()
            )
            return None if is_map else resolver.member(built, text_of(node), self)
        return None


def _literal_type(resolver: Resolver, file: SourceFile, element: Node) -> Found:
    """The type of the braces that an element is in. Nested braces take theirs from the slice or map around them."""
    layers, node = -1, element.parent
    while node and node.type != "composite_literal":
        layers += node.type == "literal_value"
        node = node.parent
    return resolver.type_of(file, node, layers)


def _package_at(snapshot: Snapshot, folder: str) -> Found:
    files = tuple(path for path in snapshot.folders.get(folder, []) if path.endswith(".go"))
    return (Module(folder, files),) if files else Gap.ABSENT

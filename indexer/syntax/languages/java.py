"""Java."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Language
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, parts_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)\s*;", re.M)
_FROM_OBJECT = "clone equals finalize getClass hashCode toString"


class Java(Language):
    name = family = "java"
    suffixes = (".java",)
    grammar_from = "tree_sitter_java:language"
    queries = ("java",)

    members = {
        "field_access": ("object", "field"),
        "method_invocation": ("object", "name"),
        "method_reference": ("", ""),
        "scoped_type_identifier": ("", ""),
        "scoped_identifier": ("scope", "name"),
    }
    calls = {
        "method_invocation": ("name", "arguments"),
        "object_creation_expression": ("type", "arguments"),
        "explicit_constructor_invocation": ("constructor", "arguments"),
    }
    transparent = {"parenthesized_expression": "", "cast_expression": "type", "ternary_expression": "consequence"}
    unwrapping = {"array_access": "array"}
    containers = {"generic_type": ("", "type_arguments"), "array_type": (None, "element")}
    literals = frozenset({"string_literal", "integral_type", "boolean_type", "void_type", "class_literal"})
    unwrappers = frozenset({"get", "next", "getFirst", "getLast", "peek", "pop", "poll", "orElseThrow"})
    copiers = frozenset({"iterator", "stream"})
    builtins = frozenset(f"{_FROM_OBJECT} Object String Record Error Exception Process Thread Module Number".split())
    plain_bases = frozenset({"Object", "Cloneable", "Serializable"})
    implicit_this = methods_apart = True
    open_class = re.compile(r"@(Data|Value|Getter|Setter|Builder|\w+Constructor)\b")  # Lombok

    def spelling(self, name: Node) -> str:
        return "(anonymous)" if name.type == "{" else text_of(name)

    def imports(self, statement: Node) -> Iterator[Import]:
        steps: list[Node] = []
        node = parts_of(statement)[0]
        while node.type == "scoped_identifier":
            node, name = parts_of(node)[0], parts_of(node)[-1]
            steps.insert(0, name)
        steps.insert(0, node)
        first_class = next((at for at, step in enumerate(steps) if text_of(step)[:1].isupper()), len(steps))
        package, names = ".".join(map(text_of, steps[:first_class])), tuple(steps[first_class:])
        alias = "*" if parts_of(statement)[-1].type == "asterisk" else text_of(steps[-1])
        if package:
            yield Import(alias, package, steps[first_class - 1], tuple(map(text_of, names)), names, exported=False)

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        """A package spans every source root: main, test, and each module's."""
        path = module.replace(".", "/")
        folders = [
            f for f in snapshot.folders_by_name.get(posixpath.basename(path), []) if f"/{f}".endswith(f"/{path}")
        ]
        files = tuple(file for folder in folders for file in snapshot.folders.get(folder, []) if file.endswith(".java"))
        return (Module(path, files),) if files else Gap.OUTSIDE

    def ambient(self, resolver: Resolver, file: SourceFile, name: str) -> Found:
        beside = resolver.snapshot.folders.get(posixpath.dirname(file.path), [])
        package = resolver.locate(file, _package(file)) if _package(file) else Gap.OUTSIDE
        if isinstance(package, Gap):
            package = (Module("", tuple(path for path in beside if path.endswith(".java"))),)
        return resolver.member(package, name, self) if name[:1].isupper() else Gap.ABSENT

    def home(self, definition: Definition) -> str:
        return _package(definition.file)

    def is_public(self, definition: Definition) -> bool:
        return "public" in definition.header and "/internal/" not in definition.file.path

    def is_private(self, definition: Definition) -> bool:
        return re.search(r"\bprivate\s[^\n;{}]*$", definition.header) is not None

    def is_test(self, definition: Definition) -> bool:
        return re.search(r"@\w*Test\b", definition.header) is not None or super().is_test(definition)

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        owner = test.qualified.rpartition(".")[0].replace(".", "$")
        if "pom.xml" in snapshot.files_by_name:
            return ["mvn", "test", f"-Dtest={owner}#{test.name}"]
        return ["./gradlew", "test", "--tests", f"*{owner}.{test.name}"]

    def tolerates_absence(self, file: SourceFile, node: Node) -> bool:
        return (
            text_of(node) in f"{_FROM_OBJECT} name ordinal values valueOf".split()
            and node.parent is not None
            and node.parent.type != "field_access"
            and node.next_sibling is not None
            and node.next_sibling.type == "argument_list"
        )

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        parent = node.parent
        if parent and parent.type in ("element_value_pair", "package_declaration") and parts_of(parent)[0] == node:
            return Gap.OUTSIDE
        if parent and parent.type == "switch_label" and node.type == "identifier":  # a constant of the switch's enum
            switch = parent.parent and parent.parent.parent and parent.parent.parent.parent
            subject = resolver.type_of(file, switch and switch.child_by_field_name("condition"))
            return None if subject is Gap.OUTSIDE else resolver.member(subject, text_of(node), self)
        if node.type in ("field_access", "scoped_type_identifier") and re.fullmatch(
            r"[a-z]+(\.[a-z]\w*)+", text_of(node)
        ):
            package = resolver.locate(file, text_of(node))
            return None if isinstance(package, Gap) else package
        return None


def _package(file: SourceFile) -> str:
    found = _PACKAGE.search(file.text)
    return found[1] if found else ""

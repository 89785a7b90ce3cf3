"""C and C++. The preprocessor is not run: every branch of an `#if` counts, and what a macro may hide is not judged."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Captures, Language
from indexer.syntax.symbols import (
    Definition,
    Found,
    Gap,
    Import,
    Module,
    contains,
    definitions_in,
    files_in,
    is_name,
    parts_of,
    text_of,
)

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*([<"])([^">\n]+)', re.M)
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
# Macros that stand where a keyword would, as in `API int f(void);`, throw the grammar off.
_ANNOTATION = re.compile(
    rb"^(?:[A-Z][A-Z\d]*_)*(?:EXTERN|API|EXPORT|INLINE|PUBLIC)(?=\s+\w)|\b(?:WINAPI|CALLBACK|NTAPI|WSAAPI|__cdecl"
    rb"|__stdcall)(?= +[\w*])",
    re.M,
)
_LISTED_MACRO = re.compile(rb"^[ \t]*([A-Z][A-Z\d_]*) *\([^()\n]*\)(?=\n[ \t]*[A-Z][A-Z\d_]* *\([^()\n]*\)\n)", re.M)
_MAX_LISTED_MACROS = 300
_CONDITIONAL = re.compile(r"\s*#\s*(if|ifdef|ifndef|elif|undef)\b")


def _break_macro_chains(source: bytes) -> bytes:
    """Each `MACRO(arguments)` line without a semicolon nests one level deeper than the last. In a long list, all but
    the first call of each macro become the statement `arguments;`, so that every name is still a reference."""
    calls = list(_LISTED_MACRO.finditer(source))
    if len(calls) <= _MAX_LISTED_MACROS:
        return source
    result = bytearray(source)
    seen_macros = set()
    for call in calls:
        if call[1] in seen_macros:
            arguments_start = source.index(b"(", call.start()) + 1
            result[call.start() : arguments_start] = b" " * (arguments_start - call.start())
            result[call.end() - 1] = ord(";")
        seen_macros.add(call[1])
    return bytes(result)


class Cpp(Language):
    name, family = "c++", "c"
    suffixes: tuple[str, ...] = (".cc", ".cpp", ".cxx", *_HEADERS)
    grammar_from = "tree_sitter_cpp:language"
    queries: tuple[str, ...] = ("c", "cpp")

    members = {"field_expression": ("argument", "field"), "qualified_identifier": ("scope", "name")}
    calls = {"call_expression": ("function", "arguments"), "new_expression": ("type", "arguments")}
    transparent = {
        **dict.fromkeys(["cast_expression", "type_descriptor", "compound_literal_expression"], "type"),
        **dict.fromkeys(["pointer_expression", "subscript_expression"], "argument"),
        "parenthesized_expression": "",
    }
    containers = {"template_type": ("name", "arguments")}
    literals = frozenset({"primitive_type", "sized_type_specifier", "string_literal", "number_literal"})
    wrappers = frozenset({"unique_ptr", "shared_ptr"})
    implicit_this = detached_members = True

    def prepare(self, source: bytes) -> bytes:
        source = _break_macro_chains(super().prepare(source))
        return _ANNOTATION.sub(lambda found: b" " * len(found[0]), source)

    def refine(self, captures: Captures) -> Captures:
        """Dig the name out of a declarator, and tell a prototype from a variable."""
        node = next(iter(captures.get("declarator", ())), None)
        if node is None:
            return captures
        found = dict(captures)
        while node and node.named_child_count and node.type not in ("operator_name", "destructor_name"):
            inner = node.child_by_field_name("declarator") or node.child_by_field_name("name") or parts_of(node)[-1]
            parameters = node.child_by_field_name("parameters")
            if (
                node.type == "function_declarator"
                and parameters
                and inner.type != "parenthesized_declarator"
                and "class" not in found
            ):
                found |= {"parameters": [parameters], "function": found.get("function") or found["variable"]}
            elif node.type == "qualified_identifier" and (scope := node.child_by_field_name("scope")):
                found["owner"] = [scope.child_by_field_name("name") or scope]
            elif node.type == "init_declarator":
                found["value"] = parts_of(node)[-1:]
            node = inner
        return found | {"name": [node] if node and not node.is_missing else []}

    def imports(self, statement: Node) -> Iterator[Import]:
        return iter(())

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        """Beside the includer or, since the include path is not known, wherever a path ends the same way."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))
        anywhere = [
            p for p in snapshot.files_by_name.get(posixpath.basename(module), []) if f"/{p}".endswith(f"/{module}")
        ]
        files = (beside,) if beside in snapshot.files else tuple(anywhere)
        return (Module(module, files),) if files else Gap.OUTSIDE

    def ambient(self, resolver: Resolver, file: SourceFile, name: str) -> Found:
        paths = resolver.paths_mentioning(name, self)
        visible = self._included(resolver.snapshot, file.path, file.text)
        searches = [[path for path in paths if path in visible]]
        if file.path.endswith(_HEADERS):  # a header may count on what its includer included first
            searches.append([path for path in paths if path.endswith(_HEADERS)])
        for candidates in searches:
            if found := tuple(d for other in resolver.files_with(name, candidates) for d in other.top.get(name, ())):
                return found
        return Gap.ABSENT

    @lru_cache(maxsize=256)  # noqa: B019  (there is one instance, and it lives as long as the process)
    def _included(self, snapshot: Snapshot, path: str, text: str) -> frozenset[str]:
        found: dict[str, None] = {}
        pending = [(path, text)]
        for includer, source in pending:
            for header in _includes(source):
                located = files_in(self.locate(snapshot, includer, header))
                pending += [(new, snapshot.text(new) or "") for new in located if new not in found]
                found |= dict.fromkeys(located)
        return frozenset(found)

    def member_files(self, resolver: Resolver, owner: Definition, name: str) -> list[str]:
        written = re.compile(rf"\b{owner.name}(<.*>)?::")
        paths = [path for path in super().member_files(resolver, owner, name) if not path.endswith(".c")]
        return [path for path in paths if written.search(resolver.snapshot.text(path) or "")]

    def is_unlinked(self, resolver: Resolver, found: list[Definition]) -> bool:
        if not found or any(
            d.kind != "function" or "body" in d.captures or "global" in d.captures or d.owner for d in found
        ):
            return False
        name = found[0].name
        return not any(
            (
                (written := file.defined_at.get(node.start_byte))
                and ("body" in written.captures or "global" in written.captures)
            )
            or (not written and not node.is_extra and _is_garbled_declaration(file, node))
            for file in resolver.files_with(name, resolver.paths_mentioning(name, self))
            for node in file.mentions(name)
        )

    def home(self, definition: Definition) -> str:
        is_private = not definition.file.path.endswith(_HEADERS) and (
            "global" in definition.captures or definition.kind == "class" or "static" in definition.header
        )
        return definition.file.path if is_private else ""

    def is_public(self, definition: Definition) -> bool:
        return f"/{definition.file.path}".find("/include/") >= 0

    def is_test(self, definition: Definition) -> bool:
        return definition.name.startswith("TEST") or (super().is_test(definition) and "body" in definition.captures)

    def spelling(self, name: Node) -> str:
        """`TEST(Suite, Case) { ... }` is named by its arguments."""
        arguments = name.next_sibling
        if text_of(name).startswith("TEST") and arguments and arguments.type == "parameter_list":
            return text_of(name) + "".join(text_of(arguments).split())
        return text_of(name)

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        return ["ctest", "-R", (test.name.partition("(")[2].rstrip(")") or test.name).replace(",", ".")]

    def tolerates_absence(self, file: SourceFile, node: Node) -> bool:
        name, outer = text_of(node), node.parent
        while outer and not (outer.type.startswith("preproc_if") and name in text_of(parts_of(outer)[0])):
            outer = outer.parent
        return outer is not None or _CONDITIONAL.match(file.lines[node.start_point[0]]) is not None

    def may_be_hidden(self, resolver: Resolver, user: SourceFile, definition: Definition) -> bool:
        name, old = definition.name, definition.file
        if re.search(rf"#\s*if(ndef\s+|.*!\s*defined\W+){name}\b", old.text):  # a stand-in for the system's own
            return True
        if re.search(rf"^[ \t]*(?!return|else)\w[\w *]*\(\*{name}\)\s*\(", user.text, re.M):  # read as a call
            return True
        visible = self._included(resolver.snapshot, user.path, user.text) | {user.path}
        for file in resolver.files_with(name, [p for p in resolver.paths_mentioning(name, self) if p in visible]):
            for node in file.mentions(name):
                in_macro = (
                    node.type == "preproc_arg"
                    and definition.owner
                    and re.search(rf"[\w*] +\**{name}\b.*;", text_of(node))
                )
                if in_macro or (not node.is_extra and _is_garbled_declaration(file, node)):
                    return True
        return False

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        parent = node.parent
        if node.type in ("struct_specifier", "union_specifier", "class_specifier"):
            name = node.child_by_field_name("name")
            return resolver.type_of(file, name) if name else Gap.ABSENT  # its fields went to the typedef
        if (
            is_name(node)
            and parent
            and parent.type == "qualified_identifier"
            and parent.child_by_field_name("name") == node
        ):
            holder = resolver.type_of(file, parent.child_by_field_name("scope"))
            if not definitions_in(holder):  # a namespace, and those are not told apart
                return (
                    Gap.OUTSIDE
                    if text_of(parent).startswith("std::")
                    else resolver.lookup(file, text_of(node), file.root)
                )
        if node.type in ("field_identifier", "statement_identifier") and not resolver.receiver(file, node):
            return (
                resolver.member(resolver.class_at(file, node), text_of(node), self)
                if parent and parent.type == "field_initializer"
                else Gap.UNKNOWN
            )
        return None


class C(Cpp):
    name = "c"
    suffixes = (".c",)
    grammar_from = "tree_sitter_c:language"
    queries = ("c",)


@lru_cache(maxsize=4096)
def _includes(text: str) -> list[str]:
    return [header for _, header in _INCLUDE.findall(text)]


def _is_garbled_declaration(file: SourceFile, node: Node) -> bool:
    """Whether a name stands outside any function, in a statement that the grammar could not read or a macro wraps."""
    if any(
        contains(outer.part("body"), node) for outer in file.around_offset(node.start_byte) if outer.kind == "function"
    ):
        return False
    statement = node
    while statement.parent and not statement.parent.type.startswith(
        ("translation_unit", "preproc_if", "preproc_el", "declaration_list")
    ):
        statement = statement.parent
    return (
        statement.has_error
        or statement.type == "expression_statement"
        or re.match(r"[A-Z_]+\(", text_of(statement)) is not None
    )

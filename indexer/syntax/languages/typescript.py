"""TypeScript and JavaScript, with ES modules and CommonJS."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Language, ancestors_of
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, merge, parts_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

_SUFFIXES = (".ts", ".tsx", ".d.ts", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_PATH_ALIAS = re.compile(r'"([^"*]+)(\*?)"\s*:\s*\[\s*"([^"*]+)\*?"')
_GLOBALS = """AbortController Array Blob Boolean Buffer Cache Crypto Date Document Element Error Event EventTarget File
FormData Function Headers JSON Map Math Node Number Object Performance Promise Proxy ReadableStream Record Reflect
RegExp Request Response Set String Symbol TextDecoder TextEncoder TransformStream URL URLSearchParams WebSocket Worker
WritableStream atob btoa caches clearTimeout close console crypto document escape fetch location name navigator open
performance process self setTimeout structuredClone window Awaited Omit Partial Pick Required Readonly NonNullable JSX
afterAll afterEach assert beforeAll beforeEach describe expect expectTypeOf it jest test vi"""


class TypeScript(Language):
    name, family = "typescript", "ecmascript"
    suffixes: tuple[str, ...] = (".ts", ".mts", ".cts")
    grammar_from = "tree_sitter_typescript:language_typescript"
    queries = ("ecmascript", "typescript")

    members = {"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")}
    calls = {"call_expression": ("function", "arguments"), "new_expression": ("constructor", "arguments")}
    transparent = dict.fromkeys(["parenthesized_expression", "non_null_expression", "type_annotation"], "")
    unwrapping = {"subscript_expression": "object"}
    containers = {"generic_type": ("name", "type_arguments"), "array_type": (None, "")}
    literals = frozenset({"string", "template_string", "number", "array", "regex", "predefined_type"})
    wrappers = frozenset({"Partial", "Readonly", "Required", "NonNullable"})
    builtins = frozenset(_GLOBALS.split())
    type_test = r"(?<![\w.])NAME instanceof ([\w.]+)"
    nominal = False
    open_module = re.compile(r"\bmodule\.exports = (?!\{)|\nexport = |Object\.\w+\((module\.)?exports\b")
    open_class = re.compile(r"Object\.assign\(this\b|this\[\w+\] = |\[\w+: string\]:")

    def spelling(self, name: Node) -> str:
        return text_of(name)[1:-1] if name.type.endswith("string") else text_of(name)

    def imports(self, statement: Node) -> Iterator[Import]:
        if statement.type == "variable_declarator":
            yield from _required(statement)
        elif statement.type == "assignment_expression":
            yield from _assigned_exports(statement)
        else:
            yield from _declared(statement)

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        folder = posixpath.dirname(importer)
        if module.startswith("."):
            return _module_at(snapshot, posixpath.join(folder, module.partition("?")[0]))
        for above in ancestors_of(folder):
            settings = "".join(
                snapshot.text(posixpath.join(above, name)) or "" for name in ("tsconfig.json", "jsconfig.json")
            )
            base = re.search(r'"baseUrl"\s*:\s*"([^"]*)"', settings)
            root = posixpath.join(above, base[1] if base else "")
            aliased = [
                to + module.removeprefix(alias)
                for alias, star, to in _PATH_ALIAS.findall(settings.partition('"paths"')[2])
                if module == alias or (star and module.startswith(alias))
            ]
            for path in [*aliased, *([module] if base else [])]:
                if not isinstance(found := _module_at(snapshot, posixpath.join(root, path)), Gap):
                    return found
        return _workspace_package(snapshot, module)

    def module_name(self, path: str) -> str:
        return super().module_name(re.sub(r"/index\.[\w.]+$", "", path))

    def is_exported(self, definition: Definition) -> bool:
        statement = definition.node.parent
        while statement and statement.type in ("lexical_declaration", "variable_declaration", "ambient_declaration"):
            statement = statement.parent
        declared = statement is not None and statement.type == "export_statement"
        return (
            declared and not text_of(statement).startswith("export default")
        ) or definition.node.type == "assignment_expression"

    def is_public(self, definition: Definition) -> bool:
        top = definition.parent or definition
        return (
            self.is_exported(top)
            and not re.search(r"private|protected", definition.header)
            and definition.name[0] not in "#_"
        )

    def is_private(self, definition: Definition) -> bool:
        modifiers = [text_of(part) for part in definition.node.children if part.type == "accessibility_modifier"]
        return "private" in modifiers

    def is_test(self, definition: Definition) -> bool:
        return "test" in definition.captures

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        manifests = "".join(
            snapshot.text(posixpath.join(f, "package.json")) or ""
            for f in ancestors_of(posixpath.dirname(test.file.path))
        )
        title = re.sub(r"([.*+?^${}()|[\]\\])", r"\\\1", test.name)
        for runner, command in (
            ("vitest", ["vitest", "run", "-t"]),
            ("jest", ["jest", "-t"]),
            ("mocha", ["mocha", "-g"]),
        ):
            if f'"{runner}"' in manifests:
                return ["npx", *command, title, test.file.path]
        return ["node", "--test", f"--test-name-pattern={title}", test.file.path]

    def tolerates_absence(self, file: SourceFile, node: Node) -> bool:
        above = file.lines[max(0, node.start_point[0] - 1)]
        if "@ts-ignore" in above or "@ts-expect-error" in above or "@ts-nocheck" in file.text[:500]:
            return True
        # In JavaScript a missing property is only undefined, so it is calling one that fails.
        access = node.parent if node.type == "property_identifier" else None
        return not self.compiled and bool(
            access and access.parent and access.parent.child_by_field_name("function") != access
        )

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        kind, parent = node.type, node.parent
        if parent and parent.type == "export_specifier" and parent.child_by_field_name("alias") == node:
            return Gap.OUTSIDE
        if kind == "as_expression":
            return resolver.type_of(file, parts_of(node)[-1])
        if kind == "await_expression":
            awaited = parts_of(node)[0]
            return resolver.type_of(file, awaited, 1)
        if kind in ("union_type", "intersection_type"):
            return merge([resolver.type_of(file, p) for p in parts_of(node) if text_of(p) not in ("undefined", "null")])
        if kind == "object_type":  # its members belong to the alias that it spells out, if to anything
            alias = parent and (parent.parent if parent.type == "intersection_type" else parent)
            return Gap.ABSENT if alias and alias.type == "type_alias_declaration" else Gap.UNKNOWN
        if kind in ("property_identifier", "statement_identifier") and not resolver.receiver(file, node):
            return Gap.OUTSIDE
        if (
            kind == "identifier"
            and parent
            and parent.type.startswith("jsx_")
            and parent.child_by_field_name("name") == node
        ):
            return Gap.OUTSIDE if text_of(node).islower() else None
        return None


class Tsx(TypeScript):
    suffixes = (".tsx",)
    grammar_from = "tree_sitter_typescript:language_tsx"


class JavaScript(TypeScript):
    name = "javascript"
    suffixes = (".js", ".jsx", ".mjs", ".cjs")
    grammar_from = "tree_sitter_javascript:language"
    queries = ("ecmascript", "javascript")
    compiled = False


def _declared(statement: Node) -> Iterator[Import]:
    source = statement.child_by_field_name("source")
    module, exporting = text_of(source).strip("'\""), statement.type == "export_statement"

    def bound(alias: str, *names: Node) -> Import:
        return Import(alias, module, source, tuple(map(text_of, names)), names, local=not exporting, exported=exporting)

    declaration = statement.child_by_field_name("declaration")
    default = declaration.child_by_field_name("name") if declaration else statement.child_by_field_name("value")
    if default:
        yield bound("default", default)
        return
    parts = [part for part in parts_of(statement) if part != source and part.type != "import_attribute"]
    if not parts:
        yield bound("*" if exporting else "")
    for part in parts:
        if part.type in ("identifier",):
            yield Import(text_of(part), module, source, ("default",), (part,), exported=False)
        elif part.type in ("namespace_import", "namespace_export"):
            yield bound(text_of(parts_of(part)[0]) if parts_of(part) else "default")
        elif name := part.type.endswith("_specifier") and part.child_by_field_name("name"):
            yield bound(text_of(part.child_by_field_name("alias") or name), name)
        else:
            parts += parts_of(part)


def _required(declarator: Node) -> Iterator[Import]:
    call, target = declarator.child_by_field_name("value"), declarator.child_by_field_name("name")
    call = parts_of(call)[0] if call and call.type == "await_expression" else call
    source = next(iter(parts_of(call and call.child_by_field_name("arguments"))), None)
    if not source or not target or source.type != "string":
        return
    module = text_of(source).strip("'\"")
    if target.type == "identifier":
        yield Import(text_of(target), module, source, exported=False)
    for part in parts_of(target):
        name = part.child_by_field_name("key") or part
        if name.child_count == 0:
            yield Import(
                text_of(part.child_by_field_name("value") or part),
                module,
                source,
                (text_of(name),),
                (name,),
                exported=False,
            )


def _assigned_exports(assignment: Node) -> Iterator[Import]:
    value = assignment.child_by_field_name("right")
    for part in parts_of(value) if value and value.type == "object" else []:
        key, name = (
            part.child_by_field_name("key") or part.child_by_field_name("name"),
            part.child_by_field_name("value") or part,
        )
        if name.type.endswith("identifier"):
            yield Import(text_of(key or name), "", None, (text_of(name),), (name,), local=False)
        else:  # written in place, so there is nothing to follow
            yield Import(text_of(key) or "*", "(inline)", None, local=False)


def _module_at(snapshot: Snapshot, path: str) -> Found:
    path = posixpath.normpath(path)
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", path)
    for location in (stem, posixpath.normpath(f"{path}/index")):
        if found := next((location + suffix for suffix in _SUFFIXES if location + suffix in snapshot.files), None):
            return (Module(location, (found,)),)
    return Gap.OUTSIDE if path in snapshot.files or f"{path}.json" in snapshot.files else Gap.ABSENT


def _workspace_package(snapshot: Snapshot, module: str) -> Found:
    """A package of this same repository, taken at its sources."""
    for manifest in snapshot.files_by_name.get("package.json", []):
        named = re.search(r'"name"\s*:\s*"([^"]+)"', snapshot.text(manifest) or "")
        if named and f"{module}/".startswith(f"{named[1]}/") and (folder := posixpath.dirname(manifest)):
            for sources in (f"{folder}/src", folder):
                if not isinstance(found := _module_at(snapshot, sources + module.removeprefix(named[1])), Gap):
                    return found
    return Gap.OUTSIDE

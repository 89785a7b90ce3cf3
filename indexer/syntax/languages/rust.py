"""Rust."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from indexer.syntax.language import Language, ancestors_of
from indexer.syntax.symbols import Definition, Found, Gap, Import, Module, definitions_in, parts_of, text_of

if TYPE_CHECKING:
    from indexer.git.snapshot import Snapshot
    from indexer.syntax.resolver import Resolver
    from indexer.syntax.source_file import SourceFile

# Macros whose arguments are plain expressions. Read as calls, the code inside them gets a syntax tree.
_CALL_MACRO = re.compile(
    rb"\b((?:debug_)?assert\w*|e?print(?:ln)?|write(?:ln)?|format|panic|bail|ensure|anyhow|dbg|try|trace|debug|info|warn|error)!(?=\()"
)
_VECTOR = re.compile(rb"\bvec!(?=\[)")
_PRELUDE = "Box Clone Debug Default Err From Into Iterator None Ok Option Result Some String Vec drop std core alloc"
_ROOTS = ("crate", "super", "self")
_KEYS = ("field_initializer", "shorthand_field_initializer", "field_pattern")


class Rust(Language):
    name = family = "rust"
    suffixes = (".rs",)
    grammar_from = "tree_sitter_rust:language"
    queries = ("rust",)

    members = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    calls = {"call_expression": ("function", "arguments")}
    transparent = {
        **dict.fromkeys(["parenthesized_expression", "unary_expression", "await_expression"], ""),
        **dict.fromkeys(["reference_type", "pointer_type", "type_cast_expression"], "type"),
        **dict.fromkeys(["dynamic_type", "abstract_type"], "trait"),
        "reference_expression": "value",
        "struct_expression": "name",
    }
    unwrapping = {"try_expression": "", "index_expression": ""}
    containers = {"generic_type": ("type", "type_arguments"), "array_type": (None, "element")}
    literals = frozenset({"string_literal", "integer_literal", "primitive_type", "array_expression"})
    selves = frozenset({"self", "Self"})
    wrappers = frozenset({"Box", "Rc", "Arc", "Cow", "Ref", "RefMut", "Pin", "Lazy"})
    unwrappers = frozenset({"unwrap", "expect", "unwrap_or", "unwrap_or_default", "unwrap_or_else"})
    copiers = frozenset(
        {"clone", "as_ref", "as_mut", "iter", "iter_mut", "into_iter", "to_owned", "default", "ok", "map_err"}
    )
    builtins = frozenset(_PRELUDE.split())
    constructor = ""
    detached_members = methods_apart = True
    open_module = re.compile(r"^\w[\w:]*! ?[({]", re.M)

    def prepare(self, source: bytes) -> bytes:
        return _VECTOR.sub(b"    ", _CALL_MACRO.sub(rb"\1_", super().prepare(source)))

    def binds(self, name: Node) -> bool:
        return not text_of(name)[:1].isupper()

    def imports(self, statement: Node) -> Iterator[Import]:
        if statement.type == "mod_item":
            name = statement.child_by_field_name("name")
            elsewhere = "path" in text_of(statement.prev_named_sibling).partition("=")[0] and "#[" in text_of(
                statement.prev_named_sibling
            )
            yield Import(text_of(name), "(by attribute)" if elsewhere else f"mod {text_of(name)}", name)
            return
        for steps, alias in _use_paths(parts_of(statement)[-1], []):
            leading = next((at for at, step in enumerate(steps) if step.type not in _ROOTS), len(steps))
            module = _root_path(statement, [text_of(step) for step in steps[:leading]])
            names = tuple(steps[leading:])
            if module or names:
                yield Import(alias, module, None, tuple(map(text_of, names)), names)

    def locate(self, snapshot: Snapshot, importer: str, module: str) -> Found:
        own = _location(importer)
        if module.startswith("mod "):
            beside = posixpath.dirname(importer)  # where a crate root such as tests/a.rs keeps its modules
            found = _module_at(snapshot, posixpath.join(own, module[4:]))
            return _module_at(snapshot, posixpath.join(beside, module[4:])) if isinstance(found, Gap) else found
        if module == "self":
            return (Module(own, (importer,)),)
        if module == "crate":
            roots = (_crate_at(snapshot, folder) for folder in ancestors_of(posixpath.dirname(importer)))
            return next((root for root in roots if not isinstance(root, Gap)), (Module(own, (importer,)),))
        if not module.startswith("super"):
            return Gap.OUTSIDE
        found = _module_at(snapshot, posixpath.normpath(posixpath.join(own, *[".."] * module.count("super"))))
        return Gap.OUTSIDE if isinstance(found, Gap) else found

    def module_name(self, path: str) -> str:
        return posixpath.basename(_location(path))

    def ambient(self, resolver: Resolver, file: SourceFile, name: str) -> Found:
        """A crate of this workspace, a macro from anywhere in it, or else a dependency."""
        snapshot = resolver.snapshot
        for manifest in snapshot.files_by_name.get("Cargo.toml", []):
            settings = (snapshot.text(manifest) or "").replace("-", "_")
            library = posixpath.join(posixpath.dirname(manifest), "src/lib.rs")
            if re.search(rf'^name\s*=\s*"{name}"', settings, re.M) and library in snapshot.files:
                return (Module(posixpath.dirname(library), (library,)),)
            if re.search(rf"^(\[.*dependencies\.)?{name}\b", settings, re.M):
                return Gap.OUTSIDE
        if f"{name}!" in file.text:
            files = resolver.files_with(f"macro_rules! {name}", resolver.paths_mentioning(name, self))
            return tuple(macro for found in files for macro in found.top.get(name, ())) or Gap.ABSENT
        return Gap.ABSENT

    def extensions(self, resolver: Resolver, owner: Definition) -> list[Definition]:
        header = re.compile(rf"\bfor\s+[\w:&' ]*\b{owner.name}\b")
        paths = [
            p
            for p in resolver.paths_mentioning(f"impl {owner.name}", self)
            if header.search(resolver.snapshot.text(p) or "")
        ]
        return [
            block
            for file in resolver.files_with(owner.name, paths)
            for block in file.definitions
            if block.kind == "extension"
            and block.name == owner.name
            and owner in definitions_in(resolver.type_of(file, block.name_node))
        ]

    def is_public(self, definition: Definition) -> bool:
        return re.search(r"\bpub ", definition.header) is not None and not re.search(
            r"(^|/)(bin/|main\.rs)", definition.file.path
        )

    def is_private(self, definition: Definition) -> bool:
        """A trait's members and an enum's variants are as visible as it is, and an attribute may rewrite an item."""
        parent, node = definition.parent, definition.node
        if parent and (parent.node.type in ("trait_item", "enum_item") or "base" in parent.captures):
            return False
        is_marked = any(part.type == "visibility_modifier" for part in node.children)
        is_rewritten = re.search(r"#\[(?!derive|inline|allow|must_use|doc|serde)", definition.header)
        return not (is_marked or is_rewritten or node.type == "macro_definition")

    def shares_privates(self, resolver: Resolver, private: Definition, user: SourceFile) -> bool:
        """Its module and those below it do, wherever their files are."""
        home = private.file
        below = {found.alias for found, _ in home.imports if found.module.startswith("mod ")}
        name = posixpath.basename(home.path)
        return (
            user.path == home.path
            or user.path.startswith(posixpath.join(_location(home.path), ""))
            or not below.isdisjoint(_location(user.path).split("/"))
            or re.search(r"#\[path|include!", home.text) is not None
            or any(resolver.files_with(f'{name}")', resolver.paths_mentioning(f"include {name}", self)))
        )

    def is_test(self, definition: Definition) -> bool:
        return re.search(r"#\[[\w:]*test\b", definition.header) is not None

    def may_be_hidden(self, resolver: Resolver, user: SourceFile, definition: Definition) -> bool:
        trait = text_of(definition.parent.part("base")).rpartition("::")[2] if definition.parent else ""
        derived = re.compile(rf"derive\([^)]*\b{re.escape(trait)}\b")
        files = (
            resolver.files_with(definition.owner, resolver.paths_mentioning(definition.owner, self)) if trait else ()
        )
        is_derived = any(derived.search(d.header) for file in files for d in file.outline if d.name == definition.owner)
        return is_derived or super().may_be_hidden(resolver, user, definition)

    def test_command(self, snapshot: Snapshot, test: Definition) -> list[str]:
        return ["cargo", "test", test.qualified.replace(".", "::")]

    def special(self, resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
        parent = node.parent
        if parent is None:
            return None
        if parent.type.startswith("scoped_") and node.type in _ROOTS:
            module = _root_path(node, [node.type])
            return resolver.locate(file, module) if module else Gap.UNKNOWN
        if parent.type in _KEYS and ("field_identifier" in node.type or parent.type == "shorthand_field_initializer"):
            if parent.type == "shorthand_field_initializer" and file.locals.get(text_of(node)) is None:
                return None
            literal = parent.parent if parent.type == "field_pattern" else parent.parent and parent.parent.parent
            named = literal and (literal.child_by_field_name("name") or literal.child_by_field_name("type"))
            return resolver.member(resolver.type_of(file, named), text_of(node), self, called=False)
        if parent.type in ("token_tree", "token_repetition") and node.type == "identifier":
            return _in_macro(resolver, file, node)
        if parent.type in ("attribute", "lifetime", "label", "type_binding") or (
            parent.type == "assignment_expression"
            and parent.parent
            and parent.parent.type == "arguments"
            and parts_of(parent)[0] == node
        ):
            return Gap.OUTSIDE if node.type.endswith("identifier") else None
        return None


def _in_macro(resolver: Resolver, file: SourceFile, node: Node) -> Found | None:
    """Inside any other macro there are only tokens, so a receiver is the token before the dot."""
    before, after = node.prev_sibling, node.next_sibling
    holder = before and before.prev_sibling
    if before and before.type in (".", "::"):
        called = after is not None and text_of(after).startswith("(")
        known = holder is not None and holder.child_count == 0
        return (
            resolver.member(resolver.type_of(file, holder), text_of(node), file.language, called)
            if known
            else Gap.UNKNOWN
        )
    return Gap.OUTSIDE if after and after.type in (":", "=") else None


def _use_paths(node: Node, prefix: list[Node]) -> Iterator[tuple[list[Node], str]]:
    """Each path that a `use` tree spells, with the name that it binds."""
    parts = parts_of(node)
    if node.type == "use_list":
        for part in parts:
            yield from _use_paths(part, prefix)
    elif node.type == "scoped_use_list":
        yield from _use_paths(parts[-1], prefix + (_steps(parts[0]) if len(parts) > 1 else []))
    elif node.type == "use_wildcard":
        yield prefix + (_steps(parts[0]) if parts else []), "*"
    else:
        path = parts[0] if node.type == "use_as_clause" else node
        steps = prefix if path.type == "self" and prefix else prefix + _steps(path)
        yield steps, text_of(parts[-1] if node.type == "use_as_clause" else steps[-1])


def _steps(path: Node) -> list[Node]:
    return [step for part in parts_of(path) for step in _steps(part)] if path.type == "scoped_identifier" else [path]


def _root_path(at: Node, roots: list[str]) -> str:
    """`crate`, `self` or a run of `super`, counted from the file and not from an inline module within it."""
    if not roots or roots[0] == "crate":
        return "".join(roots[:1])
    ups, outer = roots.count("super"), at.parent
    while outer:
        ups -= outer.type == "mod_item"
        outer = outer.parent
    return "::".join(["super"] * ups) if ups > 0 else "self" if ups == 0 else ""


def _location(path: str) -> str:
    return (
        posixpath.dirname(path)
        if posixpath.basename(path) in ("mod.rs", "lib.rs", "main.rs")
        else path.removesuffix(".rs")
    )


def _module_at(snapshot: Snapshot, location: str) -> Found:
    files = tuple(path for path in (f"{location}.rs", f"{location}/mod.rs") if path in snapshot.files)
    return (Module(location, files),) if files else _crate_at(snapshot, location)


def _crate_at(snapshot: Snapshot, folder: str) -> Found:
    files = tuple(path for name in ("lib.rs", "main.rs") if (path := posixpath.join(folder, name)) in snapshot.files)
    return (Module(folder, files),) if files else Gap.ABSENT

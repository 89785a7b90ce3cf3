"""From a name in the source to what it stands for, in one snapshot. Files are parsed as the search reaches them."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator

from tree_sitter import Node

from indexer.git.snapshot import Snapshot
from indexer.syntax.embedded import detect_language, may_embed_code
from indexer.syntax.inference import infer_type
from indexer.syntax.language import Language
from indexer.syntax.languages import language_for
from indexer.syntax.size import exceeds_node_limit
from indexer.syntax.source_file import SourceFile, parse_cached
from indexer.syntax.symbols import (
    Definition,
    Found,
    Gap,
    Import,
    Module,
    Symbol,
    child,
    contains,
    definitions_in,
    merge,
    parts_of,
    text_of,
)

_MAX_LAYERS = 3
_MAX_DEPTH = 40  # of one question leading to another, as in a long chain of calls
_LONG_IMPORT_CHAIN = 10  # re-exports; with fewer, `_MAX_DEPTH` was spent on type inference, whose gaps are expected


class Resolver:
    """The `file` that a method takes may come from another commit: its locals are its own, and all else is looked
    up in this snapshot. That is how a check asks what a line would have meant before the change."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.subclasses: dict[Definition, list[Definition]] = {}  # kept for `hierarchy`
        self.unfollowed_imports: set[tuple[str, str]] = set()  # path and name, where re-exports exceed `_MAX_DEPTH`
        self._mentions: dict[tuple[str, str], list[str]] = {}
        self._files: dict[str, SourceFile | None] = {}
        self._answers: dict[Hashable, Found] = {}
        self._thread = threading.local()

    def file(self, path: str) -> SourceFile | None:
        if path not in self._files:
            text = self.snapshot.text(path) if self.get_language(path) else None
            self._files[path] = None if text is None or exceeds_node_limit(path, text) else parse_cached(path, text)
        return self._files[path]

    def get_language(self, path: str) -> Language | None:
        """By suffix or, for a script or a component, by content."""
        text = self.snapshot.text(path) if may_embed_code(path) else None
        return detect_language(path, text) if text is not None else language_for(path)

    def is_unparsable(self, path: str) -> bool:
        """Whether `path` is source that was read, and is too deep or too large to parse."""
        return bool(self.get_language(path)) and self.file(path) is None and self.snapshot.text(path) is not None

    def list_unparsable(self) -> list[str]:
        """Among the files that have been requested."""
        return [path for path in list(self._files) if self.is_unparsable(path)]

    def paths_mentioning(self, phrase: str, language: Language) -> list[str]:
        """The repository's own files, in a language that can refer to this one."""
        key = phrase, language.family
        if key not in self._mentions:
            self._mentions[key] = [path for path in self.snapshot.mentioning(phrase) if self.can_refer(path, language)]
        return self._mentions[key]

    def can_refer(self, path: str, language: Language) -> bool:
        """Whether the file at `path` can refer to this repository's definitions in `language`."""
        other = self.get_language(path)
        if other is None or other.family != language.family:
            return False
        return self.snapshot.get_provenance(path).can_use_project

    def files_with(self, name: str, paths: Iterable[str]) -> Iterator[SourceFile]:
        """The parsed files, among these, that spell the name exactly."""
        for path in paths:
            if name in (self.snapshot.text(path) or "") and (file := self.file(path)):
                yield file

    def resolve(self, file: SourceFile, node: Node) -> Found:
        """What an identifier names."""
        if file.in_import(node) and (imported := self._resolve_in_import(file, node)):
            return imported
        if (special := file.language.special(self, file, node)) is not None:
            return special
        if receiver := self.receiver(file, node):
            is_path = node.parent is not None and node.parent.type.startswith(("scoped_", "method_reference"))
            called = None if is_path else self.call_of(file, node) is not None
            return self.member(self.type_of(file, receiver), text_of(node), file.language, called)
        return self.lookup(file, text_of(node), node)

    def receiver(self, file: SourceFile, node: Node) -> Node | None:
        """In `a.b`, given `b`: `a`."""
        parent = node.parent
        fields = parent and file.language.members.get(parent.type)
        if not parent or not fields or (child(parent, fields[1]) if fields[1] else parts_of(parent)[-1]) != node:
            return None
        receiver = child(parent, fields[0])
        return receiver if receiver != node else None

    def call_of(self, file: SourceFile, name: Node) -> Node | None:
        """The call whose callee ends in this name."""
        language, node = file.language, name
        while parent := node.parent:
            if parent.type in language.calls:
                return parent if child(parent, language.calls[parent.type][0]) == node else None
            generic = parent.type.startswith(("generic_", "template_")) and parts_of(parent)[0] == node
            if not generic and not self.receiver(file, node):
                return None
            node = parent
        return None

    def type_of(self, file: SourceFile, node: Node | None, layers: int = 0) -> Found:
        """The classes or modules whose members an expression or a type has, once `layers` of containers are opened."""
        if node is None or layers > _MAX_LAYERS:
            return Gap.UNKNOWN
        return self._once((file, node.id, layers), Gap.UNKNOWN, lambda: infer_type(self, file, node, layers))

    def class_at(self, file: SourceFile, node: Node) -> Found:
        """The class that `self` or `this` means here."""
        for definition in file.around_offset(node.start_byte):
            if definition.kind == "class":
                return self._own_version(definition)
            if definition.kind == "extension":
                return self.type_of(file, definition.name_node)
            if owner := definition.part("owner"):
                return self.lookup(file, text_of(owner), file.root)
        return Gap.UNKNOWN

    def superclasses_at(self, file: SourceFile, node: Node) -> Found:
        bases = [base for owner in definitions_in(self.class_at(file, node)) for base in self.bases(owner)]
        return bases[0] if bases and file.language.implicit_this else merge(bases) if bases else Gap.OUTSIDE

    def _own_version(self, definition: Definition) -> tuple[Definition, ...]:
        own = self.file(definition.file.path)
        if own is None or own is definition.file or definition.scope:
            return (definition,)
        return tuple(own.by_qualified_name.get(definition.qualified, [definition]))

    def lookup(self, file: SourceFile, name: str, at: Node) -> Found:
        """What a bare name means at a place."""
        language = file.language
        visible = [d for d in file.locals.get(name, ()) if contains(d.scope, at) and self._declared_by(d, at)]
        if visible:
            innermost = [d for d in visible if d.scope == max(visible, key=_scope_start).scope]
            return tuple(innermost[-1:] if language.block_scoped else innermost)
        if named := [self.follow(file, found) for found, scope in file.get_imports_as(name) if contains(scope, at)]:
            return merge(named)
        if (member := self._enclosing_member(file, name, at)) is not None:
            return member
        own = self.file(file.path) or file
        results = [self._top_level(own, name, outside=False)]
        if results[0] is Gap.ABSENT and own is not file:
            results += [self.follow(file, found) for found, scope in file.get_imports_as(name) if not scope]
        is_imported = any(found.local for found, _ in own.get_imports_as(name))
        if results == [Gap.ABSENT] and is_imported:
            return Gap.ABSENT
        if all(isinstance(result, Gap) for result in results):
            wildcards = [found for found, scope in file.get_imports_as("*") if contains(scope, at)]
            results += [self.member(self.follow(file, found), name, language) for found in wildcards]
            if not is_imported:
                results.append(Gap.OUTSIDE if name in language.builtins else language.ambient(self, file, name))
        return merge(results)

    def _declared_by(self, local: Definition, at: Node) -> bool:
        if local.kind != "variable" or not local.file.language.block_scoped:
            # A parameter's annotation and default are read outside its function.
            return not (local.parent and contains(local.parent.part("parameters"), at) and local.name_node != at)
        initializers = (local.part("value"), local.part("items"), local.part("type"))
        return local.name_node.start_byte <= at.start_byte and not any(contains(part, at) for part in initializers)

    def _enclosing_member(self, file: SourceFile, name: str, at: Node) -> Found | None:
        """A member of a class around the place, where the language lets it be named bare."""
        language = file.language
        for depth, outer in enumerate(file.around_offset(at.start_byte)):
            if any(contains(base, at) for base in outer.captures.get("base", ())) or outer.name_node == at:
                continue
            found: Found = Gap.ABSENT
            if outer.kind == "class" and (language.implicit_this or "namespace" in outer.captures):
                found = self.member(self._own_version(outer), name, language, self.call_of(file, at) is not None)
            elif outer.kind == "class" and depth == 0 and not language.block_scoped:  # Python's class body
                found = tuple(d for d in outer.members.get(name, ()) if d.node.end_byte <= at.start_byte) or Gap.ABSENT
            elif language.implicit_this and outer.part("owner") and outer.part("owner") != at:
                found = self.member(self.class_at(file, at), name, language)
            if not isinstance(found, Gap):
                return found
        return None

    def _top_level(self, file: SourceFile, name: str, outside: bool) -> Found:
        def search() -> Found:
            language = file.language
            imports = [*file.get_imports_as(name), *file.get_imports_as("*")]
            usable = [found for found, scope in imports if not scope and (found.exported if outside else found.local)]
            defined = tuple(d for d in file.top.get(name, ()) if not outside or language.is_exported(d))
            named = [self.follow(file, found) for found in usable if found.alias == name]
            if defined or named:
                return merge([defined or Gap.ABSENT, *named])
            everything = [
                self.member(self.follow(file, found), name, language) for found in usable if found.alias == "*"
            ]
            return merge([*everything, Gap.OUTSIDE if file.is_open_ended else Gap.ABSENT])

        chain = vars(self._thread).setdefault("import_chain", [])
        chain.append((file.path, name))
        try:
            return self._once((file, name, outside), Gap.ABSENT, search)
        finally:
            chain.pop()

    def follow(self, file: SourceFile, imported: Import, steps: int | None = None) -> Found:
        """What an import leads to, or its first few names."""
        names = imported.names[:steps]
        if imported.module:
            found = self.locate(file, imported.module)
        else:
            at, first, names = imported.name_nodes[0], names[0], names[1:]
            found = self._once((file, at.id, "scope"), Gap.OUTSIDE, lambda: self.lookup(file, first, at))
        for name in names:
            found = self.member(found, name, file.language)
        return found

    def locate(self, file: SourceFile, module: str) -> Found:
        return self._once(
            (file.path, module), Gap.UNKNOWN, lambda: file.language.locate(self.snapshot, file.path, module)
        )

    def _resolve_in_import(self, file: SourceFile, node: Node) -> Found | None:
        for imported in file.get_imports_at(node):
            for step, name_node in enumerate(imported.name_nodes, 1):
                if contains(name_node, node):
                    return self.follow(file, imported, step)
            if contains(imported.module_node, node):
                return self.locate(file, imported.module)
        return None

    def member(self, holders: Found, name: str, language: Language, called: bool | None = None) -> Found:
        """A member of any of these classes or modules."""
        if isinstance(holders, Gap):
            return holders
        called = called if language.methods_apart else None
        return merge(
            [self._once((h, name, called), Gap.ABSENT, self._search(h, name, language, called)) for h in holders]
        )

    def _search(self, holder: Symbol, name: str, language: Language, called: bool | None) -> Callable[[], Found]:
        if isinstance(holder, Module):
            return lambda: self._module_member(holder, name, language)
        return lambda: self._class_member(holder, name, called)

    def _module_member(self, module: Module, name: str, language: Language) -> Found:
        paths: Iterable[str] = module.files
        if len(module.files) > 2:
            paths = sorted(set(module.files).intersection(self.snapshot.mentioning(name)))
        results = [self._top_level(file, name, True) if (file := self.file(path)) else Gap.OUTSIDE for path in paths]
        found = merge(results)
        return merge([found, language.submodule(self.snapshot, module, name)]) if isinstance(found, Gap) else found

    def _class_member(self, owner: Definition, name: str, called: bool | None) -> Found:
        if owner.kind != "class":
            return Gap.UNKNOWN
        language = owner.file.language
        own = [
            member
            for member in self.own_members(owner, name)
            if called is None or member.kind == "class" or (member.kind == "function") == called or not member.owner
        ]
        if own and (not language.implicit_this or own[0].kind != "function" or own[0].is_constructor):
            return tuple(own)
        results: list[Found] = [tuple(own) or Gap.ABSENT]  # where methods overload, inherited ones stay in reach
        results += [self.member(base, name, language, called) for base in self.bases(owner)]
        if language.embeds:
            embedded = [base for base in owner.captures.get("base", ()) if text_of(base).rpartition(".")[2] == name]
            results += [self.type_of(owner.file, base) for base in embedded]
        if "namespace" in owner.captures:
            inner = [found for found, scope in owner.file.imports if scope == owner.node]
            results += [self.follow(owner.file, found) for found in inner if found.alias == name]
            results += [self.member(self.follow(owner.file, i), name, language) for i in inner if i.alias == "*"]
        if language.makes_members(owner):
            results.append(Gap.OUTSIDE)
        if not language.block_scoped:  # Python takes the first in order, not all
            return next((result for result in results if not isinstance(result, Gap)), merge(results))
        return merge(results)

    def own_members(self, owner: Definition, name: str) -> list[Definition]:
        """A class's members of this name, wherever they are written, but not those it inherits."""
        members = list(owner.members.get(name, ()))
        language = owner.file.language
        if language.detached_members:
            for file in self.files_with(name, language.member_files(self, owner, name)):
                members += [
                    member
                    for member in file.outline
                    if member.name == name
                    and member.owner == owner.name
                    and member not in members
                    and self._extends(member, owner)
                ]
        return members

    def _extends(self, member: Definition, owner: Definition) -> bool:
        if member.parent and member.parent.kind == "class":
            return False
        found = self.class_at(member.file, member.name_node)
        return isinstance(found, Gap) or any(other.key == owner.key for other in definitions_in(found))

    def bases(self, owner: Definition) -> list[Found]:
        """What a class extends, implements, embeds or is an alias of."""
        language = owner.file.language
        written = [(owner.file, base) for base in owner.captures.get("base", ())]
        written += [(e.file, base) for e in language.extensions(self, owner) for base in e.captures.get("base", ())]
        return [
            self.type_of(file, base)
            for file, base in written
            if text_of(base).partition("[")[0].rpartition(".")[2] not in language.plain_bases
        ]

    def ancestors(self, owner: Definition) -> list[Definition]:
        """Every base class in this repository, the nearest first."""
        found = [owner]
        for current in found:
            found += [base for result in self.bases(current) for base in definitions_in(result) if base not in found]
        return found[1:]

    def _once(self, question: Hashable, circular: Gap, answer: Callable[[], Found]) -> Found:
        """A gap met inside a circle may not be one outside it, so it is kept only until the outermost answer is in."""
        state = vars(self._thread)
        gaps: dict[Hashable, Gap] = state.setdefault("gaps", {})
        if known := self._answers.get(question) or gaps.get(question):
            return known
        depth = state.get("depth", 0)
        if depth > _MAX_DEPTH:
            chain = state.get("import_chain", [])
            if len(chain) >= _LONG_IMPORT_CHAIN:
                self.unfollowed_imports.add(chain[0])
            return Gap.UNKNOWN
        gaps[question], state["depth"] = circular, depth + 1
        try:
            found = answer()
        finally:
            state["depth"] = depth
            if not depth:
                gaps.clear()
        if depth and isinstance(found, Gap):
            gaps[question] = found
        else:
            self._answers[question] = found
        return found


def _scope_start(local: Definition) -> tuple[int, int]:
    return (local.scope.start_byte, -local.scope.end_byte) if local.scope else (0, 0)

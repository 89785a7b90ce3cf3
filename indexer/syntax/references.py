"""The places where a name is written in code, under any alias."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import is_name
from kb.terms import words

_CONSTRUCTOR_CALLS = ("super", "this")


def references(file: SourceFile, name: str) -> Iterator[Node]:
    """Where the name is used in code: not in a comment, a string or its own definition."""
    for node in file.mentions(name):
        definition = file.defined_at.get(node.start_byte)
        if definition and definition.kind != "extension" and not file.in_import(node):
            continue
        if is_name(node) or node.type in _CONSTRUCTOR_CALLS or (file.in_import(node) and not node.is_extra):
            yield node


def is_distinctive(name: str) -> bool:
    """Whether a name is unlikely to be shared with some library's method by chance."""
    return sum(word.isalpha() for word in words(name)) > 1 and len(name) > 5 and not name.startswith("__")


def places_naming(resolver: Resolver, name: str, paths: Iterable[str]) -> Iterator[tuple[SourceFile, Node]]:
    """Every reference to the name in these files, and to any alias that an import gives it."""
    pending = dict.fromkeys((name, path) for path in paths)
    done: set[tuple[str, str]] = set()
    while pending:
        spelling, path = place = next(iter(pending))
        del pending[place]
        done.add(place)
        for file in resolver.files_with(spelling, [path]):
            yield from ((file, node) for node in references(file, spelling))
            pending |= dict.fromkeys(alias for alias in _aliases(resolver, file, spelling) if alias not in done)


def _aliases(resolver: Resolver, file: SourceFile, name: str) -> Iterator[tuple[str, str]]:
    """The other names that a file's imports and exports give to this one, each with a file that may use it."""
    for imported, _ in file.get_imports_of(name):
        alias = imported.alias
        if alias in (name, "*", ""):
            continue
        if alias == "default":  # each importer chooses its own name
            module = file.language.module_name(file.path)
            for importer in resolver.files_with(module, resolver.paths_mentioning(module, file.language)):
                yield from ((i.alias, importer.path) for i, _ in importer.imports if i.names == ("default",))
            continue
        yield alias, file.path
        if imported.exported:
            others = resolver.paths_mentioning(f"{alias} {file.language.module_name(file.path)}", file.language)
            yield from ((alias, path) for path in others)

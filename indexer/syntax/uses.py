"""From a definition to the places that use it."""

from dataclasses import dataclass

from tree_sitter import Node

from indexer.syntax.hierarchy import overridden_by
from indexer.syntax.references import is_distinctive, places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, contains, definitions_in, line_of


@dataclass(frozen=True)
class Use:
    """A call, an import, a decorator, a type, or a function passed as a value."""

    file: SourceFile
    node: Node
    sure: bool = True  # otherwise it has the right name, on a receiver whose type is not known

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def user(self) -> Definition | None:
        return self.file.at_line(self.line)

    @property
    def is_import(self) -> bool:
        return self.file.in_import(self.node)


def uses_of(resolver: Resolver, definition: Definition, limit: int | None = None) -> list[Use]:
    """The uses of a definition, looking in at most `limit` files, the likeliest first."""
    if definition.is_constructor and definition.parent:
        definition = definition.parent
    language = definition.file.language
    paths = resolver.paths_mentioning(definition.name, language)
    if limit is not None and len(paths) > limit:
        home = definition.file.path
        near = set(resolver.snapshot.mentioning(definition.owner or language.module_name(home)))
        # A common name means something else in most files, unless they also name its class or module.
        paths = paths if is_distinctive(definition.name) else [path for path in paths if path in near or path == home]
        paths = sorted(paths, key=lambda path: (path != home, path not in near, -_shared_folders(path, home)))[:limit]
    keys = {definition.key, *(inherited.key for inherited in overridden_by(resolver, definition))}
    uses = {}
    for file, node in places_naming(resolver, definition.name, paths):
        found = resolver.resolve(file, node)
        matched = keys.intersection(target.key for target in definitions_in(found))
        if matched or (found is Gap.UNKNOWN and definition.owner):
            uses[file.path, node.start_byte] = Use(file, node, sure=definition.key in matched)
    return [use for use in uses.values() if not (use.file is definition.file and contains(definition.node, use.node))]


def _shared_folders(one: str, other: str) -> int:
    return next((n for n, (a, b) in enumerate(zip(one.split("/"), other.split("/"), strict=False)) if a != b), 0)

"""The two states of the code that a proof compares, and the lines that it holds against them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from indexer.git.diff import FileChange
from indexer.git.snapshot import Snapshot
from indexer.syntax.language import Language
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, line_of, text_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase, verbatim
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.edits import Edit, edits_in

_CITED_USES = 30


@dataclass
class Sides:
    before: Resolver
    after: Resolver
    reader: Resolver  # where the uses are read from
    files: list[tuple[SourceFile, SourceFile | None]]  # each changed file that existed before, then and now
    edits: list[Edit]
    changed: dict[str, FileChange]  # the lines that `reader` has and the common base lacks
    snapshots: list[Snapshot]  # the real commits that all these files come from, the head first
    only_changed: bool = False
    context: Phrase = field(default_factory=lambda: verbatim(""))

    @classmethod
    def of(cls, change: Change, only: list[FileChange] | None = None) -> Sides:
        files = change.files if only is None else only
        pairs = [(old, new) for old, new in map(change.parsed, files) if old]
        edits = (
            change.edits if only is None else [edit for file in only for edit in edits_in(file, *change.parsed(file))]
        )
        changed = {file.path: file for file in change.files}
        return cls(change.before, change.after, change.after, pairs, edits, changed, [change.head, change.base])

    def counterpart(self, definition: Definition, in_after: bool = False) -> Definition | None:
        """The same definition before the change or, from there, after it."""
        path = definition.file.path
        moves = self.new_paths if in_after else self._old_paths
        file = (self.after if in_after else self.before).file(moves.get(path, path))

        def identity(found: Definition) -> tuple[str, str, str]:
            return found.qualified, found.kind, text_of(found.part("base")) if found.kind == "extension" else ""

        if file is None:
            return None
        named = file.definitions if definition.scope else file.by_qualified_name.get(definition.qualified, [])
        return next((found for found in named if identity(found) == identity(definition)), None)

    @cached_property
    def new_paths(self) -> dict[str, str]:
        return {old.path: new.path for old, new in self.files if new}

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        return {new.path: old.path for old, new in self.files if new}

    @cached_property
    def renamed_definitions(self) -> dict[tuple[str, str], Definition]:
        """By the key that each had before the change."""
        return {edit.old.key: edit.new for edit in reversed(self.edits) if edit.old and edit.new and edit.is_renamed}

    @cached_property
    def new_definitions(self) -> dict[str, list[Definition]]:
        """By qualified name, its first definition in each changed file as that is now."""
        files = [new for _, new in self.files if new]
        files += [edit.new.file for edit in self.edits if edit.new and not edit.old]
        definitions = defaultdict(list)
        for file in dict.fromkeys(files):
            for name, overloads in file.by_qualified_name.items():
                definitions[name].append(overloads[0])
        return dict(definitions)

    def users(self, name: str, language: Language) -> list[str]:
        paths = self.reader.paths_mentioning(name, language)
        return [path for path in paths if path in self.changed] if self.only_changed else paths

    def is_changed(self, file: SourceFile, node: Node) -> bool:
        return file.path in self.changed and line_of(node) in self.changed[file.path].added

    def counts(self, file: SourceFile, node: Node) -> bool:
        return not self.only_changed or self.is_changed(file, node)

    def describe(self, uses: Sequence[Use]) -> Phrase:
        first, others = f"{uses[0].file.path}:{uses[0].line}", len(uses) - 1
        more = (
            Phrase(f" and {others} other place{'s' * (others > 1)}", f" 等 {others + 1} 处") if others else verbatim("")
        )
        return verbatim(first) + more + self.context

    def cite_uses(self, uses: Sequence[Use], role: Phrase = roles.USED) -> list[Citation]:
        """One place in each file comes first, so that a cut list still names every file that it can."""
        firsts = {use.file.path: use for use in reversed(uses)}
        ordered = sorted(uses, key=lambda use: firsts[use.file.path] is not use)
        return [self.cite(use, role) for use in ordered[: max(_CITED_USES, len(firsts))]]

    def cite(self, place: Definition | Use, role: Phrase) -> Citation:
        """In the head if it has this version of the file, or else in a commit that does."""
        file = place.file
        holder = next(snapshot for snapshot in self.snapshots if snapshot.text(file.path) == file.text)
        commit = None if holder is self.snapshots[0] else holder.commit
        return file.cite(place.line).model_copy(update={"role": role, "commit": commit})

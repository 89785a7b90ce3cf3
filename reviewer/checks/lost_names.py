"""The names that a change may have left without a meaning, and the files that could be using them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from indexer.syntax.language import Language
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, files_in, text_of
from reviewer.checks.sides import Sides


@dataclass
class Lost:
    paths: set[str] = field(default_factory=set)
    definitions: list[Definition] = field(default_factory=list)  # none where an import or a base class went
    languages: set[Language] = field(default_factory=set)

    def add_users(self, paths: list[str], language: Language) -> None:
        self.paths.update(paths)
        self.languages.add(language)


def lost_names(sides: Sides) -> dict[str, Lost]:
    lost: dict[str, Lost] = defaultdict(Lost)
    for old, now in sides.files:
        language = old.language
        new = now if now and now.path == old.path else None  # a moved file keeps nothing under its old name
        for definition in _gone(old, new):
            lost[definition.name].definitions.append(definition)
            lost[definition.name].add_users(sides.users(definition.name, language), language)
        for name in [*_no_longer_inherited(sides, old, new), *([] if new else [language.module_name(old.path)])]:
            lost[name].add_users(sides.users(name, language), language)
        is_entry_point = language.module_name(old.path) not in old.path.rpartition("/")[2]
        for name, exported in _no_longer_imported(sides, old, new):
            # Others reach an imported name only through this module, so they name the module too.
            phrase = name if is_entry_point else f"{name} {language.module_name(old.path)}"
            lost[name].paths.add((now or old).path)
            if exported:
                lost[name].add_users(sides.users(phrase, language), language)
    return lost


def _gone(old: SourceFile, new: SourceFile | None) -> Iterator[Definition]:
    language = old.language
    for definition in old.outline:
        if definition.kind == "extension" or definition.is_constructor or "test" in definition.captures:
            continue
        twins = new.by_qualified_name.get(definition.qualified, []) if new else []
        if language.methods_apart:
            twins = [twin for twin in twins if (twin.kind == "function") == (definition.kind == "function")]
        hidden = language.is_exported(definition) and not any(map(language.is_exported, twins))
        hollow = "body" in definition.captures and not any("body" in twin.captures for twin in twins)
        if not twins or hidden or hollow:
            yield definition


def _no_longer_inherited(sides: Sides, old: SourceFile, new: SourceFile | None) -> Iterator[str]:
    def bases(owner: Definition) -> list[str]:
        return [text_of(base) for base in owner.captures.get("base", ())]

    for was in old.outline if new else ():
        now = next(iter(new.by_qualified_name.get(was.qualified, [])), None) if new and was.kind == "class" else None
        if now and bases(was) != bases(now):
            kept = {base.key for base in sides.after.ancestors(now)}
            dropped = [base for base in sides.before.ancestors(was) if base.key not in kept]
            yield from (
                name for base in dropped for name, (first, *_) in base.members.items() if not first.is_constructor
            )


def _no_longer_imported(sides: Sides, old: SourceFile, new: SourceFile | None) -> Iterator[tuple[str, bool]]:
    """Each with whether other files could import it from here."""
    kept = {(found.alias, found.module, found.names, found.exported) for found, _ in (new.imports if new else ())}
    for found, _ in old.imports:
        if not found.alias or (found.alias, found.module, found.names, found.exported) in kept:
            continue
        if found.alias != "*":
            yield found.alias, found.exported
            continue
        sources = filter(None, map(sides.before.file, files_in(sides.before.follow(old, found))))
        yield from ((name, found.exported) for source in sources for name in source.top)

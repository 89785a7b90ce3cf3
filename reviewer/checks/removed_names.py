"""A name that the change takes away, and a line that still uses it.

The proof is two look-ups of one reference: it led to a definition before the change, and leads nowhere after.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexer.syntax.hierarchy import is_marked_override, owner_of, subclasses_of
from indexer.syntax.references import is_distinctive, places_naming
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, Module, Symbol, definitions_in, line_of, text_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase
from kb.types import Citation
from reviewer import roles
from reviewer.checks.lost_names import lost_names
from reviewer.checks.sides import Sides
from reviewer.edits import subject_of
from reviewer.findings import Finding, Unchecked, fingerprint

_UNKNOWN_RECEIVER = Phrase(
    "The receiver's type could not be worked out, but nothing else in the repository has this name.",
    "无法推断接收者的类型，但仓库中已没有别的定义叫这个名字。",
)
_FROM_OUTSIDE = Phrase(
    "A library base class, or code that makes names at run time, may still supply it.",
    "库中的基类或运行时动态生成的名字仍可能提供它。",
)
_FROM_ELSEWHERE = Phrase("A subclass or an assignment elsewhere may still supply it.", "子类或别处的赋值仍可能提供它。")


@dataclass(frozen=True)
class _Stale:
    use: Use
    doubt: Phrase | None


def removed_names(sides: Sides) -> Iterator[Finding | Unchecked]:
    stale: dict[Symbol, dict[tuple[str, int], _Stale]] = defaultdict(dict)
    for name, lost in lost_names(sides).items():
        unresolved: dict[str, int] = defaultdict(int)
        for file, node in places_naming(sides.reader, name, sorted(lost.paths)):
            gone = [d for d in lost.definitions if d.file.language.family == file.language.family]
            now = sides.after.resolve(file, node)
            if gone and file.language.is_unlinked(sides.after, definitions_in(now)):
                now = now if file.language.is_unlinked(sides.before, gone) else Gap.ABSENT
            if not isinstance(now, Gap) or not sides.counts(file, node) or file.language.tolerates_absence(file, node):
                continue
            was = sides.before.resolve(file, node)
            if not isinstance(was, Gap):
                if (verdict := _judge(sides, file, node, was[0], now)) is not None:
                    stale[was[0]].setdefault((file.path, line_of(node)), verdict)
            elif was is Gap.UNKNOWN and (member := next((d for d in gone if d.owner), None)):
                if is_distinctive(name) and not _is_defined_anywhere(sides.after, member):
                    stale[member].setdefault(
                        (file.path, line_of(node)), _Stale(Use(file, node, False), _UNKNOWN_RECEIVER)
                    )
                elif file.path in sides.after.snapshot.mentioning(member.owner):
                    unresolved[file.path] += 1
        for path, count in unresolved.items():
            yield Unchecked(
                path=path,
                reason=Phrase(
                    f"`{name}` was removed, and {count} of the uses of that name here could not be resolved",
                    f"`{name}` 已被删除，这里有 {count} 处同名用法无法解析",
                ),
            )
    for symbol, places in _by_cause(stale).items():
        yield _finding(
            sides,
            symbol,
            sorted(places, key=lambda s: (s.doubt is not None, s.use.is_import, s.use.file.path, s.use.line)),
        )


def _judge(sides: Sides, file: SourceFile, node: Node, was: Symbol, now: Gap) -> _Stale | None:
    """A reference that led somewhere and now does not: proved, in doubt, or none of our business."""
    use = Use(file, node)
    if now is Gap.UNKNOWN:
        return None
    if isinstance(was, Module):
        return _Stale(use, None) if now is Gap.ABSENT or (use.is_import and not sides.is_changed(file, node)) else None
    if file.language.may_be_hidden(sides.after, file, was):
        return None
    owner = owner_of(sides.before, was)
    if owner and file.language.family == "c" and _is_declared_by_macro(sides, owner, was.name):
        return None
    if now is Gap.OUTSIDE:
        if not owner or _owner_now(sides, file, node) is None:
            unchanged_import = (
                use.is_import and not sides.is_changed(file, node) and was.file.path not in sides.after.snapshot.files
            )
            return _Stale(use, None) if unchanged_import else None
        if is_marked_override(was) or re.search(rf"super(\(.*\))?\.{was.name}\b", text_of(was.node)):
            return None
        if not is_distinctive(was.name) and not was.name.startswith("_"):
            return _Stale(use, _FROM_OUTSIDE)
        return _Stale(use, None if file.language.compiled else _FROM_OUTSIDE)
    if owner and not file.language.nominal and _is_supplied_elsewhere(sides, file, node):
        return _Stale(use, _FROM_ELSEWHERE)
    return _Stale(use, None)


def _is_declared_by_macro(sides: Sides, owner: Definition, name: str) -> bool:
    """Whether the struct now has a line such as `BITFIELD(name);`."""
    current = sides.counterpart(owner, in_after=True)
    declaration = rf"(?m)^\s*[A-Z][A-Z0-9_]*\([^()]*\b{re.escape(name)}\b[^()]*\);"
    return current is not None and re.search(declaration, text_of(current.node)) is not None


def _owner_now(sides: Sides, file: SourceFile, node: Node) -> Definition | None:
    receiver = sides.after.receiver(file, node)
    holders = sides.after.type_of(file, receiver) if receiver else sides.after.class_at(file, node)
    return (
        next(iter(definitions_in(holders)), None)
        if receiver or not any(i.alias == text_of(node) for i, _ in file.imports)
        else None
    )


def _is_supplied_elsewhere(sides: Sides, file: SourceFile, node: Node) -> bool:
    name, after, owner = text_of(node), sides.after, _owner_now(sides, file, node)
    if owner and any(
        not isinstance(after.member((sub,), name, file.language), Gap) for sub in subclasses_of(after, owner)
    ):
        return True
    assignment = re.compile(rf"(?<!\bself)(?<!\bthis)\.{re.escape(name)} = ")
    return any(
        assignment.search(after.snapshot.text(path) or "") for path in after.paths_mentioning(name, file.language)
    )


def _is_defined_anywhere(resolver: Resolver, member: Definition) -> bool:
    """Counts a key or a keyword too, since an object literal or a namespace makes a member out of one."""
    name = re.escape(member.name)
    made = re.compile(rf"\b{name}['\"]?\??\s*(:(?!:)|=(?!=))")
    files = list(resolver.files_with(member.name, resolver.paths_mentioning(member.name, member.file.language)))
    defined = any(d.name == member.name and (d.scope is None or d.owner) for file in files for d in file.definitions)
    return defined or (not member.file.language.nominal and any(made.search(file.text) for file in files))


def _by_cause(stale: dict[Symbol, dict[tuple[str, int], _Stale]]) -> dict[Symbol, list[_Stale]]:
    """A class that went speaks for its members, and a module for what was in it."""
    causes: dict[Symbol, dict[tuple[str, int], _Stale]] = defaultdict(dict)
    modules = {path: symbol for symbol in stale if isinstance(symbol, Module) for path in symbol.files}
    for symbol, places in stale.items():
        cause = symbol
        while isinstance(cause, Definition) and cause.parent in stale:
            cause = cause.parent
        cause = modules.get(cause.file.path, cause) if isinstance(cause, Definition) else cause
        causes[cause] |= places
    return {cause: list(places.values()) for cause, places in causes.items()}


def _finding(sides: Sides, symbol: Symbol, places: list[_Stale]) -> Finding:
    first = places[0]
    name = symbol.qualified if isinstance(symbol, Definition) else next(iter(symbol.files), symbol.location)
    fate, cause = _fate(sides, symbol, first.use.file)
    where = sides.describe([place.use for place in places])
    consequence = (
        Phrase("It no longer compiles.", "这会导致编译失败。")
        if first.use.file.language.compiled
        else Phrase("It fails as soon as that line runs.", "该行一执行就会出错。")
    )
    return Finding(
        check="removed-name",
        verdict="may-break" if first.doubt else "breaks",
        title=where
        + Phrase(f" still {'uses' if len(places) == 1 else 'use'} `{name}`, which ", f" 仍在使用 `{name}`，但它")
        + fate,
        why=Phrase(
            f"`{text_of(first.use.node)}` at {first.use.file.path}:{first.use.line} led to `{name}` before, "
            "and now leads nowhere. ",
            f"{first.use.file.path}:{first.use.line} 的 `{text_of(first.use.node)}` 原本指向 `{name}`，"
            "现在已找不到定义。",
        )
        + (first.doubt or consequence),
        fix=Phrase("Update ", "请修改 ")
        + where
        + Phrase(f", since `{name}` ", f"，因为 `{name}` ")
        + fate
        + Phrase("; or keep the old name until its users have moved.", "；或者在使用方迁移完之前保留旧名字。"),
        citations=[*cause, *sides.cite_uses([place.use for place in places])],
        subject=subject_of(symbol) if isinstance(symbol, Definition) else None,
        fingerprint=fingerprint("removed-name", symbol.key if isinstance(symbol, Definition) else symbol.location),
    )


def _fate(sides: Sides, symbol: Symbol, user: SourceFile) -> tuple[Phrase, list[Citation]]:
    """What became of it, worded to follow "which", with the lines that show it."""
    if isinstance(symbol, Module):
        moved = next((new for path in symbol.files if (new := sides.new_paths.get(path, path)) != path), None)
        if moved:
            return Phrase(f"moved to {moved}", f"已移到 {moved}"), []
        still_there = any(path in sides.after.snapshot.files for path in symbol.files)
        return Phrase("is no longer imported", "已不再被导入") if still_there else Phrase("was deleted", "已被删除"), []
    was = sides.cite(symbol, roles.REMOVED)
    if renamed := sides.renamed_definitions.get(symbol.key):
        fate = Phrase(f"was renamed to `{renamed.name}`", f"已改名为 `{renamed.name}`")
        return fate, [sides.cite(renamed, roles.CHANGED)]
    for twin in sides.new_definitions.get(symbol.qualified, ()):
        if (path := twin.file.path) != symbol.file.path:
            return Phrase(f"moved to {path}", f"已移到 {path}"), [was, sides.cite(twin, roles.ADDED)]
    home = sides.after.file(symbol.file.path)
    if home and (twins := home.by_qualified_name.get(symbol.qualified)):
        reach = Phrase("is no longer imported, exported or inherited there", "在那里已不再被导入、导出或继承")
        return reach, [sides.cite(twins[0], roles.DEFINED)]
    return Phrase("was removed", "已被删除"), [was]

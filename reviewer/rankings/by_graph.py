"""Clues to affected files from the references, in both directions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from indexer.files import is_test
from indexer.syntax.references import is_distinctive, references
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Gap, Module, definitions_in, is_name, line_of, text_of
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.checks.defects import defect_at, holders_of
from reviewer.rankings.blend import Clue
from reviewer.reach import Reached
from reviewer.tokens import words_in

_NAMES_FOLLOWED = 150
_FUNCTIONS_FOLLOWED = 8
_NAMESAKE_FILES = 12
_CALLED = re.compile(r"\b([A-Za-z_]\w{3,})\(")


def use_reason(reached: Reached) -> Phrase:
    changed, through = reached.origin.qualified, reached.through.qualified
    verb = Phrase("uses", "使用了") if reached.use.sure else Phrase("may use", "可能使用了")
    if reached.hops == 1:
        return verb + Phrase(f" `{changed}`", f" `{changed}`")
    return verb + Phrase(f" `{through}`, which leads to `{changed}`", f" `{through}`，进而用到 `{changed}`")


def users(change: Change, direct: bool) -> Iterator[Clue[str]]:
    best: dict[tuple[str, object], Reached] = {}
    for reached in change.reached:
        if (reached.hops == 1) == direct:
            best.setdefault((reached.use.file.path, reached.through.key), reached)
    for (path, _), reached in best.items():
        yield Clue(path, reached.weight, use_reason(reached), reached.use.line)


def users_of_the_old_form(change: Change) -> Iterator[Clue[str]]:
    """Those of a definition that went, or whose parameters or type changed: they may have to be edited."""
    for edit in change.weightiest_edits:
        old, new = edit.old, edit.new
        if old and (
            not new or edit.is_renamed or edit.is_reshaped or text_of(old.declared_type) != text_of(new.declared_type)
        ):
            first = {use.file.path: use for use in reversed(change.uses(old)) if use.file.path not in change.paths}
            reason = Phrase(f"uses `{old.qualified}`, whose form changed", f"使用了形式已改变的 `{old.qualified}`")
            for path, use in first.items():
                yield Clue(path, (1 if use.sure else 0.4) / len(first) ** 0.5, reason, use.line)


def _changed_references(change: Change) -> Iterator[tuple[Resolver, SourceFile, Node]]:
    """The first reference to each name on the changed lines."""
    budget = _NAMES_FOLLOWED
    for changed in sorted(change.written, key=lambda file: is_test(file.path)):
        old, new = change.parsed(changed)
        for side, file, lines in ((change.after, new, changed.added), (change.before, old, changed.removed)):
            for name in sorted(words_in(lines.values())) if file else ():
                if (
                    file
                    and len(name) > 2
                    and (node := next((n for n in references(file, name) if line_of(n) in lines), None))
                ):
                    yield side, file, node
                    if (budget := budget - 1) == 0:
                        return


def used_and_lacking(change: Change) -> tuple[list[Clue[str]], list[Clue[str]]]:
    """The files that define what the changed lines use, and those that lack what the new lines expect of them."""
    used, lacking = [], []
    for side, file, node in _changed_references(change):
        name, found = text_of(node), side.resolve(file, node)
        for definition in definitions_in(found)[:3]:
            reason = Phrase(
                f"defines `{definition.qualified}`, which the changed lines use",
                f"定义了改动的行用到的 `{definition.qualified}`",
            )
            used.append(
                Clue(
                    definition.file.path,
                    1 / len(side.snapshot.mentioning(name) or [file]) ** 0.5,
                    reason,
                    definition.line,
                )
            )
        if side is change.before:
            continue
        if (defect := defect_at(side, file, node)) and (functions := defect.functions):
            reason = Phrase(
                f"defines `{name}`, which a new call does not fit", f"定义了 `{name}`，但新的调用与它不匹配"
            )
            lacking.append(Clue(functions[0].file.path, 1, reason, functions[0].line))
        elif (
            isinstance(found, Gap) and not any(path not in change.paths for path in change.base.mentioning(name)[:50])
        ) or found is Gap.ABSENT:
            reason = Phrase(f"lacks `{name}`, which the new lines expect", f"缺少新代码需要的 `{name}`")
            lacking += [
                Clue(path, 1, reason, line) for path, line in _holders(side, file, node) if isinstance(found, Gap)
            ]
    return used, lacking


def _holders(resolver: Resolver, file: SourceFile, node: Node) -> list[tuple[str, int]]:
    """Where a name that was not found was looked for."""
    holders = holders_of(resolver, file, node) or Gap.UNKNOWN
    modules = [] if isinstance(holders, Gap) else [holder for holder in holders if isinstance(holder, Module)]
    return [(d.file.path, d.line) for d in definitions_in(holders)] + [
        (p, 1) for m in modules for p in m.files if len(m.files) < 3
    ]


def used_by_changed_functions(change: Change) -> Iterator[Clue[str]]:
    """What a changed function calls may now be called in a state that it does not expect."""
    functions = [edit.new for edit in change.weightiest_edits if edit.old and edit.new and edit.new.kind == "function"]
    for function in functions[:_FUNCTIONS_FOLLOWED]:
        file = function.file
        for name in sorted(set(_CALLED.findall(text_of(function.node))))[: _NAMES_FOLLOWED // 4]:
            spread = len(change.head.mentioning(name))
            node = next(file.mentions(name, function.node), None) if spread <= 4 * _NAMESAKE_FILES else None
            for callee in definitions_in(change.after.resolve(file, node))[:2] if node and is_name(node) else ():
                reason = Phrase(
                    f"defines `{name}`, which `{function.qualified}` calls",
                    f"定义了 `{function.qualified}` 调用的 `{name}`",
                )
                yield Clue(callee.file.path, 1 / max(1, spread) ** 0.5, reason, callee.line)


def namesakes(change: Change) -> Iterator[Clue[str]]:
    """Another definition by the same name: a base, an override, a prototype, another platform's copy."""
    for edit in change.weightiest_edits:
        definition = edit.old or edit.definition
        paths = [
            p for p in change.after.paths_mentioning(definition.name, definition.file.language) if p not in change.paths
        ]
        if definition.is_constructor or len(paths) > _NAMESAKE_FILES * (4 if is_distinctive(definition.name) else 1):
            continue
        twins = {
            f.path: d
            for f in change.after.files_with(definition.name, paths)
            for d in f.outline
            if d.name == definition.name
        }
        reason = Phrase(f"also defines `{definition.name}`", f"也定义了 `{definition.name}`")
        for path, twin in twins.items():
            yield Clue(path, (2 if edit.is_reshaped or not edit.new else 1) / len(twins), reason, twin.line)

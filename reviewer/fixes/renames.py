"""Carrying a rename to the places that it missed: of a definition, or of a keyword."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from indexer.syntax.calls import callees, passed_parameters
from indexer.syntax.hierarchy import overridden_by
from indexer.syntax.references import places_naming
from indexer.syntax.signatures import Parameter
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, definitions_in, line_of, parts_of, text_of
from reviewer.change import Change
from reviewer.checks.calls import possible_calls, reshaped
from reviewer.checks.sides import Sides
from reviewer.edits import subject_of
from reviewer.findings import Finding
from reviewer.fixes.rewrites import NoPatch, Rewrite, cited_in_head


def renamed_definition(change: Change, finding: Finding) -> Iterator[Rewrite]:
    renames = [edit for edit in change.edits if edit.is_renamed]
    for edit in renames if finding.check in ("removed-name", "override") else ():
        if edit.old and edit.new and finding.subject in (subject_of(edit.old), subject_of(edit.new)):
            yield from _carried(change, finding, edit.old, edit.new)


def _carried(change: Change, finding: Finding, old: Definition, new: Definition) -> Iterator[Rewrite]:
    paths = change.after.paths_mentioning(old.name, old.file.language)
    cited = {(citation.path, citation.start_line) for citation in cited_in_head(change.head, finding)}
    # An override that kept the old name would silently stop being called, so it follows too, with its callers.
    overrides = [
        d
        for file in change.after.files_with(old.name, paths if old.owner else [])
        for d in file.outline
        if d.name == old.name and d.owner and f"{d.owner}.{new.name}" not in file.by_qualified_name
        if old.key in {base.key for base in overridden_by(change.before, d)}
    ]
    yield from (Rewrite.of(override.file, override.name_node, new.name) for override in overrides)
    following = {override.key for override in overrides}
    for file, node in places_naming(change.after, old.name, paths):
        if text_of(node) != old.name:  # an alias stays as it is
            continue
        was, now = change.before.resolve(file, node), change.after.resolve(file, node)
        led_there = old.key in {d.key for d in definitions_in(was)}
        suspected = was is Gap.UNKNOWN and (file.path, line_of(node)) in cited
        is_lost = isinstance(now, Gap) or file.language.is_unlinked(change.after, definitions_in(now))
        if (is_lost and (led_there or suspected)) or following & {d.key for d in definitions_in(now)}:
            if not old.owner and not change.after.receiver(file, node):
                _refuse_capture(change, file, node, new)
            yield Rewrite.of(file, node, _spelled(node, old, new))
            yield from _listed_in_all(file, old.name, new.name) if file.in_import(node) else ()


def _refuse_capture(change: Change, file: SourceFile, node: Node, new: Definition) -> None:
    if any(other.key != new.key for other in definitions_in(change.after.lookup(file, new.name, node))):
        place = f"{file.path}:{line_of(node)}"
        raise NoPatch(f"`{new.name}` already means something else at {place}", f"`{new.name}` 在 {place} 已有别的含义")


def _spelled(node: Node, old: Definition, new: Definition) -> str:
    """In `{ name }` one word is both a key and a variable, and only one of them was renamed."""
    if not any(part and part.type.startswith("shorthand_") for part in (node, node.parent)):
        return new.name
    if old.owner:
        return f"{new.name}: {old.name}"
    return new.name if node.type.endswith("_pattern") else f"{old.name}: {new.name}"


def _listed_in_all(file: SourceFile, old: str, new: str) -> Iterator[Rewrite]:
    for listing in file.top.get("__all__", ()):
        yield from (Rewrite.of(file, node, new) for node in file.mentions(old, listing.node) if text_of(node) == old)


def renamed_keyword(change: Change, finding: Finding) -> Iterator[Rewrite]:
    sides = Sides.of(change)
    for edit in reshaped(sides) if finding.check == "call-misfit" else ():
        for file, name in possible_calls(sides, edit) if subject_of(edit.definition) == finding.subject else ():
            was, now = callees(change.before, file, name), callees(change.after, file, name)
            if now is Gap.UNKNOWN and edit.old and edit.new and _is_cited(finding, file, name):
                was, now = [edit.old], [edit.new]
            call = change.after.call_of(file, name)
            if isinstance(was, Gap) or isinstance(now, Gap) or not call or subject_of(now[0]) != finding.subject:
                continue
            before = passed_parameters(change.before, file, name, was[0]) or ()
            after = passed_parameters(change.after, file, name, now[0]) or ()
            renames = {a: b for a, b in _respelled(before, after) if _is_used_alike(was[0], now[0], a, b)}
            for argument in parts_of(call.child_by_field_name("arguments")):
                keyword = argument.child_by_field_name("name") if argument.type == "keyword_argument" else None
                if keyword and text_of(keyword) in renames:
                    yield Rewrite.of(file, keyword, renames[text_of(keyword)])


def _is_cited(finding: Finding, file: SourceFile, node: Node) -> bool:
    return any((c.path, c.start_line) == (file.path, line_of(node)) for c in finding.citations)


def _respelled(before: tuple[Parameter, ...], after: tuple[Parameter, ...]) -> Iterator[tuple[str, str]]:
    """Parameters that kept their place, type and default under a new name."""
    kept = {p.name for p in before} & {p.name for p in after}
    for one, other in zip(before, after, strict=False):
        if not kept & {one.name, other.name} and (one.default, one.type) == (other.default, other.type):
            yield one.name, other.name


def _is_used_alike(was: Definition, now: Definition, old: str, new: str) -> bool:
    """`timeout` that becomes `timeout_ms` and is then divided by 1000 is a new parameter, not a new name."""
    either = re.compile(rf"\b({re.escape(old)}|{re.escape(new)})\b")

    def uses(function: Definition, name: str) -> set[str]:
        body = function.part("body") or function.node
        rows = {node.start_point[0] for node in function.file.mentions(name, body) if node.type == "identifier"}
        return {"".join(either.sub("_", function.file.lines[row]).split()) for row in rows}

    return uses(was, old) <= uses(now, new) | uses(now, old)

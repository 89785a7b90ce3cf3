"""An override that no longer matches its base, or an abstract member that a class no longer supplies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.syntax.calls import passed_parameters
from indexer.syntax.hierarchy import implementers_of, is_closed, is_marked_override, owner_of, subclasses_of
from indexer.syntax.resolver import Resolver
from indexer.syntax.signatures import arguments_of, can_stand_in, misfit
from indexer.syntax.symbols import Definition, Gap, definitions_in, text_of
from indexer.syntax.uses import Use, uses_of
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.checks.sides import Sides
from reviewer.edits import Edit, subject_of
from reviewer.findings import Finding, fingerprint

_LACKS = Phrase("lacks", "缺少")
_MISMATCHES = Phrase("no longer matches", "不再匹配")
_ORPHANED = Phrase("still overrides the removed", "仍在重写已被删除的")
_NO_CALL_YET = Phrase("No call was found that passes what it cannot take.", "尚未发现会传入它无法接受的参数的调用。")
_NOW_AN_OVERLOAD = Phrase(
    "It still compiles, but is no longer called in the base's place.", "仍能编译，但不会再代替基类方法被调用。"
)
_FROM_A_LIBRARY = Phrase("A base class from a library may supply it.", "库中的基类可能提供它。")
_IMPLICIT = Phrase(
    "Nothing declares that it implements the interface, though it did.", "它原本实现了该接口，但没有显式声明。"
)


@dataclass(frozen=True)
class _Problem:
    kind: Phrase
    at: Definition  # the override, or the class that lacks one
    base: Definition | None
    doubt: Phrase | None = None


def mismatched_overrides(sides: Sides) -> Iterator[Finding]:
    found: dict[tuple[str, Phrase], dict[Definition, _Problem]] = defaultdict(dict)
    causes = {}
    for edit in sides.edits:
        for name in _names_at_stake(edit):
            for derived, implied in _derived(sides, edit):
                problem, earlier = _problem(sides.after, derived, name, implied), sides.counterpart(derived)
                if not problem or not earlier or not sides.counts(problem.at.file, problem.at.name_node):
                    continue
                if _problem(sides.before, earlier, name, implied and sides.counterpart(implied)):
                    continue
                base = problem.base or edit.old or edit.definition
                causes[base.qualified] = base, problem.base is not None
                found[base.qualified, problem.kind][problem.at] = problem
    for (name, kind), problems in found.items():
        yield _finding(sides, *causes[name], kind, sorted(problems.values(), key=lambda p: p.doubt is not None))


def _names_at_stake(edit: Edit) -> set[str]:
    method = edit.definition
    if method.kind != "function" or not method.owner or method.is_constructor:
        return set()
    became_abstract = (
        edit.new and "abstract" in edit.new.captures and not (edit.old and "abstract" in edit.old.captures)
    )
    lost_an_overload = edit.old and edit.new and edit.old.overloads > edit.new.overloads
    changed = became_abstract or lost_an_overload or edit.is_reshaped or edit.is_renamed or not edit.new
    return {side.name for side in (edit.old, edit.new) if side} if changed else set()


def _derived(sides: Sides, edit: Edit) -> list[tuple[Definition, Definition | None]]:
    """The classes that the edit bears on, each with the interface that it implements without saying so, if any."""
    method = edit.definition
    if method.parent and method.parent.kind == "extension":
        block = method.parent if edit.new else sides.counterpart(method.parent, in_after=True)
        return [(block, None)] if block else []
    old_owner = owner_of(sides.before, edit.old) if edit.old else None
    owner = owner_of(sides.after, edit.new) if edit.new else old_owner and sides.counterpart(old_owner, in_after=True)
    if not owner:
        return []
    declared = [owner, *subclasses_of(sides.after, owner)]
    if not method.file.language.embeds:
        return [(derived, None) for derived in declared]
    files = sides.after.files_with(owner.name, sides.after.paths_mentioning(owner.name, owner.file.language))
    checked = [
        d
        for file in files
        for d in file.definitions
        if d.kind == "extension" and (d.name == owner.name or d in declared)
    ]
    interface = sides.counterpart(owner) if "abstract" in method.captures else None
    implicit = (
        [sides.counterpart(d, in_after=True) for d in implementers_of(sides.before, interface)] if interface else []
    )
    unchecked = [d for d in implicit if d and d.name not in {block.name for block in checked}]
    return [*((block, None) for block in checked), *((derived, owner) for derived in unchecked)]


def _problem(resolver: Resolver, derived: Definition, name: str, implied: Definition | None) -> _Problem | None:
    language = derived.file.language
    bases = [implied, *resolver.ancestors(implied)] if implied else resolver.ancestors(derived)
    inherited = [member for base in bases for member in base.members.get(name, ())]
    own = derived.members.get(name, [])
    closed = is_closed(resolver, derived)
    if language.embeds:
        supplied = resolver.member(
            (derived,) if implied else resolver.type_of(derived.file, derived.name_node), name, language
        )
        own, closed = definitions_in(supplied), supplied is Gap.ABSENT
    elif language.name == "rust" and derived.kind != "extension":
        return None
    doubt = _IMPLICIT if implied else None
    for method in own:
        matches = any(can_stand_in(method, base) for base in inherited)
        if method.kind != "function" or matches or (language.implicit_this and not closed):
            continue
        if inherited and (is_marked_override(method) or not language.implicit_this):
            return _Problem(
                _MISMATCHES, method, inherited[0], doubt or _doubt_in_python(resolver, method, inherited[0])
            )
        if (
            not inherited
            and closed
            and is_marked_override(method)
            and not language.tolerates_absence(method.file, method.name_node)
            and name not in language.builtins
        ):
            return _Problem(_ORPHANED, method, None)
    concrete = [member for member in [*own, *inherited] if "abstract" not in member.captures or member in own]
    for base in inherited:
        if (
            "abstract" in base.captures
            and not any(can_stand_in(m, base) for m in concrete)
            and _must_be_whole(resolver, derived)
        ):
            if not closed and language.embeds:
                return None
            return _Problem(
                _LACKS, derived, base, doubt or (None if closed or language.name == "rust" else _FROM_A_LIBRARY)
            )
    if language.implicit_this and own and inherited and not any(can_stand_in(m, b) for m in own for b in inherited):
        return _Problem(_MISMATCHES, own[0], inherited[0], _NOW_AN_OVERLOAD)
    return None


def _must_be_whole(resolver: Resolver, derived: Definition) -> bool:
    """Whether a class is meant to have instances."""
    if re.search(r"\b(abstract|interface|trait|type)\b", derived.header) and not derived.file.language.embeds:
        return False
    if derived.file.language.name not in ("python", "c++"):
        return True
    own_abstract = any("abstract" in member.captures for members in derived.members.values() for member in members)
    lineage = " ".join(d.file.lines[d.line - 1] for d in [derived, *resolver.ancestors(derived)])
    enforced = derived.file.language.compiled or re.search(r"\bABC|Protocol", lineage)
    return bool(enforced) and not own_abstract and not subclasses_of(resolver, derived)


def _doubt_in_python(resolver: Resolver, override: Definition, base: Definition) -> Phrase | None:
    """With no compiler, a mismatch is proved only by a call to the base that the override could not take."""
    if override.file.language.compiled:
        return None
    for use in uses_of(resolver, base):
        call = resolver.call_of(use.file, use.node)
        if call and use.sure and not text_of(call).startswith("super("):
            arguments = arguments_of(use.file, call)
            taken, given = (passed_parameters(resolver, use.file, use.node, method) for method in (override, base))
            if taken is not None and given is not None and misfit(taken, arguments) and not misfit(given, arguments):
                return None
    return _NO_CALL_YET


def _finding(sides: Sides, base: Definition, in_after: bool, kind: Phrase, problems: list[_Problem]) -> Finding:
    first, uses = problems[0], [Use(problem.at.file, problem.at.name_node) for problem in problems]
    title = (
        verbatim(f"`{first.at.qualified}`")
        + Phrase(" at ", "（")
        + sides.describe(uses)
        + Phrase(" ", "）")
        + kind
        + verbatim(f" `{base.qualified}`")
    )
    calls = [use for use in uses_of(sides.after, base, limit=60) if use.sure] if in_after else []
    compiled = first.at.file.language.compiled
    consequence = (
        Phrase("It no longer compiles.", "这会导致编译失败。")
        if compiled
        else Phrase("It raises TypeError when it is used.", "使用时会抛出 TypeError。")
    )
    return Finding(
        check="override",
        verdict="may-break" if first.doubt else "breaks",
        title=title,
        why=Phrase(
            f"`{first.at.qualified}` agreed with its base before the change. ",
            f"改动之前 `{first.at.qualified}` 与其基类是一致的。",
        )
        + (first.doubt or consequence),
        fix=Phrase(
            f"Bring `{first.at.qualified}` into line with `{base.qualified}`.",
            f"请让 `{first.at.qualified}` 与 `{base.qualified}` 保持一致。",
        ),
        citations=[
            sides.cite(base, roles.DEFINED if in_after else roles.REMOVED),
            *sides.cite_uses(uses, roles.DERIVED),
            *(sides.cite(call, roles.CALLER) for call in calls[:3]),
        ],
        subject=subject_of(base),
        fingerprint=fingerprint("override", base.key, kind.en),
    )

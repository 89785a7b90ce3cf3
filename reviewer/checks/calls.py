"""A call that fitted its function before the change and does not after."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from indexer.syntax.calls import callees, misfit_of
from indexer.syntax.hierarchy import owner_of, subclasses_of
from indexer.syntax.references import is_distinctive, places_naming
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, Gap, line_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase
from reviewer import roles
from reviewer.checks.sides import Sides
from reviewer.edits import Edit, subject_of
from reviewer.findings import Finding, Unchecked, fingerprint

_HARMLESS_DECORATORS = re.compile(
    r"@(\w+\.)*(staticmethod|classmethod|abstractmethod|overload|override|final|cache|lru_cache|wraps|deprecated"
    r"|contextmanager|asynccontextmanager|dataclass|define|frozen|s)\b"
)
_DECORATED = Phrase("A decorator may change what it accepts.", "装饰器可能改变它接受的参数。")
_UNCHECKED_ARITY = Phrase(
    "JavaScript lets the call through, so the values are silently dropped or undefined.",
    "JavaScript 不会报错，参数会被悄悄丢弃或变成 undefined。",
)
_UNKNOWN_RECEIVER = Phrase(
    "The receiver's type could not be worked out, but no other method of this name fits the call either.",
    "无法推断接收者的类型，但其他同名方法也都不匹配这次调用。",
)


def misfitting_calls(sides: Sides) -> Iterator[Finding | Unchecked]:
    broken: dict[tuple[str, str], dict[tuple[str, int], tuple[Use, Phrase, Phrase | None]]] = defaultdict(dict)
    changed: dict[tuple[str, str], Definition] = {}
    seen: set[tuple[str, int]] = set()
    for edit in reshaped(sides):
        unresolved: dict[str, int] = defaultdict(int)
        for file, node in possible_calls(sides, edit):
            if (file.path, node.start_byte) in seen or not sides.counts(file, node):
                continue
            now, was = callees(sides.after, file, node), callees(sides.before, file, node)
            doubt = None
            if now is Gap.UNKNOWN and edit.old and edit.new and edit.new.owner and not edit.new.is_constructor:
                if not misfit_of(sides.after, file, node, [edit.new]) or misfit_of(
                    sides.before, file, node, [edit.old]
                ):
                    continue
                if not is_distinctive(edit.new.name) or not misfit_of(
                    sides.after, file, node, _namesakes(sides, edit.new)
                ):
                    unresolved[file.path] += file.path in sides.after.snapshot.mentioning(edit.new.owner)
                    continue
                now, was, doubt = [edit.new], [edit.old], _UNKNOWN_RECEIVER
            if isinstance(now, Gap) or isinstance(was, Gap):
                continue
            problem = misfit_of(sides.after, file, node, now)
            if problem and not misfit_of(sides.before, file, node, was):
                seen.add((file.path, node.start_byte))
                changed[now[0].key] = edit.new if edit.new in now and edit.new else now[0]
                place = Use(file, node, sure=doubt is None), problem, doubt or doubt_of_call(file, now[0])
                broken[now[0].key].setdefault((file.path, line_of(node)), place)
        for path, count in unresolved.items():
            if count:
                name = edit.definition.name
                yield Unchecked(
                    path=path,
                    reason=Phrase(
                        f"the parameters of `{name}` changed, "
                        f"and {count} of the calls by that name here could not be resolved",
                        f"`{name}` 的参数已改变，这里有 {count} 处同名调用无法解析",
                    ),
                )
    for key, places in broken.items():
        yield _finding(sides, changed[key], sorted(places.values(), key=lambda place: place[2] is not None))


def reshaped(sides: Sides) -> list[Edit]:
    """The edits that can change what a call must pass, one for each name."""
    edits = {}
    for edit in sides.edits:
        definition = edit.definition
        owner = definition.parent
        if (
            definition.kind == "variable"
            and owner
            and owner.kind == "class"
            and owner.file.language.has_field_constructor(owner)
        ):
            edits[owner.key] = Edit(edit.file, owner, owner)
        elif edit.is_renamed or definition.kind == "variable":
            continue
        elif (
            edit.is_reshaped
            or (definition.kind == "function" and (not edit.new or (not edit.old and definition.owner)))
            or (definition.kind == "function" and edit.old and edit.old.header != definition.header)
            or (definition.kind == "function" and edit.old and edit.old.overloads != definition.overloads)
        ):
            edits[definition.key] = edit
    return list(edits.values())


def possible_calls(sides: Sides, edit: Edit) -> Iterator[tuple[SourceFile, Node]]:
    definition = edit.definition
    language, searches = definition.file.language, {}
    if definition.is_constructor or definition.kind == "class":
        owner = (
            definition
            if definition.kind == "class"
            else owner_of(sides.after if edit.new else sides.before, definition)
        )
        for built in [owner, *subclasses_of(sides.after, owner)] if owner else []:
            paths = sides.users(built.name, language)
            searches[built.name] = paths
            for name in ("super", "this", "cls", language.constructor):
                searches[name] = sorted({*searches.get(name, ()), *({built.file.path} & set(paths))})
    elif edit.old or any(
        not isinstance(sides.before.member((b,), definition.name, language), Gap) for b in _bases(sides, definition)
    ):
        searches[definition.name] = sides.users(definition.name, language)
    for name, paths in searches.items():
        for file, node in places_naming(sides.reader, name, paths):
            if sides.after.call_of(file, node):
                yield file, node


def _bases(sides: Sides, method: Definition) -> list[Definition]:
    owner = owner_of(sides.after, method)
    return sides.after.ancestors(owner) if owner else []


def _namesakes(sides: Sides, method: Definition) -> list[Definition]:
    files = sides.after.files_with(method.name, sides.after.paths_mentioning(method.name, method.file.language))
    return [d for file in files for d in file.definitions if d.name == method.name and d.owner]


def doubt_of_call(caller: SourceFile, function: Definition) -> Phrase | None:
    if caller.language.name == "javascript":
        return _UNCHECKED_ARITY
    decorated = caller.language.name == "python" and re.search(
        r"^[ \t]*@", _HARMLESS_DECORATORS.sub("", function.header), re.M
    )
    return _DECORATED if decorated else None


def _finding(sides: Sides, function: Definition, places: list[tuple[Use, Phrase, Phrase | None]]) -> Finding:
    use, problem, doubt = places[0]
    uses = [use for use, _, _ in places]
    name, where = function.owner if function.is_constructor else function.qualified, sides.describe(uses)
    consequence = (
        Phrase("It no longer compiles.", "这会导致编译失败。")
        if use.file.language.compiled
        else Phrase("It raises TypeError as soon as it runs.", "该调用一执行就会抛出 TypeError。")
    )
    return Finding(
        check="call-misfit",
        verdict="may-break" if doubt else "breaks",
        title=Phrase(f"The call to `{name}` at ", f"对 `{name}` 的调用（") + where + Phrase(" ", "）") + problem,
        why=Phrase(f"The call fitted `{name}` before, and now it ", f"这次调用原本与 `{name}` 匹配，现在它")
        + problem
        + Phrase(". ", "。")
        + (doubt or consequence),
        fix=Phrase("Change the call at ", "请修改 ")
        + where
        + Phrase(
            f" to fit the new parameters, or have `{name}` accept the old form too.",
            f" 的调用以匹配新参数，或让 `{name}` 同时兼容旧写法。",
        ),
        citations=[sides.cite(function, roles.CHANGED), *sides.cite_uses(uses, roles.CALLER)],
        subject=subject_of(function),
        fingerprint=fingerprint("call-misfit", function.key),
    )

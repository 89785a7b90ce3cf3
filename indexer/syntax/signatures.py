"""A function's parameters, a call's arguments, and whether they fit."""

import re
from dataclasses import dataclass
from enum import Enum

from tree_sitter import Node

from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, is_name, parts_of, text_of
from kb.phrase import Phrase, counted

_REST = ("list_splat", "rest_pattern", "spread_", "variadic_", "...")
_NOT_PASSED = ("receiver_parameter", "attribute_item", "decorator")


class Passing(Enum):
    POSITION = "only by position"
    EITHER = "by position or by name"
    NAME = "only by name"
    REST = "any number, by position"
    NAMED_REST = "any number, by name"


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing = Passing.POSITION
    default: str | None = None  # empty for an optional parameter that has none
    type: str = ""


@dataclass(frozen=True)
class Arguments:
    positional: int
    keywords: tuple[str, ...]
    spread: bool  # there may be more than can be seen


def parameters_of(function: Definition) -> tuple[Parameter, ...] | None:
    """Including `self`. None where the definition has no parameter list that can be read."""
    node = function.part("parameters")
    if node is None or node.has_error or "annotation" in function.captures:
        return None
    if is_name(node):
        return (Parameter(text_of(node)),)
    passing = Passing.EITHER if function.file.language.name == "python" else Passing.POSITION
    found: list[Parameter] = []
    for part in node.children:
        if part.type == "positional_separator":
            found = [Parameter(p.name, Passing.POSITION, p.default, p.type) for p in found]
        elif part.type == "keyword_separator":
            passing = Passing.NAME
        elif (part.is_named or part.type == "...") and not part.is_extra and part.type not in _NOT_PASSED:
            found += _read_parameter(part, passing)
            if found and found[-1].passing is Passing.REST:
                passing = Passing.NAME
    return tuple(found)


def _read_parameter(node: Node, passing: Passing) -> list[Parameter]:
    fields = [node.children_by_field_name(field) for field in ("name", "pattern", "declarator", "left")]
    names = next(
        (nodes for nodes in fields if nodes),
        [] if node.child_by_field_name("type") and len(parts_of(node)) == 1 else (parts_of(node) or [node])[:1],
    )
    if node.type == "spread_parameter":
        names = parts_of(node)[-1:]
    if text_of(node) == "void" or (names and text_of(names[0]) == "this"):
        return []
    shapes = [node.type, *(name.type for name in names)]
    if any(shape.startswith("dictionary_splat") for shape in shapes):
        passing = Passing.NAMED_REST
    elif any(shape.startswith(_REST) for shape in shapes):
        passing = Passing.REST
    value = next(filter(None, map(node.child_by_field_name, ("value", "default_value", "right"))), None)
    default = " ".join(text_of(value).split()) if value else "" if node.type == "optional_parameter" else None
    declared = " ".join(text_of(node.child_by_field_name("type")).lstrip(":").split())
    spelled = ["self"] if node.type == "self_parameter" else [text_of(name).strip("*&.[] ") for name in names]
    return [Parameter(name, passing, default, declared) for name in spelled or [""]]


def arguments_of(file: SourceFile, call: Node) -> Arguments:
    node = call.child_by_field_name(file.language.calls[call.type][1])
    if node is None:
        return Arguments(0, (), False)
    if node.type in ("generator_expression", "template_string"):
        return Arguments(1, (), node.type == "template_string")
    parts = [part for part in parts_of(node) if part.type not in _NOT_PASSED]
    keywords = tuple(text_of(part.child_by_field_name("name")) for part in parts if part.type == "keyword_argument")
    spreads = [
        part for part in parts if part.type.startswith((*_REST, "dictionary_splat")) or text_of(part) == "__VA_ARGS__"
    ]
    many_results = file.language.name == "go" and len(parts) == 1 and parts[0].type == "call_expression"
    if node.has_error:
        return Arguments(0, (), True)
    return Arguments(len(parts) - len(keywords) - len(spreads), keywords, bool(spreads) or many_results)


def misfit(parameters: tuple[Parameter, ...], arguments: Arguments) -> Phrase | None:
    """What is wrong with a call, worded to follow "the call". None when it fits, or may."""
    manners = {parameter.passing for parameter in parameters}
    ordered = [p for p in parameters if p.passing in (Passing.POSITION, Passing.EITHER)]
    by_name = {p.name for p in parameters if p.passing in (Passing.EITHER, Passing.NAME)}
    taken = ordered[: arguments.positional]
    for keyword in arguments.keywords:
        if keyword not in by_name and Passing.NAMED_REST not in manners:
            return Phrase(f"passes `{keyword}=`, which it does not take", f"传入了它不接受的 `{keyword}=`")
        if any(p.name == keyword and p.passing is Passing.EITHER for p in taken):
            return Phrase(f"passes `{keyword}` twice", f"把 `{keyword}` 传了两次")
    if arguments.positional > len(ordered) and Passing.REST not in manners:
        return Phrase(
            f"passes {counted(arguments.positional, 'argument')} where it takes {len(ordered)}",
            f"传入了 {arguments.positional} 个参数，而它只接受 {len(ordered)} 个",
        )
    left = [*ordered[arguments.positional :], *(p for p in parameters if p.passing is Passing.NAME)]
    missing = [
        p.name or p.type for p in left if p.default is None and p.name not in by_name.intersection(arguments.keywords)
    ]
    if missing and not arguments.spread:
        names = ", ".join(f"`{name}`" for name in missing)
        return Phrase(f"lacks {names}, which it requires", f"缺少它必需的 {names}")
    return None


def can_stand_in(override: Definition, base: Definition) -> bool:
    """Whether a method takes what its base does. True where that cannot be told."""
    own, wanted, language = parameters_of(override), parameters_of(base), override.file.language
    if own is None or wanted is None:
        return True
    if language.implicit_this:  # overloads are told apart by their types, of which `T` stands for any
        pairs = [(_bare(one.type), _bare(other.type)) for one, other in zip(own, wanted, strict=False)]
        return len(own) == len(wanted) and all(
            one == other or len(other) <= 2 or other.isupper() for one, other in pairs
        )
    if language.nominal:
        return len(own) == len(wanted)
    ordered = [p for p in wanted if p.passing in (Passing.POSITION, Passing.EITHER)]
    named = tuple(p.name for p in wanted if p.passing is Passing.NAME)
    if language.family == "ecmascript":  # extra arguments are dropped
        return sum(p.default is None and p.passing is Passing.POSITION for p in own) <= len(ordered) or len(
            wanted
        ) > len(ordered)
    return not misfit(own, Arguments(len(ordered), named, spread=len(wanted) > len(ordered) + len(named)))


def _bare(declared: str) -> str:
    """A type without its package or its type arguments."""
    return re.split(r"[.: ]", re.sub(r"<.*>", "", declared))[-1]


def accepts_all_calls_of(new: Definition, old: Definition) -> bool:
    """Whether the barest and the fullest call of the old function both fit the new."""
    was, now = parameters_of(old), parameters_of(new)
    if was is None or now is None:
        return True
    ordered = [p for p in was if p.passing in (Passing.POSITION, Passing.EITHER)]
    named = [p for p in was if p.passing is Passing.NAME]
    fullest = Arguments(len(ordered), tuple(p.name for p in named), False)
    barest = Arguments(
        sum(p.default is None for p in ordered), tuple(p.name for p in named if p.default is None), False
    )
    return not misfit(now, fullest) and not misfit(now, barest)

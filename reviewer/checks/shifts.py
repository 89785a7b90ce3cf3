"""The ways in which a function's behaviour can shift, each with a test of whether a call relies on the old way."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from indexer.syntax.signatures import Arguments, Passing, parameters_of
from indexer.syntax.symbols import Definition, line_of, parts_of, text_of
from indexer.syntax.uses import Use
from kb.phrase import Phrase, verbatim
from reviewer.change import Change
from reviewer.edits import Edit
from reviewer.tokens import is_comment, words_in

_RAISED = re.compile(r"^\s*(?:.*\) )?(?:raise|throw(?: new)?) (?:\w+\.)*([A-Z]\w+)")
_NOTHING = re.compile(r"\b(None|null|undefined|nullptr|NULL|Optional|Option|Nullable)\b")
_RETURNS_NOTHING = re.compile(r"\breturn (None|null|undefined|nullptr|NULL|nil, nil)\b")
_RETURN = re.compile(r"\breturn\b")
_EXIT = re.compile(r"\W*(return|raise|throw|panic|bail|abort|goto)\b")
_KEYWORDS = frozenset("if not and or is in None null nil NULL self this len err true false True False let Some".split())
_SHAPES = {  # by the name of a type, or of a literal's node
    **dict.fromkeys(["list", "array"], "a list"),
    **dict.fromkeys(["dict", "dictionary", "object", "record"], "a mapping"),
    **dict.fromkeys(["iterator", "generator", "generator_expression"], "an iterator"),
    **dict.fromkeys(["str", "string"], "a string"),
    "bytes": "bytes",
    "set": "a set",
}
_TUPLES = ("expression_list", "tuple")


@dataclass(frozen=True)
class Call:
    use: Use
    node: Node
    arguments: Arguments
    filled: frozenset[str]  # the parameters that it passes by position

    @property
    def keeps_result(self) -> bool:
        outer = self.node.parent
        outer = outer.parent if outer and outer.type.startswith("await") else outer
        return outer is not None and outer.type != "expression_statement"

    def catches(self, exception: str) -> bool:
        outer = self.node.parent
        while outer and not (outer.type.startswith("try") and exception in words_in(_handlers(outer))):
            outer = outer.parent
        return outer is not None


@dataclass(frozen=True)
class Shift:
    kind: str
    what: Phrase  # worded to follow the function's name
    doubt: Phrase
    relies: Callable[[Call], bool]
    old_line: int | None
    new_line: int | None


def find_ignored_exceptions(change: Change) -> set[str]:
    """Return the exceptions that are not new when a function gains them: moved, renamed, or never caught."""
    removed_lines = (line for file in change.written for line in file.removed.values())
    moved = {found[1] for line in removed_lines if (found := _RAISED.match(line))}
    renamed = {edit.definition.name for edit in change.renamed_edits}
    return moved | renamed | {"AssertionError", "NotImplementedError"}


def shifts_in(
    change: Change, edit: Edit, old: Definition, new: Definition, ignored_exceptions: set[str]
) -> list[Shift]:
    shifts = [
        *_signature_shifts(old, new),
        *_result_shifts(edit, old, new),
        *_exception_shifts(edit, old, new, ignored_exceptions),
    ]
    return shifts or list(_removed_guards(change, edit, old))


def _signature_shifts(old: Definition, new: Definition) -> Iterator[Shift]:
    before, after = ({p.name: p for p in parameters_of(side) or () if p.name} for side in (old, new))
    if re.search(r"\basync\b", _opening(new)) and not re.search(r"\basync\b|Promise|Future", _opening(old)):
        yield Shift(
            "async",
            Phrase("is now async", "变成了异步函数"),
            Phrase(
                "A caller that does not await it gets a promise of the result, not the result.",
                "没有 await 的调用方拿到的不再是结果本身。",
            ),
            lambda call: (
                "await" not in (call.node.parent.type if call.node.parent else "")
                and ".await" not in text_of(call.node.parent)
            ),
            old.line,
            new.line,
        )
    was, now = (
        [n for n, p in side.items() if n in before and n in after and p.passing is not Passing.NAME]
        for side in (before, after)
    )
    if moved := {name for name, other in zip(was, now, strict=False) if name != other and sorted(was) == sorted(now)}:
        yield Shift(
            "order",
            Phrase(f"now takes ({', '.join(now)}) in another order", f"的参数顺序变成了 ({', '.join(now)})"),
            Phrase(
                "A call by position now gives each value to another parameter, unless that was meant.",
                "除非有意如此，按位置传参的调用会把值传给别的参数。",
            ),
            lambda call: bool(moved & call.filled),
            old.line,
            new.line,
        )
    for name in before.keys() & after.keys():
        one, other = (side[name].default for side in (before, after))
        if one and other and one.replace("'", '"') != other.replace("'", '"'):
            yield Shift(
                f"default {name}",
                Phrase(
                    f"now has `{name}={other}` by default, not `{one}`",
                    f"的 `{name}` 默认值从 `{one}` 变成了 `{other}`",
                ),
                Phrase(
                    "A caller that leaves it out gets the new value, which may be meant.",
                    "省略该参数的调用方会得到新值，这也可能是有意的。",
                ),
                lambda call, name=name: (
                    name not in {*call.filled, *call.arguments.keywords} and not call.arguments.spread
                ),  # type: ignore[misc]
                _line_with(old, name),
                _line_with(new, name),
            )


def _result_shifts(edit: Edit, old: Definition, new: Definition) -> Iterator[Shift]:
    was, now = (" ".join(text_of(side.part("type")).lstrip(":").split()) for side in (old, new))
    returns = [number for number, line in edit.added_lines.items() if _RETURN.search(line) and not is_comment(line)]
    empty = [number for number in returns if _RETURNS_NOTHING.search(edit.added_lines[number])]
    could_be_empty = _NOTHING.search(was + old.header) or _RETURNS_NOTHING.search(text_of(old.node))
    if (
        not could_be_empty
        and _RETURN.search(text_of(old.node))
        and (empty or (was and returns and _NOTHING.search(now)))
    ):
        yield Shift(
            "nullable",
            Phrase("can now return nothing", "现在可能返回空值"),
            Phrase(
                "A caller that uses the result fails on the empty one, if it can meet that case.",
                "如果遇到这种情况，直接使用返回值的调用方会出错。",
            ),
            lambda call: call.keeps_result,
            None,
            (empty or returns)[0],
        )
    shapes = [
        _returned_shapes(side) or {_SHAPES.get(_outer(declared), "")} - {""}
        for side, declared in ((old, was), (new, now))
    ]
    if not shapes[0] and _joins_others(old, new):
        shapes[0] = {"one value"}
    if returns and all(shapes) and not shapes[0] & shapes[1]:
        one, other = (" or ".join(sorted(side)) for side in shapes)
        yield Shift(
            "result",
            Phrase(f"now returns {other}, not {one}", f"的返回值从 {one} 变成了 {other}"),
            Phrase(
                "A caller may use the result in a way that only the old one allowed.",
                "调用方的用法可能只适用于原来的返回值。",
            ),
            lambda call: call.keeps_result,
            None,
            returns[0],
        )


def _outer(declared: str) -> str:
    """`list` of `typing.List[int]`."""
    return re.split(r"[\[<]", declared)[0].rpartition(".")[2].lower().strip("\"'")


def _returned(function: Definition) -> list[Node]:
    keywords = [node for node in function.file.mentions("return", function.node) if node.type == "return"]
    return [value for keyword in keywords for value in parts_of(keyword.parent)[:1]]


def _joins_others(old: Definition, new: Definition) -> bool:
    """Whether what Python returned alone is now one item of a tuple."""
    was, now = ({text_of(value) for value in _returned(side)} for side in (old, new))
    items = {text_of(item) for value in _returned(new) if value.type in _TUPLES for item in parts_of(value)}
    return new.file.language.name == "python" and bool((was - now - {"None"}) & items)


def _returned_shapes(function: Definition) -> set[str]:
    """What the `return` statements plainly build."""
    shapes = set()
    for value in _returned(function):
        if value.type in _TUPLES and len(parts_of(value)) > 1:
            shapes.add(f"{len(parts_of(value))} values")
        elif shape := _SHAPES.get(value.type.removesuffix("_comprehension")):
            shapes.add(shape)
    return shapes


def _exception_shifts(edit: Edit, old: Definition, new: Definition, ignored: set[str]) -> Iterator[Shift]:
    was, now = (
        {found[1] for line in text_of(side.node).split("\n") if (found := _RAISED.match(line))} for side in (old, new)
    )
    for number, line in edit.added_lines.items():
        raised = _RAISED.match(line)
        if not raised or raised[1] in was or raised[1] in ignored:
            continue
        name, dropped = raised[1], sorted(was - now)
        instead = Phrase(f", not `{dropped[0]}`", f"，而不是 `{dropped[0]}`") if dropped else verbatim("")
        yield Shift(
            f"raises {name}",
            Phrase(f"now raises `{name}`", f"现在会抛出 `{name}`") + instead,
            Phrase(
                "The caller does not catch it there, though something above it may.",
                "调用处没有捕获它，但更上层可能会。",
            ),
            lambda call, name=name: not any(map(call.catches, (name, "Exception", "BaseException", "Throwable"))),  # type: ignore[misc]
            None,
            number,
        )


def _removed_guards(change: Change, edit: Edit, old: Definition) -> Iterator[Shift]:
    for keyword in old.file.mentions("if", old.node):
        statement = keyword.parent
        condition, body = (statement and statement.child_by_field_name(field) for field in ("condition", "consequence"))
        if (
            not statement
            or not condition
            or not body
            or not all(n in edit.removed_lines for n in (line_of(statement), body.end_point[0] + 1))
        ):
            continue
        tested = words_in([text_of(condition)]) - _KEYWORDS
        exits = any(_EXIT.match(line) for line in text_of(body).split("\n")[:4])
        still_guards = any(re.search(r"\b(if|assert\w*|match|switch)\b|\?", line) for line in edit.added_lines.values())
        if exits and tested and not tested <= change.added_words and not still_guards and len(edit.removed_lines) < 25:
            shown = change.masker.known_secrets.mask(" ".join(text_of(condition).split()))[:80]
            yield Shift(
                f"guard {sorted(tested)}",
                Phrase("no longer checks ", "不再检查 ") + verbatim(f"`{shown}`"),
                Phrase(
                    "What the check turned away now goes through, unless it is stopped elsewhere.",
                    "除非别处有拦截，原先被挡住的情况现在会继续执行。",
                ),
                lambda call: True,
                line_of(statement),
                None,
            )


def _opening(function: Definition) -> str:
    body = function.part("body")
    return function.header + function.file.source[
        function.node.start_byte : body.start_byte if body else function.node.end_byte
    ].decode(errors="replace")


def _line_with(function: Definition, parameter: str) -> int:
    return next(map(line_of, function.file.mentions(parameter, function.part("parameters"))), function.line)


def _handlers(statement: Node) -> list[str]:
    clauses = [part for part in statement.children if part.type in ("except_clause", "catch_clause")]
    untyped = ["Exception" for clause in clauses if re.match(r"except:|catch ?(\(\w+(: \w+)?\))? ?\{", text_of(clause))]
    return untyped + [text_of(clause).partition("\n")[0] for clause in clauses]

"""Syntax patterns, run by ast-grep."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

from ast_grep_py import Config, SgNode, SgRoot

from indexer.syntax.languages import language_for
from reviewer.rules.rule import Syntax

_METAVARIABLE = re.compile(r"\$\$?([A-Z_][A-Z\d_]*)")
_ELLIPSIS = re.compile(r"\$\$\$[A-Z\d_]*")
# Where a fragment may stand. Alone, `gets($A)` is a declaration in C, and `fmt.Println($A)` a conversion in Go.
_CALL_SETTINGS = {"go": "func f() {\n%s\n}", "c": "void f() {\n%s;\n}"}
_SETTINGS = ("%s\n", "%s;", "class C {\n%s\n}", *_CALL_SETTINGS.values())


def grammar_of(syntax: Syntax, path: str) -> str | None:
    """The grammar to read a file with, if the pattern is for its language."""
    language = language_for(path)
    name = "tsx" if path.lower().endswith(".tsx") else language.name.replace("++", "pp") if language else None
    return name if name in _grammars(syntax) else None


def _grammars(syntax: Syntax) -> list[str]:
    return [*syntax.language, *["tsx"] * ("typescript" in syntax.language)]


def fault_of(syntax: Syntax) -> str | None:
    """Why ast-grep cannot run it, or could never match it."""
    for grammar in _grammars(syntax):
        try:
            _parsed("", grammar).find(_config(syntax, grammar))
        except Exception as error:  # it raises the base class
            causes = re.findall(r"(?m)^ +(?:\d+|error): (.*)", str(error).partition("Stack backtrace")[0])
            return " ".join((causes[-1] if causes else str(error).partition("\n")[0]).split())
    for pattern in _patterns_in([{"pattern": syntax.pattern}, syntax.rule, syntax.constraints, syntax.utils]):
        if not any(_is_code(pattern, grammar) for grammar in _grammars(syntax)):
            return f"`{' '.join(pattern.split())}` is not valid {' or '.join(syntax.language)}"
    return None


def find(syntax: Syntax, text: str, grammar: str) -> Iterator[tuple[range, str]]:
    """The lines and the text of each match."""
    for node in _parsed(text, grammar).find_all(_config(syntax, grammar)):
        start, matched = node.range().start.line + 1, node.text().rstrip()
        yield range(start, start + matched.count("\n") + 1), matched


@lru_cache(maxsize=8)
def _parsed(text: str, grammar: str) -> SgNode:
    return SgRoot(text, grammar).root()


def _config(syntax: Syntax, grammar: str) -> Config:
    rule = {"pattern": syntax.pattern} if syntax.rule is None else syntax.rule
    config = {"rule": rule, "constraints": syntax.constraints, "utils": syntax.utils}
    return cast(Config, _with_calls_in_place(config, grammar))


def _with_calls_in_place(part: Any, grammar: str) -> Any:
    if isinstance(part, list):
        return [_with_calls_in_place(item, grammar) for item in part]
    if not isinstance(part, dict):
        return part
    placed = {key: _with_calls_in_place(value, grammar) for key, value in part.items()}
    pattern = part.get("pattern")
    if grammar in _CALL_SETTINGS and isinstance(pattern, str):
        setting, plain = _CALL_SETTINGS[grammar], _as_code(pattern.strip(), "x")
        call = SgRoot(setting % plain, grammar).root().find(kind="call_expression")
        if call and call.text() == plain:
            placed["pattern"] = {"context": setting % pattern.strip(), "selector": "call_expression"}
    return placed


def _patterns_in(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(part.get("pattern"), str):
        yield part["pattern"]
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from _patterns_in(inner)


def _as_code(pattern: str, ellipsis: str) -> str:
    return _METAVARIABLE.sub(r"\1", _ELLIPSIS.sub(ellipsis, pattern))


def _is_code(pattern: str, grammar: str) -> bool:
    """ast-grep takes `f($A` without complaint, and then matches nothing."""
    # An ellipsis stands for arguments, for statements or members, or for something optional.
    spaced = re.sub(rf"(?<=[{{;])\s*{_ELLIPSIS.pattern}", "", pattern)
    readings = {_as_code(text, filler) for text in (pattern, spaced) for filler in ("x", "", "T x", "x: T")}
    return any(_is_sound(SgRoot(setting % code, grammar).root()) for code in readings for setting in _SETTINGS)


def _is_sound(root: SgNode) -> bool:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.kind() == "ERROR" or (not node.is_named() and not node.text() and node.kind() != ";"):
            return False
        waiting += node.children()
    return True

"""Source read by regular expressions. The parsers are what is being measured, so they have no say in a label."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from indexer.files import has_generated_path, is_test
from indexer.git.diff import FileChange

_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_HASH_PROSE = re.compile(rf"""#[^\n]*|\"{{3}}.*?\"{{3}}|'{{3}}.*?'{{3}}|{_QUOTED}""", re.S)
_SLASH_PROSE = re.compile(rf"//[^\n]*|/\*.*?\*/|`[^`]*`|{_QUOTED}", re.S)
_MEMBER = r"^[ \t]*(?:public|protected|private|internal|static) [\w<>\[\],.? ]*?(\w+)\("


@dataclass(frozen=True)
class Dialect:
    suffixes: str
    definition: str  # a pattern whose one matching group is the name
    prose: re.Pattern[str] = _SLASH_PROSE


_DIALECTS = (
    Dialect(".py", r"\b(?:def|class) (\w+)|^(\w+)(?:: [^=\n]+)? = ", _HASH_PROSE),
    Dialect(".rb", r"\b(?:def|class|module) (?:self\.)?(\w+)", _HASH_PROSE),
    Dialect(".go", r"^func (?:\([^)]*\) )?(\w+)|^(?:type|var|const) (\w+)"),
    Dialect(".rs", r"\b(?:fn|struct|enum|trait|type) (\w+)|\b(?:const|static) (\w+):"),
    Dialect(
        ".ts .tsx .mts .js .jsx .mjs .cjs",
        r"\b(?:function\*?|class|interface|enum) (\w+)|^(?:export )?(?:const|let|var|type) (\w+)",
    ),
    Dialect(".java .kt", rf"\b(?:class|interface|enum|record|fun) (\w+)|{_MEMBER}"),
    Dialect(".cs", rf"\b(?:class|interface|enum|record|struct) (\w+)|{_MEMBER}"),
    Dialect(".php", r"\b(?:function|class|interface|trait) (\w+)"),
    Dialect(".c .h .cc .cpp .hpp", r"^# *define (\w+)|^\w[\w *]*[ *](\w+)\("),
)
_BY_SUFFIX = {suffix: dialect for dialect in _DIALECTS for suffix in dialect.suffixes.split()}


def dialect_of(path: str) -> Dialect | None:
    return None if has_generated_path(path) else _BY_SUFFIX.get(PurePosixPath(path).suffix)


def is_product_code(path: str) -> bool:
    return dialect_of(path) is not None and not is_test(path)


def code_of(lines: list[str], dialect: Dialect) -> str:
    """The same lines with no comments, and with each string emptied."""

    def blank(prose: re.Match[str]) -> str:
        return ("" if prose[0][0] in "#/" else '""') + "\n" * prose[0].count("\n")

    return dialect.prose.sub(blank, "\n".join(lines))


def definitions(code: str, dialect: Dialect) -> dict[str, list[int]]:
    """Each defined name, with the offsets at which it ends."""
    found: dict[str, list[int]] = {}
    for match in re.finditer(dialect.definition, code, re.M):
        group = match.lastindex or 0
        found.setdefault(match[group], []).append(match.end(group))
    return found


def changes_code(change: FileChange) -> bool:
    """More than comments, strings and layout."""
    dialect = dialect_of(change.path)
    sides = (change.old_lines, change.new_lines)
    return dialect is not None and len({"".join(code_of(lines, dialect).split()) for lines in sides}) > 1


def bracketed(code: str, start: int) -> list[str] | None:
    """The items between the parenthesis at `start` and its partner."""
    if not code.startswith("(", start):
        return None
    items, depth, begin = [], 0, start + 1
    for mark in re.compile(r"[-=]>|(?<=\w)<|(?<! )>|[()\[\]{},]").finditer(code, start):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            items.append(code[begin : mark.start()].strip())
            begin = mark.end()
        if depth == 0:
            return [item for item in items if item] if mark[0] == ")" else None
    return None

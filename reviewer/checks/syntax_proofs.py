"""The syntax errors that no newer version of a language explains.

A parser always lags its language, so a token that it does not expect proves nothing. New syntax does not leave a
bracket or a string open, misalign indentation, or end a statement before its required part.
"""

import io
import re
import tokenize
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import line_of

_BRACKETS = ("()", "[]", "{}")
_COMMENT_OR_LITERAL = re.compile(
    r"//.*|/\*(?s:.*?)\*/|\"\"\"\n(?s:\\.|[^\\])*?\"\"\"|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'|`[^`]*`"
)
_MISSING_OPERAND = re.compile(rb"(?:=|&&|\|\||(?<!\+)\+|(?<!-)-)\s*[;)}]")
_STATEMENT_END = re.compile(rb"[ \t]*(?://|[\n;}]|\Z)")
_PYTHON_LEXICAL_ERROR = re.compile(r"unterminated|unmatched|never closed|does not match|null bytes")


def is_balanced(text: str) -> bool:
    return _are_paired(Counter(_COMMENT_OR_LITERAL.sub("", text)))


def has_unpaired_bracket(file: SourceFile) -> bool:
    """The parser's tokens must agree with the text, in which a regular expression or a raw string may hold one."""
    return not is_balanced(file.text) and not _are_paired(Counter(token.type for token in _iterate_tokens(file.root)))


def _are_paired(counts: Counter[str]) -> bool:
    return all(counts[pair[0]] == counts[pair[1]] for pair in _BRACKETS)


def _iterate_tokens(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.children
        if not node.child_count and not node.is_missing:
            yield node


def find_truncated_statement(file: SourceFile, errors: list[Node]) -> int | None:
    """In Go or Java, the line of an open string, an operator without an operand, or a missing last token."""
    if all(node.is_missing and _STATEMENT_END.match(file.source, node.end_byte) for node in errors):
        return line_of(errors[0])
    code = _COMMENT_OR_LITERAL.sub(_replace_literal, file.text).encode(errors="replace")
    if match := re.search(b'"', code) or _MISSING_OPERAND.search(code):
        return code.count(b"\n", 0, match.start()) + 1
    return None


def _replace_literal(match: re.Match[str]) -> str:
    return (" " if match[0].startswith("/") else "0") + "\n" * match[0].count("\n")


def is_python_error_proved(error: SyntaxError) -> bool:
    """Whether the error is lexical, or its line ends where the statement needs more."""
    if isinstance(error, IndentationError) or _PYTHON_LEXICAL_ERROR.search(error.msg):
        return True
    line = error.text or ""
    if not error.offset or not line.strip():
        return False
    parsed = line[: error.offset - 1].rstrip()
    remainder = line[error.offset - 1 :].strip()
    is_at_line_end = not remainder or remainder.startswith("#")
    return is_at_line_end and not parsed.endswith(":")  # `keyword:` may open a new kind of block


def find_python_lexical_error(text: str) -> tuple[int, str] | None:
    """The line and the message of an open string or bracket, which an earlier parse error may hide."""
    openings: list[tokenize.TokenInfo] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type != tokenize.OP:
                continue
            if token.string in ("(", "[", "{"):
                openings.append(token)
            elif token.string in (")", "]", "}"):
                opening = openings.pop().string if openings else ""
                if opening + token.string not in _BRACKETS:
                    return token.start[0], f"unmatched '{token.string}'"
    except tokenize.TokenError as error:
        message, (line, _) = error.args
        if "EOF" in message and openings:
            return openings[-1].start[0], f"'{openings[-1].string}' was never closed"
        if "unterminated" in message or "EOF" in message:
            return line, message
    except IndentationError as error:
        return error.lineno or 1, error.msg
    except SyntaxError, ValueError:
        pass
    return None

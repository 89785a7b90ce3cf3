"""A file that parsed before and no longer does, and conflict markers."""

import ast
import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml
from tree_sitter import Node

from indexer.files import is_document, is_test
from indexer.git.diff import FileChange
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import line_of
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.syntax_proofs import (
    find_python_lexical_error,
    find_truncated_statement,
    has_unpaired_bracket,
    is_balanced,
    is_python_error_proved,
)
from reviewer.findings import Finding, Unchecked, fingerprint

_JSON_WITH_COMMENTS = re.compile(
    r"(^|/)(\.vscode/|\.devcontainer/|[tj]sconfig|\.eslintrc|deno\.json|\.babelrc|biome\.json)"
)
_STRICT_JSON = re.compile(r"(^|/)(package|package-lock|npm-shrinkwrap|composer)\.json$")
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*+")|//.*|/\*(?s:.*?)\*/')
_JSON_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\\n])*+")|,(?=\s*[\]}])')
_JSONC = Phrase("Its reader may accept comments and trailing commas.", "读取它的程序也可能允许注释和尾随逗号。")
_JSON5 = Phrase("Its reader may accept JSON5.", "读取它的程序也可能接受 JSON5。")
_FIXTURE = Phrase("It may be a test fixture that is broken on purpose.", "它可能是故意写坏的测试数据。")
_EXAMPLE = Phrase("In a document, they may be an example.", "在文档中，这也可能只是示例。")
_GRAMMAR = Phrase("It may be valid syntax that the parser does not know.", "也可能是解析器不认识的合法语法。")


@dataclass(frozen=True)
class _Error:
    line: int
    message: str
    doubt: Phrase | None = None


def syntax_errors(change: Change) -> Iterator[Finding | Unchecked]:
    for file in change.files:
        if not file.new_path or not file.hunks:
            continue
        opening = next((number for number, line in file.added.items() if line.startswith("<<<<<<< ")), None)
        if opening and any(line.startswith(">>>>>>> ") for line in file.added.values()):
            error = _Error(opening, "", _EXAMPLE if is_document(file.path) else None)
            yield _finding(change, file, error, Phrase(" has unresolved conflict markers", " 中有未解决的冲突标记"))
            continue
        old, new = change.parsed(file)
        found = _code_error(old, new) if new else _data_error(file)
        if found:
            if found.doubt is _GRAMMAR and new and new.language.family == "c":  # macros garble sound C all the time
                yield _partly_parsed(file, found.line)
            else:
                yield _finding(
                    change, file, found, Phrase(" no longer parses: ", " 已无法解析：") + verbatim(found.message)
                )
        elif new and (line := next((n for n in map(line_of, _find_errors(new.root)) if n in file.added), None)):
            yield _partly_parsed(file, line)


def _partly_parsed(file: FileChange, line: int) -> Unchecked:
    return Unchecked(path=file.path, reason=Phrase(f"line {line} could not be parsed", f"第 {line} 行无法解析"))


def _code_error(old: SourceFile | None, new: SourceFile) -> _Error | None:
    """`old` is None for an added file, which counts as having parsed before."""
    if new.language.name == "python":
        return _find_new_python_error(old, new)
    old_errors = _find_errors(old.root) if old else []
    # Macros and regular expressions defeat the other grammars, and the scan for truncated statements.
    is_regular = new.language.name in ("go", "java")
    errors = _find_errors(new.root) if old or is_regular else []
    was_balanced = is_balanced(old.text if old else "")
    if not errors or (len(errors) <= len(old_errors) and is_balanced(new.text) >= was_balanced):
        return None
    if was_balanced and has_unpaired_bracket(new) and not (new.language.family == "c" and "#else" in new.text):
        return _Error(line_of(errors[0]), "its brackets do not balance")
    line = find_truncated_statement(new, errors) if is_regular else None
    if line and not (old and old_errors and find_truncated_statement(old, old_errors)):
        return _Error(line, "syntax error")
    return None if old_errors else _Error(line_of(errors[0]), "syntax error", _GRAMMAR)


def _find_new_python_error(old: SourceFile | None, new: SourceFile) -> _Error | None:
    error = _find_python_error(new)
    old_error = _find_python_error(old) if old and error else None
    if not error or (old_error and (error.doubt or not old_error.doubt)):
        return None
    # This interpreter may be older than the project's, so the grammar must agree, save on indentation.
    return error if new.root.has_error or "indent" in error.message or "\0" in new.text else None


def _find_python_error(file: SourceFile) -> _Error | None:
    text = file.text if "\0" in file.text else file.source.decode(errors="replace")
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(text)
        except SyntaxError as error:
            if is_python_error_proved(error):
                return _Error(error.lineno or 1, error.msg)
            lexical_error = find_python_lexical_error(text)
            return _Error(*lexical_error) if lexical_error else _Error(error.lineno or 1, error.msg, _GRAMMAR)
        except ValueError, RecursionError, MemoryError:  # too deep for the interpreter's parser, which proves nothing
            pass
    return None


def _find_errors(root: Node) -> list[Node]:
    """The innermost error nodes, in source order."""
    errors, pending = [], [root]
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        if node.is_missing or (node.is_error and not inner):
            errors.append(node)
        pending += inner
    return sorted(errors, key=line_of)


def _data_error(file: FileChange) -> _Error | None:
    suffix = file.path.lower().rpartition(".")[2]
    if suffix not in ("json", "yaml", "yml", "toml") or not file.old_lines:
        return None
    old_text = "\n".join(file.old_lines)
    new_text = "\n".join(file.new_lines)
    error = _load_error(suffix, new_text)
    if not error or any(re.search(r"(?<!\$)\{\{|\{%|<%", line) for line in file.added.values()):
        return None
    if suffix == "json" and not _STRICT_JSON.search(file.path):
        return _find_jsonc_error(file.path, old_text, new_text, error)
    return None if _load_error(suffix, old_text) else error


def _find_jsonc_error(path: str, old_text: str, new_text: str, strict_error: _Error) -> _Error | None:
    """For a file that is not strict JSON, and whose reader may accept comments and trailing commas."""
    if _load_error("json", _strip_jsonc(old_text)):
        return None
    is_known_lenient = _JSON_WITH_COMMENTS.search(path) is not None
    if error := _load_error("json", _strip_jsonc(new_text)):
        return replace(error, doubt=_JSON5) if is_known_lenient else error
    return None if is_known_lenient or _load_error("json", old_text) else replace(strict_error, doubt=_JSONC)


def _strip_jsonc(text: str) -> str:
    """Remove comments and trailing commas, keeping the line numbers."""
    for pattern in (_JSON_COMMENT, _JSON_TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    return text


def _load_error(suffix: str, text: str) -> _Error | None:
    try:
        if suffix == "json":
            json.loads(text)
        elif suffix == "toml":
            tomllib.loads(text)
        else:  # events only, so no tag is acted on and no alias is expanded
            Counter(map(type, yaml.parse(text, yaml.CSafeLoader)))
    except json.JSONDecodeError as error:
        return _Error(error.lineno, error.msg)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        return _Error(int(line[1]) if line else text.count("\n") + 1, str(error))
    except yaml.MarkedYAMLError as error:
        return _Error(error.problem_mark.line + 1 if error.problem_mark else 1, error.problem or "")
    except yaml.YAMLError, RecursionError, ValueError:
        pass
    return None


def _finding(change: Change, file: FileChange, error: _Error, what: Phrase) -> Finding:
    line = max(1, min(error.line, len(file.new_lines)))
    is_fixture = re.search(r"(^|/)(testdata|fixtures?|data|examples?|syntax-tests)/", file.path) and is_test(file.path)
    doubt = error.doubt or (_FIXTURE if is_fixture else None)
    return Finding(
        check="syntax",
        verdict="may-break" if doubt else "breaks",
        title=verbatim(f"{file.path}:{line}") + what,
        why=Phrase("The parser rejects this file. ", "解析器拒绝该文件。") + doubt
        if doubt
        else Phrase("Whatever reads this file will reject it. ", "读取该文件的程序会拒绝它。"),
        fix=Phrase(f"Correct the syntax at or just before line {line}.", f"请修正第 {line} 行或其之前的语法。"),
        citations=[change.cite_new(file.path, line, roles.CHANGED)] if file.new_lines else [],
        fingerprint=fingerprint("syntax", file.path),
    )

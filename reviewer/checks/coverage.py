"""What a coverage report says of the changed lines."""

import base64
import copy
import hashlib
from collections.abc import Iterator
from itertools import groupby

from indexer.coverage import FileCoverage, read_coverage
from indexer.git.diff import FileChange
from indexer.syntax.languages import language_for
from indexer.syntax.source_file import SourceFile
from indexer.syntax.symbols import Definition, line_of
from kb.phrase import Phrase, counted, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.notes import untested_changes
from reviewer.findings import Finding, Review, Unchecked, fingerprint
from reviewer.rankings.by_coverage import reranked
from reviewer.summary import listing
from reviewer.tokens import is_comment

_CITED = 5
_QUOTED_LINES = 5
_MD5_LENGTH = 22  # in base64
_ABSENT = Phrase("the coverage report does not list it", "覆盖率报告中没有这个文件")


def with_coverage(change: Change, review: Review, report: bytes) -> Review:
    covered = {path: file for path, file in read_coverage(report, change.head).items() if file.ran}
    files = [file for file in change.source_files if file.added and (language_for(file.path) or file.path in covered)]
    listed = [file for file in files if file.path in covered]
    for file in listed:
        if (line := _misfit(change, file, covered[file.path])) is not None:
            stale = Phrase(
                f"the coverage report is stale, and was not used: it does not fit {file.path}:{line}",
                f"覆盖率报告已过期，未被采用：它与 {file.path}:{line} 对不上",
            )
            return review.adding([Unchecked(path=file.path, reason=stale, fatal=True)])
    # For each changed line that can run, the line that the report counts it under.
    statements = {file.path: _statements(change.after.file(file.path), file, covered[file.path]) for file in listed}
    ran = {(path, n): covered[path].ran[at] for path, lines in statements.items() for n, at in lines.items()}
    gaps = [Unchecked(path=file.path, reason=_ABSENT, fatal=not covered) for file in files if file.path not in covered]
    review = review.adding([*_unreached(change, ran), *gaps, *_unmeasured(change, covered)])
    reached = Phrase(
        f"; by the coverage report, tests reach {sum(ran.values())} of {counted(len(ran), 'changed line')} measured",
        f"；覆盖率报告测量了 {len(ran)} 行改动，测试执行到其中 {sum(ran.values())} 行",
    )
    return review.model_copy(
        update={
            "findings": _with_fewer_guesses(change, review.findings, covered),
            "tests": reranked(change, review, covered, statements),
            "coverage": review.coverage + reached if ran else review.coverage,
        }
    )


def _misfit(change: Change, file: FileChange, report: FileCoverage) -> int | None:
    """A line at which the report cannot be about this version of the file."""
    lines, source = file.new_lines, change.after.file(file.path)
    is_python = file.path.endswith(".py")
    for number in sorted(report.ran):
        if number > len(lines):
            return number
        text, checksum = lines[number - 1], report.checksums.get(number, "")
        # Tools that measure whole blocks list the blank lines in them, but none starts a block on one.
        is_empty = not text.strip() or (is_python and text.lstrip().startswith("#"))
        if is_empty and number > 1 and (is_python or number - 1 not in report.ran):
            return number
        if len(checksum) == _MD5_LENGTH and text.isascii() and checksum != _checksum(text):
            return number
    for name, number in sorted(report.functions):
        named = source.by_qualified_name.get(name, []) if source and is_python else []
        if named and not any(d.start_line <= number <= d.end_line for d in named):
            return number
    return None


def _checksum(line: str) -> str:
    return base64.b64encode(hashlib.md5(line.encode(), usedforsecurity=False).digest()).decode().rstrip("=")


def _statements(source: SourceFile | None, file: FileChange, report: FileCoverage) -> dict[int, int]:
    found = {}
    for number, text in file.added.items():
        if text.strip() and (number in report.ran or not is_comment(text)):
            start = number if number in report.ran or not source else _statement_start(source, number, text)
            if start in report.ran:
                found[number] = start
    return found


def _statement_start(source: SourceFile, number: int, text: str) -> int:
    """A report lists only the first line of a statement that spans several."""
    point = (number - 1, len(text) - len(text.lstrip()))
    node = source.root.descendant_for_point_range(point, point)
    while node and not node.type.endswith(("statement", "declaration", "definition", "block", "clause", "body")):
        node = node.parent
    return line_of(node) if node and node.type.endswith(("statement", "declaration")) else number


def _unreached(change: Change, ran: dict[tuple[str, int], bool]) -> Iterator[Finding]:
    missed = [place for place, did in ran.items() if not did]
    runs = [[place for _, place in run] for _, run in groupby(enumerate(missed), lambda p: (p[1][0], p[1][1] - p[0]))]
    spans = [(run[0][0], run[0][1], run[-1][1]) for run in runs]
    if spans:
        places = [verbatim(f"{path}:{first}" + f"-{last}" * (last > first)) for path, first, last in spans]
        yield Finding(
            check="coverage",
            verdict="note",
            title=Phrase(
                f"No test reaches {counted(len(missed), 'changed line')}: ", f"有 {len(missed)} 行改动没有测试执行到："
            )
            + listing(places),
            why=Phrase(
                "By the coverage report, these lines never ran, so passing tests say nothing of them.",
                "根据覆盖率报告，这些行从未被执行，因此测试通过并不能说明它们是对的。",
            ),
            citations=[
                change.cite_new(path, first, roles.CHANGED, min(last, first + _QUOTED_LINES - 1))
                for path, first, last in spans[:_CITED]
            ],
            fingerprint=fingerprint(
                "coverage", [(path, change.cite_new(path, n, roles.CHANGED).quote) for path, n in missed]
            ),
        )


def _is_measured(function: Definition, covered: dict[str, FileCoverage]) -> bool:
    report = covered.get(function.file.path)
    overloads = function.file.by_qualified_name.get(function.qualified, [function])  # their stubs have no lines
    return bool(report and any(n in report.ran for d in overloads for n in range(d.line, d.end_line + 1)))


def _unmeasured(change: Change, covered: dict[str, FileCoverage]) -> Iterator[Unchecked]:
    """Excluded from the report or written after it, such a function must not pass for a tested one."""
    for function in (edit.new for edit in change.source_edits if edit.new and edit.added_lines):
        is_code = function.kind == "function" and "body" in function.captures
        if is_code and function.file.path in covered and not _is_measured(function, covered):
            name = function.qualified
            yield Unchecked(
                path=function.file.path,
                reason=Phrase(f"the coverage report has no lines of `{name}`", f"覆盖率报告中没有 `{name}` 的任何一行"),
            )


def _with_fewer_guesses(change: Change, findings: list[Finding], covered: dict[str, FileCoverage]) -> list[Finding]:
    """The guess from syntax stays only for the functions that the report does not measure."""
    rest = copy.copy(change)
    rest.source_edits = [edit for edit in change.source_edits if not (edit.new and _is_measured(edit.new, covered))]
    kept = []
    for finding in findings:
        is_guess = finding.check == "untested"
        kept += [f.model_copy(update={"id": finding.id}) for f in untested_changes(rest)] if is_guess else [finding]
    return kept

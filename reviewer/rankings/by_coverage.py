"""The tests to run first, given a coverage report."""

import re
import shlex
from collections import defaultdict

from indexer.coverage import FileCoverage
from indexer.files import is_test
from indexer.syntax.symbols import Definition
from kb.phrase import Phrase, counted
from reviewer.change import Change
from reviewer.findings import Review, SuggestedTest

_LISTED = 10
_NAMES = 200


def reranked(
    change: Change, review: Review, covered: dict[str, FileCoverage], statements: dict[str, dict[int, int]]
) -> list[SuggestedTest]:
    """First those that the report shows reaching a changed line. Among the others that call changed functions,
    those whose functions' changed lines never ran give up their places."""
    reach: dict[str, int] = defaultdict(int)
    for path, lines in statements.items():
        for name, ran in covered[path].by_test.items():
            reach[name] += sum(line in ran for line in lines.values())
    named: dict[Definition, int] = {}
    for name in sorted((name for name in reach if reach[name]), key=lambda name: -reach[name])[:_NAMES]:
        if test := _test_named(change, name):
            named.setdefault(test, reach[name])
    ranks = {(test.path, test.name): rank for rank, test in enumerate(review.tests)}
    ordered = sorted(named, key=lambda test: ranks.get((test.file.path, test.qualified), len(ranks)))
    first = [_suggested(change, test, named[test]) for test in ordered]
    rest = [test for test in review.tests if not any((test.path, test.name) == (t.path, t.name) for t in first)]
    is_live = _callers(change, review, covered, statements)
    callers = iter(sorted((t for t in rest if (t.path, t.name) in is_live), key=lambda t: not is_live[t.path, t.name]))
    rest = [next(callers) if (test.path, test.name) in is_live else test for test in rest]
    return [*first, *rest][: max(_LISTED, len(review.tests))]


def _suggested(change: Change, test: Definition, lines: int) -> SuggestedTest:
    return SuggestedTest(
        path=test.file.path,
        name=test.qualified,
        line=test.line,
        reason=Phrase(
            f"runs {counted(lines, 'changed line')}, by the coverage report", f"覆盖率报告显示它执行了 {lines} 行改动"
        ),
        command=shlex.join(test.file.language.test_command(change.head, test)),
    )


def _flat(name: str) -> str:
    """LCOV turns all punctuation in a test's name into underscores."""
    return "_" + re.sub(r"[\W_]+", "_", name).strip("_") + "_"


def _test_named(change: Change, name: str) -> Definition | None:
    """The one test that a name ends in. A suite's name, or one that fits two tests equally, names none."""
    name = re.sub(r"\[.*|\|\w+$", "", name)  # pytest's parameters and phase
    last = re.split(r"::|[.#/]", name)[-1]
    spellings = {last, *(last[found.start() :] for found in re.finditer(r"(?<=_)[Tt]est", last))}
    paths = {path for spelling in spellings if spelling for path in change.head.mentioning(spelling)}
    files = filter(None, (change.after.file(path) for path in sorted(paths) if is_test(path) or path.endswith(".rs")))
    tests = [d for file in files for d in file.outline if d.is_test and _flat(name).endswith(_flat(d.name))]
    fits = {test: sum(_flat(part) in _flat(name) for part in _address(test)) for test in tests}
    best = [test for test, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


def _address(test: Definition) -> list[str]:
    return [*test.file.path.rpartition(".")[0].split("/"), *test.qualified.split(".")]


def _callers(
    change: Change, review: Review, covered: dict[str, FileCoverage], statements: dict[str, dict[int, int]]
) -> dict[tuple[str, str], bool]:
    """The tests that call changed functions, each with whether it may get to a changed line."""
    is_live: dict[tuple[str, str], bool] = defaultdict(bool)
    for edit in change.weightiest_edits:
        path, lines = edit.file.path, statements.get(edit.file.path, {})
        ran = [covered[path].ran[lines[number]] for number in edit.added_lines if number in lines]
        for use in change.uses(edit.new) if edit.new else ():
            if (test := use.user) and test.is_test:
                is_proved = any(
                    c.path == test.file.path and test.line <= (c.start_line or 0) <= test.end_line
                    for finding in review.findings
                    if finding.verdict == "breaks"
                    for c in finding.citations
                )
                is_live[test.file.path, test.qualified] |= any(ran) or not ran or is_proved
    return dict(is_live)

"""From failing tests to findings: one for each part of the change that they point at."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass

from indexer.files import is_document, is_test
from indexer.git.diff import FileChange
from indexer.syntax.symbols import Definition
from kb.phrase import Phrase, verbatim
from kb.secrets import mask
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.edits import subject_of
from reviewer.findings import Finding, Verdict, fingerprint
from reviewer.proving.messages import message_of
from reviewer.proving.runners.runner import Result
from reviewer.tokens import is_comment, words_in

CHECK = "failing-test"
_FINDINGS = 3
_TESTS_CITED = 3
_TESTS_TRACED = 200
_FRAME = re.compile(r"(?<![\w.-])([\w.-]+\.\w+):(\d+)")


@dataclass(frozen=True, eq=False)
class _Part:
    """The changed lines of one definition, or of a file."""

    file: FileChange
    added: dict[int, str]
    removed: dict[int, str]
    definition: Definition | None = None
    weight: float = 0


def findings_for(change: Change, failures: list[Result], verdict: Verdict) -> list[Finding]:
    parts = _parts(change)
    known: dict[object, _Part | None] = {}  # by message, and by test function
    causes: dict[_Part | None, list[Result]] = defaultdict(list)
    for failure in failures:
        message = message_of(failure)
        if alike := [known[sign] for sign in (message, failure.function) if sign in known]:
            cause = alike[0]
        elif len(known) > _TESTS_TRACED:
            cause = next(iter(causes))
        else:
            cause = _likeliest(change, parts if len(causes) < _FINDINGS else [p for p in causes if p], failure)
        known[message] = known[failure.function] = cause
        causes[cause].append(failure)
    return [_finding(change, part, failed, verdict) for part, failed in causes.items()]


def label(result: Result) -> str:
    name = mask(" ".join(result.name[:1000].split()))[:100]
    return "::".join(filter(None, [result.path, name])) or "test_command"


def _parts(change: Change) -> list[_Part]:
    edits = [_Part(e.file, e.added_lines, e.removed_lines, e.definition, e.weight) for e in change.weightiest_edits]
    files = [_Part(file, file.added, file.removed) for file in change.files if file.hunks]
    return [part for part in edits + files if part.added or part.removed]


def _likeliest(change: Change, parts: list[_Part], failure: Result) -> _Part | None:
    test, frames = _test_of(change, failure), _frames(failure)
    body = test.file.lines[test.start_line - 1 : test.end_line] if test else []
    said, spelled = words_in([message_of(failure, 2000)]), words_in(body)

    def likelihood(part: _Part) -> tuple[bool, float]:
        path, definition = part.file.path, part.definition
        lines = frames.get(posixpath.basename(path), [])
        altered = words_in(part.added.values()) ^ words_in(part.removed.values())
        score = part.weight + min(3, len(altered & said)) + min(2, len(altered & spelled) / 2)
        score += 6 * any(line in part.added for line in lines)
        if definition:
            score += 4 * any(definition.start_line <= line <= definition.end_line for line in lines)
            score += 2 * (definition.name in said | spelled)
        return not is_test(path) and not is_document(path), score

    return max(parts, key=likelihood, default=None)


def _frames(failure: Result) -> dict[str, list[int]]:
    """The lines that the trace names, by file name."""
    frames = defaultdict(list)
    for name, line in _FRAME.findall(re.sub(r"\S{300,}", "", failure.trace[:20_000])):
        frames[name].append(int(line))
    return frames


def _traced_lines(failure: Result, path: str) -> list[int]:
    return _frames(failure).get(posixpath.basename(path), [])


def _test_of(change: Change, result: Result) -> Definition | None:
    file = change.after.file(result.path)
    tests = [d for d in file.outline if d.is_test] if file else []
    _, plain = result.function
    named = [
        t for t in tests if f".{plain}".endswith(f".{t.qualified}") or f" > {result.name}".endswith(f" > {t.name}")
    ]
    lines = _traced_lines(result, result.path)
    traced = [test for test in named or tests if any(test.start_line <= line <= test.end_line for line in lines)]
    return next(iter(traced + named), None)


def _cite_test(change: Change, failure: Result) -> Citation | None:
    """The line that failed or, where the trace names none, the test's first."""
    test, length = _test_of(change, failure), len(change.head.lines(failure.path))
    first, last = (test.line, test.end_line) if test else (1, length)
    lines = [line for line in _traced_lines(failure, failure.path) if first <= line <= last]
    if not change.head.text(failure.path):
        return None
    return change.cite_new(failure.path, lines[0] if lines else first, roles.TEST)


def _cite_part(change: Change, part: _Part, failure: Result) -> Citation:
    lines, said = part.added or part.removed, words_in([message_of(failure, 2000)])
    traced = _traced_lines(failure, part.file.path) if part.added else []

    def telling(number: int) -> tuple[bool, bool, int]:
        text = lines[number]
        return number in traced, bool(text.strip()) and not is_comment(text), len(words_in([text]) & said)

    if part.added:
        return change.cite_new(part.file.path, max(lines, key=telling), roles.CHANGED)
    return change.cite_old(part.file.old_path or "", max(lines, key=telling), roles.REMOVED)


def _finding(change: Change, part: _Part | None, failures: list[Result], verdict: Verdict) -> Finding:
    first, more, definition = failures[0], len(failures) - 1, part.definition if part else None
    name, base, head = label(first), change.commits.base[:7], change.commits.head[:7]
    if more:
        title = Phrase(f"{name} and {more:,} more fail: ", f"{name} 等 {more + 1} 个测试失败：")
    else:
        title = Phrase(f"{name} fails: ", f"{name} 失败：")
    if verdict == "breaks":
        why = Phrase(
            f"It passed at {base} and failed twice at {head}. The changed line is the likeliest cause. It says: ",
            f"它在 {base} 通过，在 {head} 连续两次失败。所引的改动行是最可能的原因。失败信息：",
        )
    else:
        why = Phrase(
            f"It failed twice at {head}, but did not run at {base}, so it may only need what the sandbox lacks. "
            "It says: ",
            f"它在 {head} 连续两次失败，但没有在 {base} 运行过，因此也可能只是缺少沙箱里没有的东西。失败信息：",
        )
    tests = dict.fromkeys(filter(None, (_cite_test(change, failure) for failure in failures[:_TESTS_TRACED])))
    changed = [_cite_part(change, part, first)] if part else []
    return Finding(
        check=CHECK,
        verdict=verdict,
        title=title + verbatim(message_of(first, 140)),
        why=why + verbatim(message_of(first, 600)),
        citations=[*changed, *list(tests)[:_TESTS_CITED]],
        subject=subject_of(definition) if definition else None,
        fingerprint=fingerprint(CHECK, verdict, part and part.file.path, definition and definition.qualified, name),
    )

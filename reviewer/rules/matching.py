"""The matches of a rule that a change introduces."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from indexer.checkout import Checkout
from indexer.git.diff import FileChange
from reviewer.change_names import Commits
from reviewer.rules.credentials import new_credentials
from reviewer.rules.patterns import find, grammar_of
from reviewer.rules.rule import Rule, Syntax

_NEAR = 5  # lines
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])|;\s*$")


@dataclass(frozen=True)
class Match:
    file: FileChange
    lines: range
    text: str


def unformatted(code: str) -> str:
    """Without what a formatter changes."""
    return _LAYOUT.sub("", code).replace("'", '"')


def introduced(rule: Rule, checkout: Checkout, commits: Commits, files: Sequence[FileChange]) -> list[Match]:
    """In the order of the diff, one for each line."""
    covered = [f for f in files if rule.covers(f.path) and f.is_handwritten]
    if rule.secrets:
        lines = new_credentials(checkout, commits, files, covered)
        matches = [Match(file, range(line, line + 1), file.new_lines[line - 1]) for file, line in lines]
    else:
        matches = _new_shapes(rule, [file for file in covered if file.hunks])
    by_line = {(m.file.path, m.lines.start): m for m in matches if rule.tests or not _is_in_inline_tests(m)}
    return [by_line[place] for place in sorted(by_line)]


def _new_shapes(rule: Rule, files: list[FileChange]) -> list[Match]:
    written = [
        match
        for file in files
        for syntax in rule.shapes
        if _could_matter(syntax, file)
        for match in _touched(syntax, file, new=True)
    ]
    if not written:
        return []
    lost = [match for file in files for syntax in rule.shapes for match in _touched(syntax, file, new=False)]
    # A match is old if the change takes away its like: best in the same file, or else in any.
    for likeness in (_in_its_file, _anywhere, _by_its_opening):
        written, lost = _unpaired(written, lost, likeness), _unpaired(lost, written, likeness)
    return written


def _in_its_file(match: Match) -> object:
    return match.file.path, unformatted(match.text)


def _anywhere(match: Match) -> object:
    return unformatted(match.text)


def _by_its_opening(match: Match) -> object:
    """An edit deep inside a long match, such as a function, does not make it new."""
    return (match.file.path, unformatted(match.text.partition("\n")[0])) if len(match.lines) > 1 else object()


def _unpaired(matches: list[Match], others: list[Match], likeness: Callable[[Match], object]) -> list[Match]:
    spare, left = Counter(map(likeness, others)), []
    for match in matches:
        key = likeness(match)
        spare[key] -= 1
        if spare[key] < 0:
            left.append(match)
    return left


def _could_matter(syntax: Syntax, file: FileChange) -> bool:
    if not file.new_lines or not grammar_of(syntax, file.path):
        return False
    spans = (file.new_lines[max(0, h.new.start - 1 - _NEAR) : h.new.stop - 1 + _NEAR] for h in file.hunks if h.new)
    nearby = "\n".join(line for span in spans for line in span).lower()
    return not syntax.near or any(word.lower() in nearby for word in syntax.near)


def _touched(syntax: Syntax, file: FileChange, new: bool) -> Iterator[Match]:
    """The matches on one side that the diff reaches into. Taking a line out of a call can make it a match."""
    grammar = grammar_of(syntax, (file.new_path if new else file.old_path) or "")
    spans = [hunk.new if new else hunk.old for hunk in file.hunks]
    text = "\n".join([*(file.new_lines if new else file.old_lines), ""])
    for lines, matched in find(syntax, text, grammar) if grammar else ():
        if any(span.start < lines.stop and lines.start < span.stop for span in spans):
            yield Match(file, lines, matched)


def _is_in_inline_tests(match: Match) -> bool:
    """Rust keeps a file's tests in a module at its end."""
    above = match.file.new_lines[: match.lines.start] if match.file.path.endswith(".rs") else []
    return re.search(r"(?m)^#\[cfg\(test\)\]\n(pub\S* )?mod \w+ \{", "\n".join(above)) is not None

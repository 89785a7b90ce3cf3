"""The single tests most likely to fail."""

import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from indexer.files import is_document, is_test
from indexer.git.history import commit_diffs
from indexer.syntax.languages import language_for
from indexer.syntax.references import is_distinctive
from indexer.syntax.symbols import Definition
from kb.phrase import Phrase
from kb.terms import terms
from reviewer.change import Change
from reviewer.findings import Finding, SuggestedTest
from reviewer.rankings import by_graph, by_history, by_words
from reviewer.rankings.blend import Clue, blend, strengths
from reviewer.tokens import is_comment, words_in

_LISTED = 10
_FILES = 25  # the test files that are read
_COMMITS = 25
_PIECES = 100
_STRING = re.compile(r"\"((?:\\.|[^\"\\])*)\"|'((?:\\.|[^'\\])*)'")
_HOLE = re.compile(r"\$?\{[^}]*\}|%[\w(][\w)]*|\\.")
# Fitted on real commits; docs/benchmarks.md gives the method. The first two are set by hand.
WEIGHTS = {
    "proved": 100.0,
    "edited": 3.0,
    "uses": 2.1,
    "reaches": 1.3,
    "literals": 2.2,
    "dropped words": 1.3,
    "changed words": 3.0,
    "names": 1.5,
    "title and message": 1.5,
    "body and message": 3.6,
    "written together": 2.2,
    "changed together": 1.8,
    "size": -0.7,
    "file name": 1.1,
    "file history": 0.8,
    "file words": 1.6,
    "file uses": 0.1,
}


def rank_tests(change: Change, findings: list[Finding]) -> list[SuggestedTest]:
    if all(is_document(file.path) for file in change.files):
        return []
    return [
        SuggestedTest(
            path=test.file.path,
            name=test.qualified,
            line=test.line,
            reason=clue.reason,
            command=shlex.join(test.file.language.test_command(change.head, test)),
        )
        for _, clue in blend(Suite(change).signals(findings), WEIGHTS)[:_LISTED]
        if (test := clue.about) and clue.reason
    ]


class Suite:
    """The tests in the likeliest test files, and the clues to each."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._sources = [file for file in change.written if not is_test(file.path) and language_for(file.path)]

    def signals(self, findings: list[Finding]) -> dict[str, list[Clue[Definition]]]:
        change, files = self._change, self._sources
        removed = words_in(line for file in files for line in file.removed.values() if not is_comment(line))
        added = words_in(line for file in files for line in file.added.values() if not is_comment(line))
        names = {name for edit in change.source_edits for name in edit.definition.qualified.split(".")}
        signals: dict[str, Iterable[Clue[Definition]]] = {
            "proved": self._cited(findings),
            "edited": self._edited(),
            "uses": self._reached(direct=True),
            "reaches": self._reached(direct=False),
            "literals": self._literals(),
            "dropped words": self._sharing(self._words, removed - added),
            "changed words": self._sharing(self._words, removed | added),
            "names": self._sharing(self._words, names),
            "title and message": self._sharing(self._titles, terms(change.messages)),
            "body and message": self._sharing(self._terms, terms(change.messages)),
            "written together": self._in_commits(change.blamed_commits),
            "changed together": self._in_commits([c.id for c in change.history if len(c.files) < 20]),
            "size": (Clue(test, math.log(len(body))) for test, body in self._bodies.items()),
            **{f"file {name}": self._by_file(clues) for name, clues in self._file_signals.items()},
        }
        return {name: list(clues) for name, clues in signals.items()}

    @cached_property
    def _file_signals(self) -> dict[str, list[Clue[str]]]:
        change = self._change
        signals: dict[str, Iterable[Clue[str]]] = {
            "name": self._named_after_a_source(),
            "history": by_history.changed_together(change),
            "words": [*by_words.changed_words(change), *by_words.nearby_words(change)],
            "uses": [*by_graph.users(change, direct=True), *by_graph.users(change, direct=False)],
        }
        return {name: [clue for clue in clues if self._may_hold_tests(clue.about)] for name, clues in signals.items()}

    def _may_hold_tests(self, path: str) -> bool:
        return (
            path in self._change.head.files
            and language_for(path) is not None
            and (is_test(path) or path.endswith(".rs"))
        )

    def _named_after_a_source(self) -> Iterator[Clue[str]]:
        sources = {file.path: set(terms(by_words.stem_of(file.path))) for file in self._sources}
        term_counts = Counter(term for parts in sources.values() for term in parts)
        sources_by_rarest_term = defaultdict(list)
        for position, (source, parts) in enumerate(sources.items()):
            if parts:
                sources_by_rarest_term[min(parts, key=term_counts.__getitem__)].append((position, source, parts))
        for path in filter(is_test, self._change.head.files):
            own = set(terms(" ".join(path.rpartition(".")[0].split("/")[-2:]))) - {"test", "spec"}
            for _, source, parts in sorted(entry for term in own for entry in sources_by_rarest_term.get(term, ())):
                if parts <= own:
                    yield Clue(
                        path, len(parts) / len(own), Phrase(f"is in the tests of {source}", f"属于 {source} 的测试")
                    )

    @cached_property
    def _bodies(self) -> dict[Definition, str]:
        change = self._change
        totals: dict[str, float] = defaultdict(float)
        spelling = [Clue(path, 1 / len(paths)) for paths in map(change.head.mentioning, self._pieces) for path in paths]
        for clues in [*self._file_signals.values(), [clue for clue in spelling if self._may_hold_tests(clue.about)]]:
            for path, (strength, _) in strengths(clues).items():
                totals[path] += strength
        ranked = sorted(totals, key=lambda path: (-totals[path], path))
        touched = [file.path for file in change.written if self._may_hold_tests(file.path)]
        files = filter(None, map(change.after.file, dict.fromkeys([*touched[:_FILES], *ranked[:_FILES]])))
        return {
            d: "\n".join(file.lines[d.start_line - 1 : d.end_line]) for file in files for d in file.outline if d.is_test
        }

    @cached_property
    def _words(self) -> dict[Definition, set[str]]:
        return {test: words_in([body]) for test, body in self._bodies.items()}

    @cached_property
    def _terms(self) -> dict[Definition, set[str]]:
        return {test: set(terms(" ".join(words))) for test, words in self._words.items()}

    @cached_property
    def _titles(self) -> dict[Definition, set[str]]:
        return {test: set(terms(test.qualified)) for test in self._bodies}

    def _sharing(self, held: Mapping[Definition, set[str]], wanted: Iterable[str]) -> Iterator[Clue[Definition]]:
        asked = {word for word in wanted if len(word) > 2}
        shared = {test: sorted(words & asked) for test, words in held.items()}
        spread = Counter(word for words in shared.values() for word in words)
        for test, words in shared.items():
            for word in words:
                reason = (
                    Phrase(f"names `{word}`", f"提到了 `{word}`")
                    if held is self._words and is_distinctive(word)
                    else None
                )
                yield Clue(test, 1 / spread[word] ** 0.75, reason)

    def _by_file(self, clues: list[Clue[str]]) -> Iterator[Clue[Definition]]:
        ranked = strengths(clues)
        return (
            Clue(test, found[0] ** 2, found[1].reason) for test in self._bodies if (found := ranked.get(test.file.path))
        )

    def _at(self, path: str, line: int) -> Definition | None:
        file = self._change.after.file(path)
        test = file.at_line(line) if file else None
        return test if test and test.is_test else None

    def _cited(self, findings: list[Finding]) -> Iterator[Clue[Definition]]:
        for finding in findings:
            for citation in finding.citations if finding.verdict == "breaks" else ():
                if not citation.commit and (test := self._at(citation.path, citation.start_line or 0)):
                    yield Clue(test, 1, Phrase(f"see {finding.id}", f"见 {finding.id}"))

    def _edited(self) -> Iterator[Clue[Definition]]:
        reason = Phrase("is part of the change", "属于本次改动")
        return (Clue(edit.new, 1, reason) for edit in self._change.edits if edit.new and edit.new.is_test)

    def _reached(self, direct: bool) -> Iterator[Clue[Definition]]:
        seen = set()
        for reached in self._change.reached:
            path = reached.use.file.path
            current = (
                (reached.hops == 1) == direct and self._change.after.file(path) is reached.use.file
                if self._may_hold_tests(path)
                else False
            )
            if current and (test := self._at(path, reached.use.line)) and (test, reached.through.key) not in seen:
                seen.add((test, reached.through.key))
                yield Clue(test, reached.weight, by_graph.use_reason(reached))

    @cached_property
    def _pieces(self) -> list[str]:
        """The text of the strings on the removed lines, between their placeholders."""
        lines = [line for file in self._sources for line in file.removed.values() if not is_comment(line)][:500]
        pieces = {p.strip() for line in lines for found in _STRING.findall(line) for p in _HOLE.split("".join(found))}
        return sorted(piece for piece in pieces if len(piece) > 3)[:_PIECES]

    def _literals(self) -> Iterator[Clue[Definition]]:
        """A test that spells out text which the change rewords."""
        kept = "\n".join(line for file in self._sources for line in file.added.values())
        for piece in self._pieces:
            tests = [test for test, body in self._bodies.items() if piece in body]
            reason = Phrase(f'spells out "{piece[:40]}"', f"写有“{piece[:40]}”")
            yield from (Clue(test, (0.5 if piece in kept else 1) / len(tests) ** 0.5, reason) for test in tests)

    def _in_commits(self, commits: Iterable[str]) -> Iterator[Clue[Definition]]:
        """The tests whose own lines these commits wrote."""
        wanted = list(commits)[:_COMMITS]
        diffs = (
            commit_diffs(self._change.checkout.repository, wanted, {test.file.path for test in self._bodies})
            if self._bodies
            else {}
        )
        for age, commit in enumerate(wanted):
            lines = {line.strip() for hunk in diffs.get(commit, []) for line in hunk.added}
            tests = dict.fromkeys(test for line in sorted(lines) if (test := self._owners.get(line)))
            reason = Phrase(f"changed with this code in {commit[:7]}", f"曾在 {commit[:7]} 中与这段代码一起修改")
            yield from (Clue(test, 1 / len(tests) ** 0.5 / (1 + age / 10), reason) for test in tests)

    @cached_property
    def _owners(self) -> dict[str, Definition | None]:
        """The lines that only one test has."""
        owners: dict[str, Definition | None] = {}
        for test, body in self._bodies.items():
            for line in {line.strip() for line in body.split("\n")}:
                owners[line] = None if line in owners else test
        return owners

"""The files outside the diff that are most at risk."""

from collections.abc import Callable, Iterable, Iterator

from indexer.files import has_generated_path, is_changelog, is_document, is_test
from indexer.syntax.languages import language_for
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.findings import Affected, Finding
from reviewer.rankings import by_graph, by_history, by_words
from reviewer.rankings.blend import Clue, blend

_LISTED = 15
# Fitted on real commits; docs/benchmarks.md gives the method. Proof is set by hand, to outrank all else.
WEIGHTS = {
    "proved": 100.0,
    "doubted": 1.6,
    "lacking": 3.6,
    "old form": 2.6,
    "users": 1.0,
    "their users": 0.3,
    "namesakes": 0.3,
    "used": 0.3,
    "called": 0.5,
    "dropped words": 3.3,
    "copied lines": 1.9,
    "changed words": 1.6,
    "changed together": 2.0,
    "nearby words": 0.5,
    "written together": 0.5,
    "named": 2.0,
    "same folder": 0.7,
    "alike commits": 2.4,
    "source": -0.4,
    "document": -1.3,
    "changelog": -2.3,
}
_CALL_FOR_AN_EDIT = ("proved", "doubted", "old form", "dropped words")


def affected_signals(change: Change, findings: list[Finding]) -> dict[str, list[Clue[str]]]:
    used, lacking = by_graph.used_and_lacking(change)
    signals: dict[str, Iterable[Clue[str]]] = {
        "proved": _cited(findings, "breaks"),
        "doubted": _cited(findings, "may-break"),
        "lacking": lacking,
        "old form": by_graph.users_of_the_old_form(change),
        "users": by_graph.users(change, direct=True),
        "their users": by_graph.users(change, direct=False),
        "namesakes": by_graph.namesakes(change),
        "used": used,
        "called": by_graph.used_by_changed_functions(change),
        "dropped words": by_words.dropped_words(change),
        "copied lines": by_words.copied_lines(change),
        "changed words": by_words.changed_words(change),
        "changed together": by_history.changed_together(change),
        "nearby words": by_words.nearby_words(change),
        "written together": by_history.written_together(change),
        "named": by_words.named_files(change),
        "same folder": by_words.same_folders(change),
        "alike commits": by_history.alike_commits(change),
    }

    def is_candidate(path: str, signal: str) -> bool:
        """Tests have a list of their own, and are here only when they may have to be edited."""
        outside = path in change.head.files and path not in change.paths and not has_generated_path(path)
        return outside and (signal in _CALL_FOR_AN_EDIT or not is_test(path))

    kept = {name: [clue for clue in clues if is_candidate(clue.about, name)] for name, clues in signals.items()}
    paths = {clue.about for clues in kept.values() for clue in clues}
    kinds: dict[str, Callable[[str], object]] = {
        "source": language_for,
        "changelog": is_changelog,
        "document": is_document,
    }
    return kept | {name: [Clue(path, 1) for path in paths if is_kind(path)] for name, is_kind in kinds.items()}


def rank_affected(change: Change, findings: list[Finding]) -> list[Affected]:
    ranked = blend(affected_signals(change, findings), WEIGHTS)[:_LISTED]
    return [
        Affected(path=clue.about, line=_line(change, clue), reason=clue.reason) for _, clue in ranked if clue.reason
    ]


def _cited(findings: list[Finding], verdict: str) -> Iterator[Clue[str]]:
    for finding in findings:
        places = {c.path: c.start_line for c in reversed(finding.citations) if c.kind == "code" and not c.commit}
        if finding.verdict == verdict:
            reason = Phrase(f"see {finding.id}", f"见 {finding.id}")
            yield from (Clue(path, 1, reason, line or 0) for path, line in places.items())


def _line(change: Change, clue: Clue[str]) -> int:
    lines = change.head.lines(clue.about) if clue.word else []
    return clue.line or next((number for number, line in enumerate(lines, 1) if clue.word.lower() in line.lower()), 1)

"""A review as a flat list of messages on lines of the head, which is all that a CI service can show."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from app.reports.wording import one_line
from indexer.git.diff import FileChange
from kb.phrase import Phrase, joined
from kb.types import Citation
from reviewer.findings import Finding, Review, Verdict, fingerprint

INCOMPLETE = "incomplete"
_EVIDENCE = 8


@dataclass(frozen=True)
class Alert:
    check: str
    verdict: Verdict
    title: Phrase
    advice: Phrase
    path: str
    line: int
    fingerprint: str
    citations: Sequence[Citation] = ()

    @property
    def message(self) -> Phrase:
        return self.title + Phrase(". ", "。") + self.advice

    def evidence(self) -> list[str]:
        lines = []
        for citation in self.citations[:_EVIDENCE]:
            version = f" @ {citation.commit[:7]}" if citation.commit and citation.kind != "commit" else ""
            lines.append(": ".join(filter(None, [f"{citation.place}{version}", one_line(citation)])))
        return lines


def alerts_of(review: Review, files: Sequence[FileChange]) -> list[Alert]:
    """`files` is the diff, where it is at hand. Each fatal gap is an alert too, so that no report looks clean."""
    findings = [finding for finding in review.findings if finding.verdict != "note" or _rests_on_a_line(finding)]
    seen: Counter[str] = Counter()
    alerts = []
    for alert in [
        *_list_incomplete_alerts(review, files),
        *(_of_finding(finding, review, files) for finding in findings),
    ]:
        repeats = seen[alert.fingerprint]  # a service shows only one of two alerts that share a fingerprint
        seen[alert.fingerprint] += 1
        alerts.append(replace(alert, fingerprint=fingerprint(alert.fingerprint, repeats)) if repeats else alert)
    return alerts


def in_head(citation: Citation) -> bool:
    return citation.kind != "commit" and not citation.commit and not citation.team and bool(citation.start_line)


def _rests_on_a_line(finding: Finding) -> bool:
    """A note that does not, such as the last commits, would be a new alert on every request."""
    return any(citation.start_line and not citation.team for citation in finding.citations)


def _list_incomplete_alerts(review: Review, files: Sequence[FileChange]) -> Iterator[Alert]:
    for gap in review.unchecked:
        if gap.fatal:
            title = Phrase(
                f"This review is incomplete: {gap.path} was not checked", f"本次审查不完整：未能检查 {gap.path}"
            )
            path = _locate_gap(gap.path, review, files)
            yield Alert(INCOMPLETE, "breaks", title, gap.reason, path, 1, fingerprint(INCOMPLETE, gap.path))


def _locate_gap(path: str, review: Review, files: Sequence[FileChange]) -> str:
    """An alert needs a path inside the repository, and a scanner's report may be outside it."""
    if not path.startswith(("/", "../")):
        return path
    changed_paths = [*(file.new_path for file in files), *(subject.path for subject in review.changed)]
    return next(filter(None, changed_paths), posixpath.basename(path))


def _of_finding(finding: Finding, review: Review, files: Sequence[FileChange]) -> Alert:
    path, line = next(_places(finding, review, files), (".", 1))
    advice = joined(filter(None, [finding.why, finding.fix, finding.dispute]), " ", "")
    return Alert(
        finding.check, finding.verdict, finding.title, advice, path, line, finding.fingerprint, finding.citations
    )


def _places(finding: Finding, review: Review, files: Sequence[FileChange]) -> Iterator[tuple[str, int]]:
    """Where to send a reviewer, the best first: the line that the title names is the one that needs an edit."""
    current = [citation for citation in finding.citations if in_head(citation)]
    named = [c for c in current if re.search(rf"(?<![\w/.-]){re.escape(c.place)}(?!\d)", finding.title.en)]
    for citation in [*named, *current]:
        yield citation.path, citation.start_line or 1
    for citation in finding.citations:
        if citation.kind != "commit" and citation.commit == review.base:
            yield _followed(citation.path, citation.start_line or 1, files)
    paths = [
        *(citation.path for citation in finding.citations if not (citation.team or citation.request)),
        *(subject.path for subject in [finding.subject, *review.changed] if subject),
        *(file.path for file in files),
    ]
    yield from ((path, 1) for path in paths if path)


def _followed(path: str, line: int, files: Sequence[FileChange]) -> tuple[str, int]:
    """Where a line of the base is in the head or, if it was removed, where it would be."""
    file = next((file for file in files if file.old_path == path), None)
    if file is None:
        return path, line
    moved = line + sum(len(hunk.new) - len(hunk.old) for hunk in file.hunks if hunk.old.stop <= line)
    now = next((hunk.new.start for hunk in file.hunks if line in hunk.old), moved)
    return file.path, max(1, min(now, len(file.new_lines)))

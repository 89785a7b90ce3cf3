"""Every finding that a conversation has reported, with ids that stay the same across heads and changes."""

from typing import Literal

from pydantic import BaseModel

from kb.phrase import Phrase
from reviewer.findings import Finding, Review, gravity

FindingStatus = Literal[
    "reported",
    "fixed",
    "unverified",  # absent from the latest review, which could not have detected it
    "superseded",  # another finding now covers the same code
    "in-base",  # still in the code, but no longer part of the change
]


class TrackedFinding(BaseModel):
    finding: Finding  # as last reported
    base: str  # of the review that last reported it
    head: str
    status: FindingStatus = "reported"
    explanation: Phrase | None = None  # of any other status than "reported"
    successor_id: str | None = None


class TrackedChange(BaseModel):
    label: str
    head: str
    findings: dict[str, TrackedFinding] = {}  # by id


class FindingHistory(BaseModel):
    ids: dict[str, str] = {}  # by fingerprint
    last_number: int = 0
    changes: dict[str, TrackedChange] = {}  # by change key
    current_key: str | None = None

    @property
    def current_findings(self) -> dict[str, TrackedFinding]:
        return self.changes[self.current_key].findings if self.current_key else {}

    def find_change(self, finding_id: str) -> TrackedChange | None:
        """Return a change that has had this finding, preferring the current one."""
        if self.current_key and finding_id in self.current_findings:
            return self.changes[self.current_key]
        return next((change for change in self.changes.values() if finding_id in change.findings), None)

    def adopt_ids(self, key: str, review: Review) -> None:
        """Start the history from a stored review whose ids the user has already seen."""
        for finding in list_findings(review):
            self.ids[finding.fingerprint] = finding.id
            self.last_number = max(self.last_number, int(finding.id[1:]))
        self.record_review(key, review)

    def record_review(self, key: str, review: Review) -> Review:
        """Make `key` the current change, and return `review` with this conversation's ids."""
        change = self.changes.setdefault(key, TrackedChange(label=review.change, head=review.head))
        self.current_key = key
        change.head = review.head
        self._assign_ids(sorted(list_findings(review), key=lambda finding: int(finding.id[1:])), change)
        review = review.model_copy(
            update={"findings": self._renumber(review.findings), "waived": self._renumber(review.waived)}
        )
        for finding in list_findings(review):
            change.findings[finding.id] = TrackedFinding(finding=finding, base=review.base, head=review.head)
        return review

    def _assign_ids(self, findings: list[Finding], change: TrackedChange) -> None:
        used_ids: set[str] = set()
        unassigned = []
        for finding in findings:
            finding_id = self.ids.get(finding.fingerprint)
            if finding_id and finding_id not in used_ids:
                used_ids.add(finding_id)
            else:
                unassigned.append(finding)
        absent = [tracked.finding for tracked in change.findings.values() if tracked.finding.id not in used_ids]
        for finding in unassigned:
            predecessor = next((old for old in absent if is_same_finding(old, finding)), None)
            if predecessor:
                absent.remove(predecessor)
                self.ids[finding.fingerprint] = predecessor.id
            else:
                self.last_number += 1
                self.ids[finding.fingerprint] = f"F{self.last_number}"

    def _renumber(self, findings: list[Finding]) -> list[Finding]:
        renumbered = [finding.model_copy(update={"id": self.ids[finding.fingerprint]}) for finding in findings]
        return sorted(renumbered, key=lambda finding: (gravity(finding), int(finding.id[1:])))


def list_findings(review: Review) -> list[Finding]:
    return [*review.findings, *review.waived]


def is_same_finding(old: Finding, new: Finding) -> bool:
    """A fingerprint can change while the defect remains, for example when the file that contains it is renamed."""
    if old.fingerprint == new.fingerprint:
        return True
    if old.check != new.check:
        return False
    shares_quote = bool(_get_quotes(old) & _get_quotes(new))
    if old.title == new.title:
        return shares_quote or bool(get_cited_paths(old) & get_cited_paths(new))
    return shares_quote and old.why == new.why and old.subject == new.subject


def may_supersede(old: Finding, new: Finding) -> bool:
    """Whether `new` may be the defect of `old` in another form, so that `old` must not be called fixed."""
    if new.verdict == "note":
        return False
    if _get_quotes(old) & _get_quotes(new):
        return True
    if old.check != new.check:
        return False
    if old.subject and new.subject:
        return old.subject.name == new.subject.name
    return bool(get_cited_paths(old) & get_cited_paths(new))


def get_cited_paths(finding: Finding) -> set[str]:
    return {citation.path for citation in finding.citations if citation.kind != "commit"}


def _get_quotes(finding: Finding) -> set[str]:
    return {" ".join(citation.quote.split()) for citation in finding.citations} - {""}

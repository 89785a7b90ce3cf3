"""What a conversation remembers. It is stored, so a field may be added with a default but never changed."""

from typing import Literal

from pydantic import BaseModel

from kb.records.waivers import Waiver
from reviewer.change_names import Commits
from reviewer.chat.finding_history import FindingHistory
from reviewer.findings import Finding, Review, Subject


class PendingWaiverChange(BaseModel):
    action: Literal["dismiss", "restore"]
    head: str
    fingerprints: list[str]
    reason: str = ""  # of a dismissal


class State(BaseModel):
    change: str | None = None  # as the user named it; empty for the current work, None before any was opened
    commits: Commits | None = None
    review: Review | None = None
    finding: str | None = None  # the id of the finding in focus
    subject: Subject | None = None  # the definition in focus
    intent: str | None = None  # of the last message, for "and the second one?"
    topic: str = ""  # the last question that was searched for
    to_confirm: str | None = None  # the head whose tests the last answer offered to run
    pending_waiver_change: PendingWaiverChange | None = None  # that the last answer asked to confirm
    history: FindingHistory = FindingHistory()
    listed_ids: list[str] = []  # of the findings in the order last shown, for "the second one"
    given_waivers: list[Waiver] = []  # by this turn alone, so that undo can revert them
    withdrawn_waivers: list[Waiver] = []  # likewise

    @property
    def findings(self) -> list[Finding]:
        return self.review.findings if self.review else []

    def finding_by_id(self, finding_id: str | None) -> Finding | None:
        return self.review.finding(finding_id) if self.review else None

    def focus_on(self, finding: Finding | None, subject: Subject | None = None) -> None:
        self.finding = finding.id if finding else None
        self.subject = subject or (finding.subject if finding else None)

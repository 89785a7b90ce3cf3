"""Executes a parsed command, and enforces which actions need a confirmation."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

from kb.errors import BadInput
from kb.phrase import Phrase, verbatim
from kb.tracing.recorder import step
from kb.types import Progress
from reviewer.change import Change
from reviewer.chat.answer import RETRY_REFUSAL, Draft, Status
from reviewer.chat.change_tracker import ChangeTracker
from reviewer.chat.commands import Command, list_dependencies, list_rules
from reviewer.chat.dismissals import Dismissals
from reviewer.chat.finding_references import resolve_finding_list
from reviewer.chat.finding_status import TEST_CHECK
from reviewer.chat.from_review import answer_with_review
from reviewer.chat.state import PendingWaiverChange, State
from reviewer.chat.tracking_messages import answer_with_status
from reviewer.findings import Review
from reviewer.reviews import Reviews

_CANCELLATIONS = {
    "prove": Phrase("Nothing was run.", "没有运行任何代码。"),
    "dismiss": Phrase("Nothing was dismissed.", "没有忽略任何问题。"),
    "restore": Phrase("Nothing was restored.", "没有恢复任何问题。"),
}


class RepeatedActionError(BadInput):
    """Propagates to the caller, so that the turn being retried is not replaced."""


@dataclass(frozen=True)
class PendingActions:
    """What the previous answer asked to confirm."""

    test_run_head: str | None
    waiver_change: PendingWaiverChange | None


@dataclass(kw_only=True)
class CommandRunner:
    reviews: Reviews
    tracker: ChangeTracker
    state: State
    change: Change | None  # `None` if its commits no longer exist
    draft: Draft
    pending: PendingActions
    user: str
    progress: Progress
    cancel: threading.Event
    run_tests_freely: bool
    is_interactive: bool
    is_retry: bool
    is_replay: bool

    def run_command(self, command: Command) -> Iterator[Status]:
        review = self.state.review
        assert review
        dismissals = Dismissals(self.reviews.waivers, self.state, review, self.user, self.draft)
        try:
            match command.name:
                case "rules":
                    list_rules(self._require_change(), review, self.draft)
                case "dependencies":
                    list_dependencies(self._require_change(), review, self.draft, self.tracker.add_findings)
                case "recheck":
                    self.tracker.confirm_head()
                    self.state.intent = "review"
                    answer_with_review(review, self.draft)
                case "status":
                    self._report_statuses(command, review)
                case "dismiss":
                    self._require_person("dismiss a finding")
                    dismissals.request_dismissal(command)
                case "waiver":
                    dismissals.explain_waivers(command)
                case "restore" if not command.is_bare:
                    self._require_person("restore a finding")
                    dismissals.request_restoration(command)
                case "restore":
                    self._require_person("restore a finding")
                    self._require_side_effects()
                    dismissals.restore(command)
                case "prove" if self.run_tests_freely:
                    yield from self._run_tests(review)
                case "prove":
                    self._request_test_confirmation(review)
                case "confirm" | "decline":
                    yield from self._resolve_pending_action(command, review, dismissals)
        except RepeatedActionError:
            raise
        except BadInput as error:
            self.draft.refuse(verbatim(str(error)))

    def _resolve_pending_action(self, command: Command, review: Review, dismissals: Dismissals) -> Iterator[Status]:
        waiver_change = self.pending.waiver_change
        head = waiver_change.head if waiver_change else self.pending.test_run_head
        outcome = _CANCELLATIONS[waiver_change.action if waiver_change else "prove"]
        if not head and command.action == "dismiss" and command.targets:
            dismissals.request_dismissal(command)  # reports that it is dismissed already, or asks for a reason
        elif not head and command.action == "restore" and command.targets:
            self._require_person("restore a finding")
            dismissals.request_restoration(command)
        elif not head:
            self.draft.say(Phrase("Nothing is awaiting confirmation.", "没有等待确认的操作。"))
        elif command.name == "decline":
            self.draft.say(outcome)
        elif head != review.head:
            reason = Phrase(
                f" The confirmation was for {head[:7]}; ask again for {review.head[:7]}.",
                f"这次确认针对的是 {head[:7]}；请针对 {review.head[:7]} 重新提出。",
            )
            self.draft.refuse(outcome + reason)
        elif waiver_change and dismissals.matches_confirmation(waiver_change, command):
            self._require_person(f"{waiver_change.action} a finding")
            self._require_side_effects()
            dismissals.apply_change(waiver_change)
        elif not waiver_change and command.action in (None, "prove"):
            self._require_person("confirm a test run")
            yield from self._run_tests(review)
        else:
            reason = Phrase(" The last answer asked to confirm something else.", "上一条回答要确认的是另一项操作。")
            self.draft.refuse(outcome + reason)

    def _report_statuses(self, command: Command, review: Review) -> None:
        state = self.state
        self.tracker.confirm_head()
        tracked_findings = state.history.current_findings
        all_ids = [id_ for id_, tracked in tracked_findings.items() if tracked.finding.verdict != "note"]
        finding_ids = resolve_finding_list(command.targets, state, all_ids, all_ids) or all_ids
        if not finding_ids:
            answer_with_review(review, self.draft)
        for finding_id in finding_ids:
            answer_with_status(state, finding_id, self.draft)
        if len(finding_ids) == 1 and (tracked := tracked_findings.get(finding_ids[0])):
            state.focus_on(tracked.finding)

    def _request_test_confirmation(self, review: Review) -> None:
        from reviewer.proving.prove import plan

        if not self.is_interactive:
            raise BadInput('Only a person can confirm a test run, unless the setting `run_tests` is "freely".')
        self.draft.say(plan(self._require_change(), review))
        self.draft.say(Phrase("Shall I run them? Answer yes or no.", "要运行吗？请回答“确认”或“取消”。"))
        self.draft.confirmation = Phrase("Yes, run them", "确认运行")[self.draft.language]
        self.state.to_confirm = review.head

    def _run_tests(self, review: Review) -> Iterator[Status]:
        from reviewer.proving.prove import prove

        self._require_side_effects()
        change = self._require_change()
        yield Status(text=Phrase("running the tests", "正在运行测试")[self.draft.language])
        with step("test run"):
            review = prove(change, review, self.user, self.progress, self.cancel)
            review = self.tracker.extend_review(self.reviews.placed(review, change.commits), TEST_CHECK)
        answer_with_review(review, self.draft)
        self.draft.performed_action = True
        self.state.focus_on(next((finding for finding in review.findings if finding.check == TEST_CHECK), None))

    def _require_change(self) -> Change:
        if not self.change:
            raise BadInput("The commits of this change no longer exist; name the change again.")
        return self.change

    def _require_person(self, action: str) -> None:
        if not self.is_interactive:
            raise BadInput(f"Only a person can {action}.")

    def _require_side_effects(self) -> None:
        if self.is_replay:
            raise BadInput("A replay runs no test and dismisses nothing.")
        if self.is_retry:
            raise RepeatedActionError(RETRY_REFUSAL)

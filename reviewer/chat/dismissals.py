"""Dismissing and restoring findings from the chat. Only a bare restore command needs no confirmation."""

import re
from dataclasses import dataclass

from kb.phrase import Phrase, verbatim
from kb.tracing.recorder import note
from reviewer.chat.answer import Draft
from reviewer.chat.commands import Command
from reviewer.chat.finding_history import list_findings
from reviewer.chat.finding_references import PLURAL, resolve_finding_list
from reviewer.chat.follow_ups import headline
from reviewer.chat.state import PendingWaiverChange, State
from reviewer.chat.tracking_messages import answer_with_status
from reviewer.chat.waiver_commands import has_second_reason
from reviewer.findings import Finding, Review
from reviewer.waivers import Waivers

_NOT_DISMISSED = Phrase("Not dismissed: ", "未被忽略：")
_WAIVER_EFFECT = Phrase(
    "A waiver fixes nothing: until its evidence changes, a dismissed finding does not fail a review, here or in a "
    "CI job that uses this installation with `--server`, though other findings still can.",
    "豁免不会修复问题：在证据变化之前，已忽略的问题不会导致审查失败（包括通过 `--server` 使用本服务的 CI 任务），"
    "但其他问题仍然可能。",
)


@dataclass
class Dismissals:
    waivers: Waivers
    state: State
    review: Review
    user: str
    draft: Draft

    def request_dismissal(self, command: Command) -> None:
        draft = self.draft
        findings = self._skip_dismissed(self._resolve_findings(command, self.review.findings))
        if not findings:
            return
        ids = ", ".join(finding.id for finding in findings)
        if not command.reason or has_second_reason(command.reason):
            draft.refuse(
                Phrase(
                    f"Nothing was dismissed. Give one reason, as in: dismiss {ids} because the export is retired.",
                    f"没有忽略任何问题。请给出一个原因，例如：忽略 {ids}，因为导出功能即将下线。",
                )
            )
            return
        head = self.review.head
        draft.say(Phrase(f"Dismiss at {head[:7]}, for the whole repository:", f"将对整个仓库忽略 {head[:7]} 中的："))
        for finding in findings:
            draft.say(headline(finding))
        draft.say(Phrase(f"Reason: {command.reason}", f"原因：{command.reason}"))
        draft.say(Phrase("Shall I dismiss? Answer yes or no.", "要忽略吗？请回答“确认”或“取消”。"))
        draft.confirmation = Phrase(f"Yes, dismiss {ids} ({head[:7]})", f"确认忽略 {ids} ({head[:7]})")[draft.language]
        fingerprints = [finding.fingerprint for finding in findings]
        self.state.pending_waiver_change = PendingWaiverChange(
            action="dismiss", head=head, fingerprints=fingerprints, reason=command.reason
        )

    def request_restoration(self, command: Command) -> None:
        draft = self.draft
        findings = self._skip_undismissed(self._resolve_findings(command, self.review.waived))
        if not findings:
            return
        ids = ", ".join(finding.id for finding in findings)
        head = self.review.head
        for finding in findings:
            self._report_waiver(finding)
        draft.say(
            Phrase(
                f"Shall I restore {ids} now, for the whole repository? Answer yes or no.",
                f"要现在对整个仓库恢复 {ids} 吗？请回答“确认”或“取消”。",
            )
        )
        draft.confirmation = Phrase(f"Yes, restore {ids} ({head[:7]})", f"确认恢复 {ids} ({head[:7]})")[draft.language]
        fingerprints = [finding.fingerprint for finding in findings]
        self.state.pending_waiver_change = PendingWaiverChange(action="restore", head=head, fingerprints=fingerprints)

    def explain_waivers(self, command: Command) -> None:
        findings = self._resolve_findings(command, list_findings(self.review))
        for finding in findings:
            if finding.waiver:
                self._report_waiver(finding)
            else:
                self._report_state(_NOT_DISMISSED, finding, is_dismissed=False)
                self.draft.say(finding.why)
        if findings:
            self.draft.say(_WAIVER_EFFECT)

    def matches_confirmation(self, pending: PendingWaiverChange, command: Command) -> bool:
        """A confirmation that names findings or a head must name those of `pending`."""
        if command.action not in (None, pending.action):
            return False
        pending_ids = [finding.id for finding in self._get_pending_findings(pending)]
        if len(pending_ids) < len(pending.fingerprints) or not pending.head.startswith(command.head):
            return False
        confirmed_ids = resolve_finding_list(command.targets or "it", self.state, pending_ids, pending_ids)
        return set(confirmed_ids) == set(pending_ids)

    def apply_change(self, pending: PendingWaiverChange) -> None:
        if pending.action == "restore":
            self._withdraw_waivers(self._get_pending_findings(pending))
            return
        for finding in self._skip_dismissed(self._get_pending_findings(pending)):
            waiver = self.waivers.give(finding, self.user, pending.reason, head=self.review.head)
            self.state.given_waivers.append(waiver)
            note("dismissal", finding=finding.id)
            label = Phrase("Dismissed, until its evidence changes: ", "已忽略，证据变化后会重新出现：")
            self._report_state(label, finding, is_dismissed=True)
            self.draft.performed_action = True

    def restore(self, command: Command) -> None:
        self._withdraw_waivers(self._resolve_findings(command, self.review.waived))

    def _withdraw_waivers(self, findings: list[Finding]) -> None:
        for finding in self._skip_undismissed(findings):
            waivers = [waiver for waiver in self.waivers.all() if waiver.fingerprint == finding.fingerprint]
            self.waivers.withdraw(finding.fingerprint)
            self.state.withdrawn_waivers += waivers
            note("restoration", finding=finding.id)
            self._report_state(Phrase("Restored: ", "已恢复："), finding, is_dismissed=False)
            self.draft.performed_action = True

    def _resolve_findings(self, command: Command, candidates: list[Finding]) -> list[Finding]:
        """Return the findings that `command` names, or refuse and return none if the review lacks any of them."""
        state = self.state
        if re.fullmatch(PLURAL, command.targets, re.I):
            candidates = [finding for finding in candidates if finding.verdict != "note"]
        all_ids = [finding.id for finding in candidates]
        finding_ids = resolve_finding_list(command.targets, state, all_ids, [state.finding] if state.finding else [])
        missing_ids = [finding_id for finding_id in finding_ids if not self.review.finding(finding_id)]
        for finding_id in missing_ids:
            answer_with_status(state, finding_id, self.draft)
        if missing_ids or not finding_ids:
            self.draft.refuse(
                Phrase(
                    "Nothing was changed. Name findings of the current review by id.",
                    "没有做任何更改。请用编号指明当前审查中的问题。",
                )
            )
            return []
        findings = [finding for finding_id in finding_ids if (finding := self.review.finding(finding_id))]
        state.focus_on(findings[0])
        return findings

    def _get_pending_findings(self, pending: PendingWaiverChange) -> list[Finding]:
        return [finding for fingerprint in pending.fingerprints if (finding := self.review.finding(fingerprint))]

    def _skip_dismissed(self, findings: list[Finding]) -> list[Finding]:
        for finding in findings:
            if finding.waiver:
                label = Phrase(f"Already dismissed by {finding.waiver.who}: ", f"已被 {finding.waiver.who} 忽略：")
                self._report_state(label, finding, is_dismissed=True)
        return [finding for finding in findings if not finding.waiver]

    def _skip_undismissed(self, findings: list[Finding]) -> list[Finding]:
        for finding in findings:
            if not finding.waiver:
                self._report_state(_NOT_DISMISSED, finding, is_dismissed=False)
        return [finding for finding in findings if finding.waiver]

    def _report_waiver(self, finding: Finding) -> None:
        waiver = finding.waiver
        assert waiver
        date = waiver.given[:10]
        label = Phrase(f"Dismissed by {waiver.who} on {date}: ", f"已由 {waiver.who} 于 {date} 忽略：")
        self._report_state(label, finding, is_dismissed=True)
        ticket = f" ({waiver.ticket})" if waiver.ticket else ""
        self.draft.say(Phrase("Reason: ", "原因：") + verbatim(waiver.why + ticket))

    def _report_state(self, label: Phrase, finding: Finding, is_dismissed: bool) -> None:
        self.draft.say(label + headline(finding))
        self.draft.dismissal_states[finding.id] = is_dismissed

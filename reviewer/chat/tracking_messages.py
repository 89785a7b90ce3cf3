"""What an answer says about a moved head and about the status of a finding."""

from kb.phrase import Phrase, joined, verbatim
from reviewer.change_names import Commits
from reviewer.chat.answer import Draft
from reviewer.chat.finding_history import FindingStatus, TrackedChange, TrackedFinding
from reviewer.chat.follow_ups import headline
from reviewer.chat.state import State
from reviewer.findings import Review

_MAX_LISTED_FINDINGS = 10
_MAX_CITATION_COUNT = 5
_COLON = Phrase(": ", "：")
_PERIOD = Phrase(".", "。")
_NEW = Phrase("New", "新增")
_RETURNED = Phrase("Reported again", "再次出现")
_LABELS: dict[FindingStatus, Phrase] = {
    "fixed": Phrase("Fixed", "已修复"),
    "reported": Phrase("Still there", "仍然存在"),
    "in-base": Phrase("Still in the code", "仍在代码中"),
    "superseded": Phrase("Superseded", "已被取代"),
    "unverified": Phrase("Not verified", "未能确认"),
}


def describe_move(
    change: TrackedChange, old_head: str, old_statuses: dict[str, FindingStatus], review: Review | None
) -> list[Phrase]:
    """One line for the move, and one for each group of findings. Notes are omitted."""
    old = old_head[:7]
    new = change.head[:7]
    lines = [Phrase(f"{change.label} moved from {old} to {new}.", f"{change.label} 已从 {old} 更新到 {new}。")]
    if old_head == change.head:
        lines = [
            Phrase(
                f"The base of {change.label} moved; its head is still {new}.",
                f"{change.label} 的基准提交变了，头提交仍是 {new}。",
            )
        ]
    groups: dict[Phrase, list[Phrase]] = {label: [] for label in (_LABELS["fixed"], _NEW, _RETURNED, *_LABELS.values())}
    for finding_id, tracked in change.findings.items():
        old_status = old_statuses.get(finding_id)
        if tracked.finding.verdict == "note" or old_status == tracked.status == "fixed":
            continue
        label = _LABELS[tracked.status]
        if tracked.status == "reported" and old_status in (None, "fixed"):
            label = _RETURNED if old_status else _NEW
        groups[label].append(headline(tracked.finding) if tracked.status == "fixed" else _describe_finding(tracked))
    for label, items in groups.items():
        if (omitted_count := len(items) - _MAX_LISTED_FINDINGS) > 0:
            items = [*items[:_MAX_LISTED_FINDINGS], Phrase(f"and {omitted_count} more", f"另有 {omitted_count} 条")]
        if items:
            lines.append(label + _COLON + joined(items) + _PERIOD)
    if review and not review.is_complete:
        lines.append(Phrase(f"The review of {new} is incomplete.", f"对 {new} 的审查不完整。"))
    elif not groups[_NEW] and not groups[_RETURNED]:
        lines.append(Phrase("No new break was found in what could be checked.", "在能够检查的范围内没有发现新的破坏。"))
    return lines


def describe_branch_switch(old: Commits, new: Commits) -> Phrase:
    return Phrase(
        f"Another branch is checked out, so the head moved from {old.head[:7]} to {new.head[:7]}. "
        f"This answer is about {new.label}, and says nothing about the earlier findings.",
        f"已切换到另一个分支，头提交从 {old.head[:7]} 变为 {new.head[:7]}。本回答针对 {new.label}，不涉及之前的问题。",
    )


def describe_reapplied_patch(old: Commits, new: Commits) -> Phrase:
    return Phrase(
        f"The patch's commit {old.head[:7]} did not survive a restart. This answer is about {new.head[:7]}, built from "
        "the stored copy, in which secrets are masked. Paste the patch again to review the original.",
        f"补丁的提交 {old.head[:7]} 在重启后已不存在。本回答针对由已保存副本生成的 {new.head[:7]}，其中的机密已被遮盖。"
        "如需审查原始内容，请重新粘贴补丁。",
    )


def describe_unchecked_head(commits: Commits, error: str) -> Phrase:
    head = commits.head[:7]
    error = error.rstrip(".")
    return Phrase(
        f"The current head of {commits.label} could not be checked ({error}). This answer is about {head}.",
        f"无法检查 {commits.label} 的最新提交（{error}）。本回答针对 {head}。",
    )


def describe_unchanged_head(commits: Commits) -> Phrase:
    head = commits.head[:7]
    return Phrase(
        f"{commits.label} has not moved: its head is still {head}.", f"{commits.label} 没有更新，仍在 {head}。"
    )


def answer_with_status(state: State, finding_id: str, draft: Draft, explain: bool = False) -> None:
    """State whether the finding is fixed. With `explain`, add its evidence at the commit that last had it."""
    change = state.history.find_change(finding_id)
    if not change:
        refuse_unknown_finding(state, finding_id, draft)
        return
    tracked = change.findings[finding_id]
    if finding := state.finding_by_id(finding_id):
        head = change.head[:7]
        label = Phrase(f"Still there at {head}", f"在 {head} 中仍然存在")
        suffix = Phrase(" It is dismissed.", "它已被忽略。") if finding.waiver else verbatim("")
        draft.say(label + _COLON + headline(finding) + _PERIOD + suffix, *finding.citations[:_MAX_CITATION_COUNT])
        draft.dismissal_states[finding_id] = finding.waiver is not None
        return
    if finding_id in state.history.current_findings:
        draft.say(_LABELS[tracked.status] + _COLON + _describe_finding(tracked) + _PERIOD)
    else:
        label = Phrase(
            f"From {change.label}, which is no longer the open change", f"来自 {change.label}，它已不是当前改动"
        )
        draft.say(label + _COLON + headline(tracked.finding) + _PERIOD)
    if explain:
        citations = [
            citation if citation.commit or citation.team else citation.model_copy(update={"commit": tracked.head})
            for citation in tracked.finding.citations[:_MAX_CITATION_COUNT]
        ]
        draft.say(Phrase(f"At {tracked.head[:7]}: ", f"在 {tracked.head[:7]} 时：") + tracked.finding.why, *citations)


def refuse_unknown_finding(state: State, finding_id: str, draft: Draft) -> None:
    if state.review:
        count = len(state.review.findings)
        message = Phrase(
            f"There is no {finding_id}: this review has {count}.", f"没有 {finding_id}：本次审查共有 {count} 条。"
        )
    else:
        message = Phrase(
            f"There is no {finding_id} yet. Ask what the change could break first.",
            f"还没有 {finding_id}。请先问这个改动可能破坏什么。",
        )
    draft.refuse(message)


def _describe_finding(tracked: TrackedFinding) -> Phrase:
    description = headline(tracked.finding)
    return description + verbatim(" — ") + tracked.explanation if tracked.explanation else description

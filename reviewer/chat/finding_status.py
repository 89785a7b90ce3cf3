"""Determines why a finding is absent from a newer review. "Fixed" requires that the review could have detected it."""

from collections.abc import Callable
from dataclasses import dataclass

from indexer.checkout import Checkout
from indexer.syntax.resolver import Resolver
from kb.phrase import Phrase, verbatim
from reviewer.change import Change
from reviewer.chat.finding_history import (
    FindingStatus,
    TrackedFinding,
    get_cited_paths,
    is_same_finding,
    list_findings,
    may_supersede,
)
from reviewer.chat.unverifiable_uses import find_unverifiable_use
from reviewer.checks.unread import NOT_PARSED
from reviewer.evidence import stands
from reviewer.findings import Finding, Review

TEST_CHECK = "failing-test"
MODEL_CHECK = "model"
# The checks that a review by code alone does not repeat.
_NOT_REPEATED = {
    TEST_CHECK: Phrase(
        'it came from a test run; say "prove it" to repeat that', "它来自测试运行；说“运行测试”可以重新运行"
    ),
    MODEL_CHECK: Phrase(
        'it came from the model; say "check again" to repeat that', "它来自模型；说“再检查一下”可以重新审查"
    ),
}
NOT_REPRODUCED = {
    TEST_CHECK: Phrase("the latest test run did not reproduce it", "最近一次测试运行没有复现它"),
    MODEL_CHECK: Phrase(
        "the model did not report it again, which proves nothing", "模型没有再次报告它，但这不能证明已修复"
    ),
}


@dataclass
class StatusResolver:
    checkout: Checkout
    review: Review  # the newer one
    new_ids: set[str]  # of the findings that the previous review did not report
    review_from_base: Callable[[str], Review | None]  # reviews the same head against another base
    get_change: Callable[[], Change]  # that `review` is about

    def update_status(self, tracked: TrackedFinding) -> None:
        """Set the status of a finding that `review` does not contain."""
        successor = self._find_successor(tracked)
        tracked.successor_id = successor.id if successor else None
        tracked.status, tracked.explanation = self._resolve_status(tracked)

    def _find_successor(self, tracked: TrackedFinding) -> Finding | None:
        if tracked.finding.check in _NOT_REPEATED:
            return None
        for finding in list_findings(self.review):
            if finding.id == tracked.successor_id:
                return finding
            if finding.id in self.new_ids and finding.check != "syntax" and may_supersede(tracked.finding, finding):
                return finding
        return None

    def _resolve_status(self, tracked: TrackedFinding) -> tuple[FindingStatus, Phrase]:
        finding = tracked.finding
        head = self.review.head[:7]
        if successor_id := tracked.successor_id:
            return "superseded", Phrase(
                f"{successor_id} now covers the same code", f"同一处代码现在由 {successor_id} 报告"
            )
        if obstacle := self._find_obstacle(finding, self.review):
            return "unverified", obstacle
        if tracked.base != self.review.base:
            # The new base may contain the defect, as it does once the change is merged.
            review = self.review_from_base(tracked.base)
            if not review:
                return "unverified", Phrase("its base commit no longer exists", "它的基准提交已不存在")
            for other in list_findings(review):
                if is_same_finding(finding, other) or (other.check == finding.check and may_supersede(finding, other)):
                    return "in-base", Phrase(
                        f"the base of this change now contains it, and so does {head}",
                        f"这次改动的基准提交已包含它，{head} 中也仍然存在",
                    )
            if obstacle := self._find_obstacle(finding, review):
                return "unverified", obstacle
        if tracked.head == self.review.head:
            return "unverified", Phrase(
                "it is no longer reported, but the code is unchanged", "它不再被报告，但代码没有变化"
            )
        if obstacle := self._describe_unverifiable_use(tracked):
            return "unverified", obstacle
        return "fixed", Phrase(f"it is no longer present at {head}", f"它在 {head} 中已不存在")

    def _describe_unverifiable_use(self, tracked: TrackedFinding) -> Phrase | None:
        change = self.get_change()
        previous = change.before  # a commit of the work tree does not survive a restart
        if self.checkout.repository.commit_id(tracked.head):
            previous = Resolver(self.checkout.snapshot(tracked.head))
        use = find_unverifiable_use(tracked.finding, change, previous)
        if not use:
            return None
        location = f"{use.file.path}:{use.line}"
        return Phrase(
            f"{location} still refers to it, in a way that cannot be checked without running the code",
            f"{location} 仍在引用它，而这种写法不运行代码就无法检查",
        )

    def _find_obstacle(self, finding: Finding, review: Review) -> Phrase | None:
        """Return the reason why `review` could not have detected `finding`, if there is one."""
        if finding.check in _NOT_REPEATED:
            return _NOT_REPEATED[finding.check]
        paths = get_cited_paths(finding)
        for gap in review.unchecked:
            if gap.fatal or (gap.path in paths and not gap.for_model and gap.reason != NOT_PARSED):
                return Phrase(f"{gap.path} was not checked: ", f"未检查 {gap.path}：") + gap.reason
        for other in list_findings(review):
            if other.check == "syntax" and (unparsed_paths := paths & get_cited_paths(other)):
                return verbatim(min(unparsed_paths)) + Phrase(" does not parse", " 无法解析")
        for citation in finding.citations:
            if citation.team and not stands(self.checkout, citation, None):
                return Phrase(
                    f"the document {citation.path} was changed or removed", f"文档 {citation.path} 已修改或删除"
                )
        return None

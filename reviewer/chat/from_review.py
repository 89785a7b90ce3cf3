"""A review, as an answer."""

from kb.phrase import Phrase, joined, verbatim
from reviewer.chat.answer import Draft
from reviewer.chat.follow_ups import headline
from reviewer.findings import Review
from reviewer.summary import listing

RUN_FIRST = Phrase("Run first", "先运行")
_LISTED = 5
_FILES_LISTED = 3


def incompleteness(review: Review) -> Phrase:
    gap, *others = [gap for gap in review.unchecked if gap.fatal]
    cause = verbatim(f"{gap.path} (") + gap.reason + verbatim(")")
    if others:
        cause += Phrase(f", and {len(others)} more", f"，另有 {len(others)} 项")
    return Phrase("This review is incomplete: ", "本次审查不完整：") + cause + Phrase(".", "。")


def no_findings(review: Review) -> Phrase | None:
    """What to say in place of a finding. Never "all clear": only that nothing was found in what was checked."""
    if not review.is_complete:
        return incompleteness(review)
    if review.reaches("may-break") or review.base == review.head:
        return None
    if any(finding.verdict != "note" for finding in review.waived):
        return Phrase(
            "Besides what was dismissed, no break was found in what could be checked.",
            "除已忽略的问题外，在能够检查的范围内没有发现破坏。",
        )
    return Phrase("No break was found in what could be checked.", "在能够检查的范围内没有发现破坏。")


def closing_lines(review: Review) -> list[tuple[Phrase, list[Phrase]]]:
    """The lists under the findings, each with its label."""
    cited = {c.path for finding in review.findings if finding.verdict != "note" for c in finding.citations}
    by_reason: dict[Phrase, list[str]] = {}
    for gap in sorted(review.unchecked, key=lambda gap: not gap.fatal):
        by_reason.setdefault(gap.reason, []).append(gap.path)
    lists = {
        Phrase("Dismissed", "已忽略"): [
            headline(finding) + verbatim(f" — {waiver.who}: {waiver.why}" + f" ({waiver.ticket})" * bool(waiver.ticket))
            for finding in review.waived
            if (waiver := finding.waiver)
        ],
        RUN_FIRST: [verbatim(test.command) for test in review.tests[:_LISTED]],
        Phrase("Also look at", "还应查看"): [
            verbatim(f"{place.path}{f':{place.line}' * (place.line > 1)} (") + place.reason + verbatim(")")
            for place in [place for place in review.affected if place.path not in cited][:_FILES_LISTED]
        ],
        Phrase("Not checked", "未检查"): [
            listing([verbatim(path) for path in paths]) + verbatim(" (") + reason + verbatim(")")
            for reason, paths in by_reason.items()
        ],
    }
    return [(label, items) for label, items in lists.items() if items]


def answer_with_review(review: Review, draft: Draft) -> None:
    draft.review, draft.model = review, review.model
    draft.degraded += review.degraded
    draft.say(review.summary)
    if remark := no_findings(review):
        draft.say(remark)
    for finding in review.findings:
        draft.say(headline(finding), *finding.citations[:_LISTED])
        if finding.dispute:
            draft.say(finding.dispute)
    for label, items in closing_lines(review):
        draft.say(label + Phrase(": ", "：") + joined(items))
    draft.say(review.coverage)

"""Posting a review on its merge or pull request: first what would be posted, then the posting."""

from typing import TYPE_CHECKING

from app.reports.markdown import finding_markdown, markdown_report
from kb.errors import BadInput
from kb.phrase import Language, Phrase
from kb.types import Progress, silent
from reviewer.findings import Review
from reviewer.forge.request import InlineComment, Posting

if TYPE_CHECKING:
    from reviewer.assistant import Assistant

_INLINE = 10
_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536
_WITHDRAWN = Phrase("The latest review no longer reports this.", "最新的审查已不再报告此问题。")
_RESOLUTION_REQUEST = Phrase(
    "Please resolve this thread: knockon's token is not permitted to.", "请解决此讨论：knockon 的令牌没有该权限。"
)


def preview(review: Review, language: Language = "en") -> Posting:
    """The summary has every finding. Those that rest on a changed line are also put on that line."""
    review = review.without_team_text()  # more people may read a request than may read the team's documents
    findings = review.findings
    plain = review.model_copy(update={"request": None})  # its page shows the title
    most = len(findings)
    while len(summary := markdown_report(plain, language, most)) > _COMMENT_CHARACTERS and most:
        most = most * 3 // 4
    bodies = {finding.fingerprint: finding_markdown(finding, language) for finding in findings}
    comments = [
        InlineComment(**dict(finding.anchor), key=finding.fingerprint, body=bodies[finding.fingerprint])
        for finding in findings
        if finding.anchor and finding.verdict != "note"
    ]
    # A finding that an incomplete review or an interrupted model omits may still be there.
    is_conclusive = review.is_complete and not (review.model and review.model.incomplete)
    return Posting(
        summary=summary,
        comments=comments[:_INLINE],
        withdrawal=_WITHDRAWN[language] if is_conclusive else "",
        resolution_request=_RESOLUTION_REQUEST[language],
        finding_bodies=bodies,
    )


def post_review(assistant: Assistant, review: Review, language: Language = "en", progress: Progress = silent) -> str:
    """Gives the URL of the summary. Raises `BadInput` with the cause if it could not be posted."""
    from reviewer.forge.publishing import publish

    if not review.request:
        raise BadInput("Only the review of a merge or pull request can be posted; name one by URL, !412 or #412.")

    def report_progress(task: Phrase, done: int, total: int) -> None:
        progress(task[language], done, total)

    return publish(assistant.reviews.forges, review.request, review.head, preview(review, language), report_progress)

"""Updates a stored answer for the waivers that were given or withdrawn since it was stored."""

from kb.phrase import Phrase
from reviewer.chat.answer import Answer, Draft
from reviewer.chat.from_review import answer_with_review
from reviewer.findings import Review


def update_review_answer(answer: Answer, review: Review) -> Answer:
    """`review` is `answer.review` with the current waivers applied."""
    assert answer.review
    if review.waived == answer.review.waived:
        return answer
    # The page opens a citation by index, so the indexes must not depend on the current waivers.
    citations = list(answer.citations)
    for finding in answer.review.waived:
        citations += [citation for citation in finding.citations if citation not in citations]
    draft = Draft(
        answer.language,
        notices=answer.notices,
        citations=citations,
        degraded=list(answer.degraded),
        performed_action=answer.performed_action,
    )
    answer_with_review(review, draft)
    return draft.finish(answer.id, answer.conversation, answer.head)


def add_waiver_notices(answer: Answer, review: Review) -> Answer:
    """Add a notice for each finding whose state in `review` differs from what `answer` says."""
    notices = []
    for finding_id, was_dismissed in answer.dismissal_states.items():
        finding = review.finding(finding_id)
        if not finding or was_dismissed == (finding.waiver is not None):
            continue
        if was_dismissed:
            notice = Phrase(
                f"{finding_id} has been restored since this answer.", f"{finding_id} 在这条回答之后已被恢复。"
            )
        else:
            notice = Phrase(
                f"{finding_id} has been dismissed since this answer.", f"{finding_id} 在这条回答之后已被忽略。"
            )
        notices.append(notice[answer.language])
    return answer.model_copy(
        update={"notices": [*notices, *answer.notices], "text": "\n\n".join([*notices, answer.text])}
    )

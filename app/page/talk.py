"""The actions that change the conversation. Each ends by drawing it from the records, so the two never differ."""

import base64
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from app import metrics
from app.page import pane
from app.page.visit import Updates, Visit, by_name
from indexer.git.history import recent_commits
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase
from kb.secrets import mask
from reviewer.answering import Pieces
from reviewer.assistant import MAX_QUESTION_CHARACTERS
from reviewer.chat.answer import Answer
from reviewer.chat.suggestions import first_questions
from reviewer.conversations import Exchange

_REVIEW = Phrase("What could this change break?", "这个改动可能破坏什么？")
_RECENT = 8
_stops: dict[tuple[str, str], threading.Event] = {}  # by user and browser tab, for the answer that is on its way


def load(visit: Visit) -> Iterator[Updates]:
    frame = _draw_frame(visit)
    try:
        yield frame | _drawn(visit, with_pane=True)
    except BadInput as error:
        visit.conversation = None
        yield frame | _drawn(visit) | {"evidence": pane.problem(str(error))}


def _draw_frame(visit: Visit) -> Updates:
    return {name: visit.draw(name) for name in ("header", "account", "upload")} | next(status(visit))


def status(visit: Visit) -> Iterator[Updates]:
    model = visit.assistant.current_options().llm_model
    stopping = _stops.get((visit.user, visit.tab), threading.Event()).is_set()
    yield {
        "status": visit.draw("status", status=visit.repositories.get_status(visit.repo), model=model, stopping=stopping)
    }


def ask(visit: Visit) -> Iterator[Updates]:
    yield from _asking(visit, visit["text"], None)


def review(visit: Visit) -> Iterator[Updates]:
    try:
        patch = base64.b64decode(visit["patch"])
    except ValueError as error:
        raise BadInput("The patch did not arrive whole; choose it again.") from error
    yield from _asking(visit, _REVIEW[visit.language], patch or visit["change"])


def _asking(visit: Visit, question: str, change: str | bytes | None) -> Iterator[Updates]:
    with suppress(BadInput):  # a URL of another of the server's repositories moves there
        if (named := visit.repositories.resolve_name(None, visit["change"] or question)) != visit.repo:
            visit.repo, visit.conversation = named, None
            yield _draw_frame(visit) | _drawn(visit, with_pane=True) | {"preview": ""}
    ask = visit.assistant.ask_streaming
    yield from _answering(
        visit, _exchanges(visit), question, lambda stop: ask(question, change, visit.conversation, visit.user, stop)
    )


def retry(visit: Visit) -> Iterator[Updates]:
    answer_id = visit["answer"]
    try:
        *earlier, last = visit.assistant.conversations.get_exchanges_for_retry(answer_id, visit.user)
    except BadInput as error:
        yield _draw_rejection(visit, error)
        return
    yield from _answering(
        visit, earlier, last.question, lambda stop: visit.assistant.retry(answer_id, visit.user, stop)
    )


def _draw_rejection(visit: Visit, error: BadInput) -> Updates:
    """For an action from an outdated tab: the conversation as it is now, and why nothing was changed."""
    return _drawn(visit) | {"evidence": pane.problem(str(error))}


def _answering(
    visit: Visit, earlier: list[Exchange], question: str, answer: Callable[[threading.Event], Pieces]
) -> Iterator[Updates]:
    shown = [
        *_messages(visit, earlier, is_owner=False),
        _asked(visit, mask(question[: 2 * MAX_QUESTION_CHARACTERS])),
    ]

    def so_far(**state: str) -> Updates:
        return {"welcome": "", "chat": [*shown, _message("assistant", visit.draw("pending", state=state))]}

    yield so_far()
    written, stop = "", threading.Event()
    _stops[visit.user, visit.tab] = stop
    try:
        for piece in answer(stop):
            if isinstance(piece, Answer):
                visit.conversation = piece.conversation
                yield _drawn(visit, with_pane=piece.review is not None or piece.performed_action)
            elif isinstance(piece, str):
                yield so_far(written=(written := written + piece))
            else:
                yield so_far(written=written, doing=piece.text)
    except (BadInput, Unavailable) as error:
        yield so_far(problem=str(error))
    finally:
        _stops.pop((visit.user, visit.tab), None)


def stop(visit: Visit) -> Iterator[Updates]:
    _stops.get((visit.user, visit.tab), threading.Event()).set()
    yield from status(visit)


def undo(visit: Visit) -> Iterator[Updates]:
    try:
        question = visit.assistant.conversations.undo(visit["answer"], visit.user)
    except BadInput as error:
        yield _draw_rejection(visit, error)
        return
    if not visit.assistant.checkout.records.conversations.heading(visit.conversation or ""):  # that was its only turn
        visit.conversation = None
    yield _drawn(visit, with_pane=True) | ({"question": question} if question and not visit["draft"] else {})


def share(visit: Visit) -> Iterator[Updates]:
    visit.assistant.conversations.share(visit["item"], visit.user, bool(visit["shared"]))
    yield _drawn(visit)


def delete(visit: Visit) -> Iterator[Updates]:
    if visit.assistant.checkout.records.conversations.heading(visit["item"]):  # or an earlier click deleted it
        visit.assistant.conversations.remove(visit["item"], visit.user)
    visit.conversation = None
    yield _drawn(visit, with_pane=True)


def dismiss(visit: Visit) -> Iterator[Updates]:
    finding = visit.finding
    if not finding.waiver:
        try:
            head = visit.exchange.review.head
            visit.assistant.waivers.give(finding, visit.user, visit["why"], visit["ticket"], head)
        except BadInput as error:
            yield {"evidence": visit.draw("dismiss", finding=finding, problem=str(error))}
            return
        metrics.count("dismissal", visit.repo)
    yield _drawn(visit, with_pane=True)


def restore(visit: Visit) -> Iterator[Updates]:
    if visit.finding.waiver:
        visit.assistant.waivers.withdraw(visit.finding.waiver.fingerprint)
    yield _drawn(visit, with_pane=True)


def _exchanges(visit: Visit) -> list[Exchange]:
    return visit.assistant.conversations.exchanges(visit.conversation, visit.user) if visit.conversation else []


def _drawn(visit: Visit, with_pane: bool = False) -> Updates:
    conversations, git = visit.assistant.conversations, visit.assistant.checkout.repository
    exchanges = _exchanges(visit)
    heading = conversations.heading(visit.conversation, visit.user) if visit.conversation else None
    reviewed = _latest_review(exchanges)
    every, defaults = git.branches(), git.default_branches()
    commits = recent_commits(git, git.head(), _RECENT)
    questions = [] if exchanges else first_questions(visit.assistant.checkout, commits)
    recent = {
        "branches": [b for b in every if b not in defaults and b.partition("/")[2] not in every][:_RECENT],
        "commits": commits,
        "has_work": git.branch() is not None,
    }
    regions = {
        "chat": _messages(visit, exchanges, is_owner=bool(heading and heading.owner == visit.user)),
        "welcome": "" if exchanges else visit.draw("welcome", questions=questions, **recent),
        "toolbar": visit.draw("toolbar", heading=heading, review=reviewed and reviewed.answer.review, **recent),
        "conversations": visit.draw("conversations", headings=conversations.of(visit.user)),
    }
    return regions | ({"evidence": pane.overview(visit, reviewed)} if with_pane else {})


def _messages(visit: Visit, exchanges: list[Exchange], is_owner: bool) -> list[Any]:
    """A follow-up is about the latest review, so only that one suggests any."""
    messages, latest = [], _latest_review(exchanges)
    for exchange in exchanges:
        answer = exchange.answer
        reply = visit.draw(
            "answer",
            answer=answer,
            review=answer.review,
            is_owner=is_owner,
            is_last=is_owner and exchange is exchanges[-1],
            is_latest_review=exchange is latest,
        )
        messages += [_asked(visit, exchange.question), _message("assistant", reply)]
    return messages


def _latest_review(exchanges: list[Exchange]) -> Exchange | None:
    return next((exchange for exchange in reversed(exchanges) if exchange.answer.review), None)


def _asked(visit: Visit, question: str) -> dict[str, str]:
    """Only the start of a long pasted patch is shown."""
    shown = question[:MAX_QUESTION_CHARACTERS] + "…" * (len(question) > MAX_QUESTION_CHARACTERS)
    return _message("user", visit.draw("question", text=shown))


def _message(role: str, html: str) -> dict[str, str]:
    return {"role": role, "content": html}


ACTIONS = by_name(load, ask, review, retry, undo, share, delete, dismiss, restore)

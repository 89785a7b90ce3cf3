"""Dismissed findings."""

from typing import Any

from fastapi import APIRouter

from app import metrics
from app.api.shared import Body, Change, Repositories, Serving, User
from reviewer.reviews import named_finding

routes = APIRouter(prefix="/api/waivers")


class WaiverBody(Body):
    finding: str
    why: str
    ticket: str = ""
    change: Change | None = None
    answer: str | None = None  # in place of `change`, the id of an answer that holds the review


@routes.get("")
def list_waivers(assistant: Serving) -> dict[str, Any]:
    return {"waivers": [waiver.public() for waiver in assistant.waivers.all()]}


@routes.post("")
def add_waiver(body: WaiverBody, repositories: Repositories, user: User) -> dict[str, Any]:
    assistant = repositories.assistants[repo := repositories.resolve_name(body.repo, body.change)]
    exchange = assistant.conversations.exchange(body.answer, user) if body.answer else None
    review = exchange.review if exchange else assistant.review(body.change, with_model=False, user=user)
    waiver = assistant.waivers.give(named_finding(review, body.finding), user, body.why, body.ticket, review.head)
    metrics.count("dismissal", repo)
    return waiver.public()


@routes.delete("/{fingerprint}", status_code=204)
def remove_waiver(fingerprint: str, assistant: Serving) -> None:
    assistant.waivers.withdraw(fingerprint)

"""Feedback, and the server's health."""

from typing import Any, Literal

from fastapi import APIRouter

from app.api.shared import Body, Repositories, Serving, User
from app.feedback import make_scenario, record_vote
from reviewer.feedback import Feedback, corrected
from reviewer.health import health

routes = APIRouter(prefix="/api")


class Correction(Body):
    correction: str = ""
    source: str = ""


class Vote(Correction):
    answer: str
    vote: Literal["up", "down"]
    include_earlier: bool = False  # the conversation's earlier questions
    include_patch: bool = False
    preview: bool = False  # return the item without sending it


@routes.post("/feedback")
def vote(body: Vote, repositories: Repositories, user: User) -> dict[str, Any]:
    repo = repositories.resolve_name(body.repo)
    feedback = Feedback(repositories.assistants[repo], user)
    item = feedback.build_vote(body.answer, body.vote, body.include_earlier, body.include_patch)
    item = corrected(item, body.correction, body.source)
    return (item if body.preview else record_vote(feedback, repo, item)).public()


@routes.get("/feedback")
def read_queue(assistant: Serving, user: User) -> dict[str, Any]:
    return Feedback(assistant, user).queue().public()


@routes.put("/feedback/{item}/sent")
def send_item(item: str, assistant: Serving, user: User) -> dict[str, Any]:
    return Feedback(assistant, user).send_item(item).public()


@routes.post("/feedback/{item}/{into}")
def turn_into(
    item: str, into: Literal["scenario", "note"], body: Correction, repositories: Repositories, user: User
) -> dict[str, str]:
    assistant = repositories.get_assistant(body.repo)
    feedback = Feedback(assistant, user)
    chosen = corrected(feedback.get_item(item), body.correction, body.source)
    return {into: feedback.make_note(chosen) if into == "note" else make_scenario(assistant, feedback, chosen).name}


@routes.delete("/feedback/{item}", status_code=204)
def close(item: str, assistant: Serving, user: User) -> None:
    feedback = Feedback(assistant, user)
    feedback.settle(feedback.get_item(item), "closed")


@routes.get("/health")
def read_health(assistant: Serving) -> dict[str, Any]:
    return {"parts": [part.public() for part in health(assistant)]}

"""A user's conversations."""

from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response

from app.api.shared import Serving, User, download
from app.reports.conversation import conversation_markdown
from kb.errors import BadInput

routes = APIRouter(prefix="/api")


@routes.get("/conversations")
def list_conversations(assistant: Serving, user: User) -> dict[str, Any]:
    return {"conversations": [heading.public() for heading in assistant.conversations.of(user)]}


@routes.get("/conversations/{conversation}")
def read_conversation(
    conversation: str, assistant: Serving, user: User, format: Literal["json", "markdown"] = "json"
) -> Response:
    heading = assistant.conversations.heading(conversation, user)
    exchanges = assistant.conversations.exchanges(conversation, user)
    if format == "markdown":
        return download(conversation_markdown(exchanges), f"knockon-{heading.id}.md")
    turns = [{"question": e.question, "answer": e.answer.public(e.answer.language)} for e in exchanges]
    return JSONResponse(heading.public() | {"turns": turns})


@routes.put("/conversations/{conversation}/shared", status_code=204)
def share(conversation: str, assistant: Serving, user: User) -> None:
    assistant.conversations.share(conversation, user, True)


@routes.delete("/conversations/{conversation}/shared", status_code=204)
def stop_sharing(conversation: str, assistant: Serving, user: User) -> None:
    assistant.conversations.share(conversation, user, False)


@routes.delete("/conversations/{conversation}", status_code=204)
def remove_conversation(conversation: str, assistant: Serving, user: User) -> None:
    assistant.conversations.remove(conversation, user)


@routes.get("/answers/{answer}/patch")
def read_patch(answer: str, assistant: Serving, user: User) -> Response:
    found = assistant.conversations.exchange(answer, user).answer
    if not found.patch:
        raise BadInput("That answer has no patch.")
    return download(found.patch.diff, f"knockon-{found.id}.patch")

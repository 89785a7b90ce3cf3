"""Reviews, answers and search."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Annotated, Any

from fastapi import APIRouter, Header
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import Field

from app.api.shared import Body, Change, Repositories, User
from kb.phrase import Language
from kb.types import Kind
from reviewer.answering import Pieces
from reviewer.chat.answer import Answer
from reviewer.extras import Extras

routes = APIRouter(prefix="/api")


class SearchBody(Body):
    query: str
    limit: int = Field(10, ge=1, le=100)
    kinds: list[Kind] = []
    path: str = Field("", max_length=1000)


class AskBody(Body):
    question: str
    change: Change | None = None
    conversation: str | None = None


class ReviewBody(Body):
    change: Change | None = None
    model: bool = True
    language: Language = "en"
    run_tests: bool = False
    fixes: bool = False
    sarif: dict[str, str] = {}  # each report's text, by its name
    coverage: str | None = None

    def extras(self) -> Extras:
        reports = {name: text.encode() for name, text in self.sarif.items()}
        coverage = None if self.coverage is None else self.coverage.encode()
        return Extras(self.run_tests, self.fixes, reports, coverage)


@routes.post("/search")
def search(body: SearchBody, repositories: Repositories) -> dict[str, Any]:
    return repositories.get_assistant(body.repo).search(body.query, body.limit, body.kinds, body.path).public()


@routes.post("/review")
def review(body: ReviewBody, repositories: Repositories, user: User) -> dict[str, Any]:
    assistant = repositories.get_assistant(body.repo, body.change)
    return assistant.review(body.change, body.model, body.extras(), user).public(body.language)


@routes.post("/ask")
def ask(body: AskBody, repositories: Repositories, user: User, accept: Annotated[str, Header()] = "") -> Response:
    assistant = repositories.get_assistant(body.repo, body.change or body.question)
    if "text/event-stream" not in accept:
        answer = assistant.ask(body.question, body.change, body.conversation, user)
        return JSONResponse(answer.public(answer.language))
    pieces = assistant.ask_streaming(body.question, body.change, body.conversation, user)
    first = next(pieces)  # so that bad input still gets its status code
    return StreamingResponse(_events(chain([first], pieces)), media_type="text/event-stream")


def _events(pieces: Pieces) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, Answer):
            event, data = "answer", piece.public(piece.language)
        else:
            event, data = ("text", {"text": piece}) if isinstance(piece, str) else ("status", piece.public())
        yield f"event: {event}\ndata: {json.dumps(data)}\n\n"

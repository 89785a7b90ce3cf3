"""The routes put together, with the server's own state and its errors."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app import metrics
from app.access.guard import refusal
from app.access.queue import Queue, QueuedApi
from app.api import conversations, documents, feedback, questions, traces, waivers
from app.api.shared import Repositories, User
from app.team import Team
from kb.errors import BadInput, Unavailable, field_problem

routes = APIRouter()


def create_api(team: Team) -> FastAPI:
    api = FastAPI(title="knockon", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    api.state.team, api.state.queue = team, Queue(team.settings.queue_limit)
    api.add_middleware(QueuedApi, api.state.queue)
    api.include_router(routes)
    for group in (questions, documents, conversations, waivers, feedback, traces):
        api.include_router(group.routes)
    for name, assistant in team.assistants.items():
        metrics.watch(name, assistant)

    @api.exception_handler(BadInput)
    @api.exception_handler(Unavailable)
    def explain(_: Request, error: Exception) -> Response:
        return refusal(400 if isinstance(error, BadInput) else 503, str(error))

    @api.exception_handler(RequestValidationError)
    def explain_field(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, f"{field_problem(error.errors()[0])}.")

    return api


@routes.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok"}


@routes.get("/readyz")
async def readiness(request: Request) -> Response:
    team: Team = request.app.state.team
    ready = all(assistant.library.ready.is_set() for assistant in team.assistants.values())
    return JSONResponse({"status": "ready" if ready else "indexing"}, 200 if ready else 503)


@routes.get("/session", include_in_schema=False)
async def read_session(user: User) -> dict[str, str]:
    """The page polls this, to notice that its user has signed out."""
    return {"user": user}


@routes.get("/metrics")
async def read_metrics(repositories: Repositories) -> Response:
    return Response(metrics.exposition(repositories.assistants), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@routes.get("/api/repos")
def list_repositories(repositories: Repositories) -> dict[str, Any]:
    return {"repos": [{"name": name, **repositories.get_status(name).public()} for name in repositories.assistants]}

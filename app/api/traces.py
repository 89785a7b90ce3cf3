"""How an answer or a review came about."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import Response

from app.api.shared import Repositories, User, download
from kb.errors import BadInput
from kb.tracing.trace import Trace
from reviewer.traces.bundle import bundle
from reviewer.traces.keeper import no_such_trace

routes = APIRouter(prefix="/api")


def _readable(trace_id: str, repositories: Repositories, user: User) -> Trace:
    """An id is enough, whichever repository it is of."""
    for assistant in repositories.assistants.values():
        with suppress(BadInput):
            return assistant.traces.read(trace_id, user)
    raise no_such_trace(trace_id, repositories.settings)


Readable = Annotated[Trace, Depends(_readable)]


@routes.get("/traces/{trace_id}")
def read_trace(trace: Readable) -> dict[str, Any]:
    return trace.public()


@routes.get("/traces/{trace_id}/bundle")
def read_bundle(trace: Readable) -> Response:
    return download(bundle(trace), f"knockon-{trace.id}.zip")

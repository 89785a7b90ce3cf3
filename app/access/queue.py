"""A limit on the work that the server has accepted. It is kept on the event loop, so a refusal waits for no thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from kb.phrase import Language, Phrase

_RETRY_SECONDS = 5
_BUSY = Phrase("The server is busy; try again in a few seconds.", "服务器繁忙，请过几秒再试。")


class Queue:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.elsewhere: list[Callable[[], int]] = []  # each counts work that outlives the request that brought it
        self._requests = 0

    @property
    def is_full(self) -> bool:
        return self._requests + sum(count() for count in self.elsewhere) >= self.limit

    @contextmanager
    def place(self) -> Iterator[None]:
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1


def busy(language: Language = "en") -> Response:
    return JSONResponse({"detail": _BUSY[language]}, 429, {"Retry-After": f"{_RETRY_SECONDS}"})


class QueuedApi:
    """An API request holds its place until its reply, streamed or not, has ended."""

    def __init__(self, app: ASGIApp, queue: Queue) -> None:
        self._app, self._queue = app, queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").startswith("/api/"):
            await self._app(scope, receive, send)
        elif self._queue.is_full:
            await busy()(scope, receive, send)
        else:
            with self._queue.place():
                await self._app(scope, receive, send)

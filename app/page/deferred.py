"""The page, built on its first visit. Gradio takes seconds to import, and the API need not wait for that."""

import asyncio
from contextlib import AsyncExitStack

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from app.access.queue import Queue
from app.team import Team


class DeferredPage:
    def __init__(self, team: Team, queue: Queue) -> None:
        self._team, self._queue = team, queue
        self._site: FastAPI | None = None
        self._building = asyncio.Lock()
        self._running = AsyncExitStack()  # holds Gradio's tasks until `close`

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._building:
            if not self._site:
                site = await asyncio.to_thread(self._build)
                await self._running.enter_async_context(site.router.lifespan_context(site))
                self._site = site
        await self._site(scope, receive, send)

    async def close(self) -> None:
        await self._running.aclose()

    def _build(self) -> FastAPI:
        from app.page.mount import build_site

        return build_site(self._team, self._queue)

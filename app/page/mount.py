"""The page in each language, with only as much of Gradio open as the page uses."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from typing import Any

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse, Response
from pygments.formatters import HtmlFormatter

from app.access.guard import refusal
from app.access.queue import Queue, busy
from app.page.layout import build_page, is_talk, talks_under_way
from app.page.tabs import TabOwners
from app.team import Team
from kb.phrase import Language

_PATHS: dict[Language, str] = {"zh": "/zh", "en": "/"}
# Gradio's other routes serve, take and fetch files. The page passes it none: uploads go to the API.
_CLOSED = re.compile(r"(/zh)?/gradio_api/(?!(queue/join|queue/data|heartbeat/\w+|info/?|app_id/?|cancel|reset/?)$)")


def build_site(team: Team, queue: Queue) -> FastAPI:
    site = FastAPI(openapi_url=None)
    pages = {language: build_page(team, language) for language in _PATHS}
    queue.elsewhere += [partial(talks_under_way, page) for page in pages.values()]
    site.middleware("http")(partial(_before_gradio, queue, pages, TabOwners()))
    fonts: Any = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    theme = gr.themes.Base(primary_hue="indigo", neutral_hue="slate", **fonts)
    for language, path in _PATHS.items():
        gr.mount_gradio_app(
            site,
            pages[language],
            path,
            theme=theme,
            css=_styles(),
            auth_dependency=lambda request: str(request.state.user),
            footer_links=[],
            run_history=False,
            show_error=False,
            ssr_mode=False,
            enable_monitoring=False,
            mcp_server=False,
        )
    return site


async def _before_gradio(
    queue: Queue,
    pages: dict[Language, gr.Blocks],
    tab_owners: TabOwners,
    request: Request,
    proceed: Callable[[Request], Awaitable[Response]],
) -> Response:
    path, prefers = request.scope["path"], request.headers.get("accept-language", "")
    if _CLOSED.match(path) or not await tab_owners.is_allowed(request):
        return refusal(404, "Not Found")
    if path == "/" and prefers.lower().startswith("zh") and "en" not in request.query_params:
        return RedirectResponse(f"/zh/?{request.url.query}")
    if path.endswith("/gradio_api/queue/join"):
        language: Language = "zh" if path.startswith("/zh/") else "en"
        # Looking at evidence, and Stop, are quick and always let through.
        if is_talk(pages[language], await request.body()):
            if queue.is_full:
                return busy(language)
            with queue.place():
                return await proceed(request)
    return await proceed(request)


def _styles() -> str:
    syntax = [
        line
        for style, scope in (("default", ".source"), ("github-dark", ".dark .source"))
        for line in HtmlFormatter(style=style).get_token_style_defs(scope)
    ]
    return "\n".join([(files("app.page") / "page.css").read_text(encoding="utf-8"), *syntax])

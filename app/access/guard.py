"""One gate stands before the page, the API, uploads and metrics alike. It leaves the user's name in the request."""

import ipaddress
import math
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access.users import COOKIE, Users

MAX_REQUEST_BYTES = 110_000_000
_OPEN_PATHS = ("/healthz", "/readyz")
_PAGES = ("/", "/zh/")
_SIGN_IN_BYTES = 4096
# It posts to its own address, so that a link to a conversation survives signing in.
_SIGN_IN = """<!doctype html><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>knockon</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<form method="post" style="font: 16px system-ui; margin: 20vh auto; max-width: 24em">
<h1>knockon</h1><p>{remark}</p>
<label>Token · 令牌 <input name="token" type="password" autofocus></label> <button>Sign in · 登录</button>
</form>"""
# Whatever ends up in the page, the browser loads nothing from another host, and no other site can frame it.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'; form-action 'self'"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, users: Users, hosts: list[str] | None) -> None:
        """`hosts` are the names that it answers to besides loopback's. None is any."""
        self._app, self._users, self._hosts = app, users, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = _POLICY
                if scope["path"].startswith("/api/") or scope["path"] in (*_PAGES, "/session"):
                    headers["cache-control"] = "no-store"  # so that nothing can be read after signing out
            await send(message)

        own_reply = None
        if scope["type"] != "lifespan":
            own_reply = self._refusal(HTTPConnection(scope)) or await self._identify(Request(scope, receive))
        await (own_reply or self._app)(scope, receive, send_with_policy)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name = _hostname(host)
        if self._hosts is not None and not is_loopback(name) and name not in self._hosts:  # DNS rebinding
            return refusal(403, "This server answers only to localhost and to the names in its `hosts` setting.")
        if origin and origin.partition("://")[2] != host:
            return refusal(403, "Requests from other sites are refused.")
        if "transfer-encoding" in request.headers:
            return refusal(411, "The request needs a Content-Length.")
        if _length(request) > MAX_REQUEST_BYTES:
            return refusal(413, f"The request is larger than the limit of {MAX_REQUEST_BYTES // 1_000_000} MB.")
        return None

    async def _identify(self, request: Request) -> Response | None:
        path, posted = request.scope["path"], request.method == "POST"
        if path in _OPEN_PATHS:
            return None
        if posted and path in _PAGES and _length(request) <= _SIGN_IN_BYTES:
            return await self._sign_in(request)
        if posted and path == "/sign-out":
            self._end_session(request)
            response = RedirectResponse("/", 303)
            response.delete_cookie(COOKIE)
            return response
        if user := self._users.of(request):
            request.state.user = user
            return None
        if path in _PAGES:
            return HTMLResponse(_SIGN_IN.format(remark="Enter your token. 请输入你的令牌。"), 401)
        return refusal(401, "Send the header `Authorization: Bearer TOKEN`.")

    async def _sign_in(self, request: Request) -> Response:
        token = parse_qs((await request.body()).decode(errors="replace")).get("token", [""])[0].strip()
        if not self._users.holding(token):
            return HTMLResponse(_SIGN_IN.format(remark="That token is not right. 令牌不正确。"), 401)
        response = RedirectResponse(f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}", 303)
        secure = request.headers.get("origin", "").startswith("https:")
        self._end_session(request)
        sessions = self._users.sessions
        max_age = math.ceil(sessions.lifetime_seconds)
        response.set_cookie(COOKIE, sessions.create(token), max_age, httponly=True, samesite="lax", secure=secure)
        return response

    def _end_session(self, request: Request) -> None:
        if cookie := request.cookies.get(COOKIE):
            self._users.sessions.delete(cookie)


def _length(request: HTTPConnection) -> int:
    return int(request.headers.get("content-length", 0))


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status)

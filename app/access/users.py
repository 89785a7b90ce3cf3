"""Telling who a request is from: by a named token, a session's cookie, or a trusted proxy's header."""

import hmac
from ipaddress import ip_address

from starlette.requests import HTTPConnection

from app.access.sessions import SessionStore
from app.settings import Settings
from reviewer.conversations import LOCAL_USER

COOKIE = "knockon"
_NAME_CHARACTERS = 200
_DAY_SECONDS = 24 * 3600


class Users:
    def __init__(self, settings: Settings) -> None:
        named = {LOCAL_USER: settings.token, **settings.tokens}
        self._tokens = {name: token.get_secret_value() for name, token in named.items() if token.get_secret_value()}
        self.sessions = SessionStore(settings.home, settings.session_days * _DAY_SECONDS)
        self._header, self._proxies = settings.proxy_header, settings.proxy_addresses
        self.must_sign_in = bool(self._tokens or self._header)
        self.has_several = len(self._tokens) > 1 or bool(self._header)

    def of(self, request: HTTPConnection) -> str | None:
        if not self.must_sign_in:
            return LOCAL_USER
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = self.holding(token.strip()) if scheme.lower() == "bearer" else None
        return bearer or self._by_proxy(request) or self._find_session_user(request)

    def holding(self, token: str) -> str | None:
        presented = token.encode(errors="replace")
        return next((user for user, own in self._tokens.items() if hmac.compare_digest(own.encode(), presented)), None)

    def _find_session_user(self, request: HTTPConnection) -> str | None:
        cookie = request.cookies.get(COOKIE)
        return self.sessions.find_user(cookie, self._tokens) if cookie else None

    def _by_proxy(self, request: HTTPConnection) -> str | None:
        names = request.headers.getlist(self._header) if self._header else []
        trusted = names and request.client and any(ip_address(request.client.host) in net for net in self._proxies)
        # Two values would mean that the proxy added its own to one that the client sent.
        return names[0].strip()[:_NAME_CHARACTERS] if trusted and len(names) == 1 else None

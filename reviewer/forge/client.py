"""Calling a forge's API: paging, rate limits and retries, and never a request to another host."""

import json
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import httpx

from kb.cancellation import call_cancellably, sleep_cancellably
from kb.errors import Unavailable
from kb.phrase import Phrase, verbatim
from reviewer.forge.rate_limits import get_retry_delay

_ATTEMPTS = 4
MAX_PAGE_COUNT = 100
_MAX_REPLY_BYTES = 30_000_000
_PAUSE_SECONDS = 0.2
WRITE_TIMEOUT_SECONDS = 75.0  # longer than the 60 seconds after which GitLab aborts a request


class ForgeError(Unavailable):
    def __init__(self, reason: Phrase, status: int = 0, error_text: str = "") -> None:
        super().__init__(reason)
        self.status = status  # 0 where no usable reply came
        self.error_text = error_text  # the `message` and `errors` of the response

    @property
    def may_have_acted(self) -> bool:
        return self.status == 0 or self.status >= 500

    @property
    def may_be_in_progress(self) -> bool:
        """Whether the client or a proxy stopped waiting, so that the forge may yet complete the call."""
        return self.status in (0, 502) or self.status >= 504


class ForgeConnectionError(ForgeError):
    """No connection was made, so nothing was sent."""

    @property
    def may_be_in_progress(self) -> bool:
        return False


class Api:
    def __init__(
        self,
        base_urls: list[str],
        host: str,
        token: str,
        timeout: float,
        max_retry_after_seconds: float,
        write_interval_seconds: float,
    ) -> None:
        """`base_urls` are addresses of one API, of which the first that accepts a connection is used."""
        self.on_rate_limit: Callable[[float], None] = lambda _seconds: None
        self._host = host
        self._token = token
        self._write_timeout = httpx.Timeout(max(timeout, WRITE_TIMEOUT_SECONDS), connect=timeout)
        self._max_retry_after_seconds = max_retry_after_seconds
        self._write_interval_seconds = write_interval_seconds
        self._next_write_time = 0.0
        self._fallback_urls = base_urls[1:]
        headers = {"User-Agent": "knockon"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx.Client(base_url=base_urls[0], headers=headers, timeout=timeout)

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        return self._send(method, path, body, is_write=method != "GET")[1]

    def call_graphql(self, query: str, **variables: object) -> Any:
        """GitHub's GraphQL endpoint, which reports errors with the status 200."""
        url = str(self._http.base_url).rstrip("/").removesuffix("/v3") + "/graphql"
        body = {"query": query, "variables": variables}
        return self._send("POST", url, body, is_write=query.startswith("mutation"))[1]["data"]

    def pages(self, path: str) -> Iterator[Any]:
        url = httpx.URL(path).copy_merge_params({"per_page": 100})
        for _ in range(MAX_PAGE_COUNT):
            reply, items = self._send("GET", url, None, is_write=False)
            yield from items
            if number := reply.headers.get("x-next-page"):  # behind a proxy, GitLab's Link may name an inner host
                url = url.copy_set_param("page", number)
            elif "next" in reply.links:
                url = reply.url.join(reply.links["next"]["url"])
            else:
                return
        raise self._error(Phrase(f"gave more than {MAX_PAGE_COUNT} pages", f"返回了超过 {MAX_PAGE_COUNT} 页"))

    def unreadable(self) -> ForgeError:
        return self._error(Phrase("gave a reply that is not its API's", "返回的内容不是其 API 的格式"))

    def _send(
        self, method: str, url: str | httpx.URL, body: dict[str, Any] | None, is_write: bool
    ) -> tuple[httpx.Response, Any]:
        is_idempotent = not (is_write and method == "POST")
        for attempt in range(1, _ATTEMPTS + 1):
            reply, content = self._send_once(method, url, body, is_write)
            status = reply.status_code
            try:
                document = json.loads(content) if content else None
            except ValueError:
                if reply.is_success:
                    raise self.unreadable() from None
                document = None
            if reply.is_success and not (isinstance(document, dict) and document.get("errors")):
                return reply, document
            error_text = _get_error_text(document)
            delay = get_retry_delay(reply, error_text, attempt)
            if reply.has_redirect_location and (method == "GET" or status in (307, 308)):
                url = reply.url.join(reply.headers["location"])
            elif delay is not None:
                if delay > self._max_retry_after_seconds or attempt == _ATTEMPTS:
                    limited = Phrase(f"limits requests for another {delay:.0f} s", f"限制请求，需再等 {delay:.0f} 秒")
                    raise self._error(limited, 429)
                self.on_rate_limit(delay)
                sleep_cancellably(delay)
            elif status >= 500 and is_idempotent and attempt < _ATTEMPTS - 1:
                sleep_cancellably(_PAUSE_SECONDS * attempt)
            else:
                break
        if reply.is_success:
            status = 403 if re.search("FORBIDDEN|INSUFFICIENT_SCOPES", error_text) else 422
        raise self._refusal(status, error_text)

    def _send_once(
        self, method: str, url: str | httpx.URL, body: dict[str, Any] | None, is_write: bool
    ) -> tuple[httpx.Response, bytes]:
        timeout = self._write_timeout if is_write else self._http.timeout
        if is_write:
            sleep_cancellably(self._next_write_time - time.monotonic())
        try:
            while True:
                request = self._http.build_request(method, url, json=body, timeout=timeout)
                try:
                    return call_cancellably(partial(self._exchange, request))
                except ForgeConnectionError:
                    if not self._fallback_urls:
                        raise
                    self._http.base_url = httpx.URL(self._fallback_urls.pop(0))
        finally:
            if is_write:
                self._next_write_time = time.monotonic() + self._write_interval_seconds

    def _exchange(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        own = self._http.base_url
        if (request.url.scheme, request.url.netloc) != (own.scheme, own.netloc):
            raise self._error(
                Phrase("pointed to another host, which was not followed", "指向了另一台主机，未跟随"), 300
            )
        content = bytearray()
        try:
            reply = self._http.send(request, stream=True)
            try:
                for piece in reply.iter_bytes():
                    content += piece
                    if len(content) > _MAX_REPLY_BYTES:
                        raise self.unreadable()
            finally:
                reply.close()
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            reason = Phrase(f"{self._host} could not be reached", f"{self._host} 无法连接") + self._quoted(str(error))
            raise ForgeConnectionError(reason) from None
        except httpx.TimeoutException:
            raise self._error(Phrase("did not answer in time", "没有及时响应")) from None
        except httpx.HTTPError as error:
            raise self._error(Phrase("could not be reached", "无法连接") + self._quoted(str(error))) from None
        return reply, bytes(content)

    def _refusal(self, status: int, error_text: str) -> ForgeError:
        reason = Phrase(f"answered {status}", f"返回 {status}") + self._quoted(error_text)
        if status in (401, 403, 404):
            reason += (
                Phrase("; check its token in forge_tokens", "；请检查 forge_tokens 中它的令牌")
                if self._token
                else Phrase("; forge_tokens has no token for it", "；forge_tokens 中没有它的令牌")
            )
        return self._error(reason, status, error_text)

    def _quoted(self, message: str) -> Phrase:
        shown = " ".join((message.replace(self._token, "") if self._token else message).split())[:120]
        return verbatim(f" ({shown})" if shown else "")

    def _error(self, reason: Phrase, status: int = 0, error_text: str = "") -> ForgeError:
        return ForgeError(verbatim(f"{self._host} ") + reason, status, error_text)


def _get_error_text(document: Any) -> str:
    """The description in a REST or GraphQL error response."""
    if not isinstance(document, dict):
        return ""
    parts = [document.get("message"), document.get("error")]
    errors = document.get("errors")
    for error in errors if isinstance(errors, list) else [errors]:
        parts += (
            [error.get(key) for key in ("type", "field", "code", "message")] if isinstance(error, dict) else [error]
        )
    return " ".join(str(part) for part in parts if part)

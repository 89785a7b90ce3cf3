"""Recognising a forge's rate limit in a response."""

import re
import time

import httpx

DEFAULT_RETRY_SECONDS = 60  # GitHub asks for a minute, doubled on each retry, where no header gives a time
_RATE_LIMIT_MESSAGE = re.compile(r"(?i)rate.limit|\babuse\b|submitted too quickly")


def get_retry_delay(response: httpx.Response, error_text: str, attempt: int) -> float | None:
    """The seconds to wait before retrying, or `None` if `response` is not a rate limit. `attempt` counts from 1.

    GitHub reports a secondary limit as a 403 with no headers, a 422 with the code `abuse`, or a GraphQL error in a 200.
    """
    headers = response.headers
    is_exhausted = headers.get("x-ratelimit-remaining") == "0"
    is_limited = (
        response.status_code == 429
        or (response.status_code == 403 and (is_exhausted or "retry-after" in headers))
        or (response.status_code in (200, 403, 422) and _RATE_LIMIT_MESSAGE.search(error_text))
    )
    if not is_limited:
        return None
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return float(retry_after)
    reset_time = headers.get("x-ratelimit-reset" if is_exhausted else "ratelimit-reset", "")
    if reset_time.isdecimal():
        return max(1.0, float(reset_time) - time.time())
    return DEFAULT_RETRY_SECONDS * 2.0 ** (attempt - 1)

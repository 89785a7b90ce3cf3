"""Binding each browser tab to its user. Gradio streams a tab's updates to whoever names its session hash."""

import json
from collections import OrderedDict

from fastapi import Request

_MAX_TAB_COUNT = 100_000
_MAX_HASH_LENGTH = 64


class TabOwners:
    def __init__(self) -> None:
        self._owners: OrderedDict[str, str] = OrderedDict()  # by session hash, the least recently used first

    async def is_allowed(self, request: Request) -> bool:
        """Whether the tab that `request` names, if any, is its user's. The first request that names a tab claims it."""
        session_hash = (await _read_session_hash(request))[:_MAX_HASH_LENGTH]
        if not session_hash:
            return True
        owner = self._owners.setdefault(session_hash, request.state.user)
        self._owners.move_to_end(session_hash)
        if len(self._owners) > _MAX_TAB_COUNT:
            self._owners.popitem(last=False)
        return bool(owner == request.state.user)


async def _read_session_hash(request: Request) -> str:
    if request.method != "POST":
        return str(request.scope["path"].partition("/heartbeat/")[2] or request.query_params.get("session_hash", ""))
    try:
        return str(json.loads(await request.body())["session_hash"] or "")
    except ValueError, LookupError, TypeError, RecursionError:
        return ""

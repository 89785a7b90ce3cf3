"""Watching the vector store from a thread, so that a server shows a failure before a question meets it."""

import threading
import time

from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.vectors.store import VectorStore

_PROBE_INTERVAL_SECONDS = 1
_STARTUP_SECONDS = 30  # a store that has never answered is not reported before this
_RESTART_NOTICE_SECONDS = 10  # a restart can be quicker than the page's refresh
_RESTARTED = Phrase("the vector store stopped and has just been restarted", "向量库曾停止，刚刚已重启")


class VectorStoreMonitor:
    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._stopped = threading.Event()
        self._started_at: float | None = None
        self._failure: Phrase | None = None
        self._pid: int | None = None
        self._restarted_at = float("-inf")

    def start(self) -> None:
        self._started_at = time.monotonic()
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def list_problems(self) -> list[Phrase]:
        """The result of the last probe."""
        if failure := self._failure:
            return [failure]
        return [_RESTARTED] if time.monotonic() < self._restarted_at + _RESTART_NOTICE_SECONDS else []

    def raise_if_down(self) -> None:
        """Probe now, and raise `Unavailable` for a problem. Does nothing before `start`."""
        self._probe()
        for problem in self.list_problems():
            raise Unavailable(problem)

    def _run(self) -> None:
        while not self._stopped.wait(_PROBE_INTERVAL_SECONDS):
            self._probe()

    def _probe(self) -> None:
        if self._started_at is None or (self._pid is None and self._store.is_new()):
            return
        try:
            pid = self._store.probe()
        except Unavailable as error:
            if self._pid is not None or time.monotonic() > self._started_at + _STARTUP_SECONDS:
                self._failure = error.reason
            return
        if pid is None:
            return
        if self._pid not in (None, pid):
            self._restarted_at = time.monotonic()
        self._pid = pid
        self._failure = None

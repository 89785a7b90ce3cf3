"""Cooperative cancellation of blocking operations: git downloads, forge API calls, lock and rate-limit waits."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from kb.errors import BadInput
from kb.phrase import Phrase

POLL_SECONDS = 0.05
_scope_event: ContextVar[threading.Event | None] = ContextVar("cancellation_event", default=None)
_shutdown_event = threading.Event()


class CancelledError(BadInput):
    """The operation was cancelled. Not an `Unavailable`, so no caller continues with a degraded result."""

    reason = Phrase("The operation was cancelled.", "操作已取消。")

    def __init__(self) -> None:
        super().__init__(self.reason.en)


class Lock(Protocol):
    def acquire(self, *, timeout: float) -> object: ...

    def release(self) -> None: ...


@contextmanager
def cancellation_scope(event: threading.Event) -> Iterator[None]:
    """Setting `event` makes the blocking operations inside the scope raise `CancelledError`.

    The scope belongs to the current context. Enter it around each step of a generator that is resumed in other threads.
    """
    token = _scope_event.set(event)
    try:
        yield
    finally:
        _scope_event.reset(token)


def cancel_for_shutdown() -> None:
    """Cancel the current and future blocking operations of every thread, because the process is exiting."""
    _shutdown_event.set()


def raise_if_cancelled() -> None:
    event = _scope_event.get()
    if _shutdown_event.is_set() or (event is not None and event.is_set()):
        raise CancelledError


def sleep_cancellably(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    raise_if_cancelled()
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        time.sleep(min(remaining_seconds, POLL_SECONDS))
        raise_if_cancelled()


@contextmanager
def acquire_cancellably(lock: Lock) -> Iterator[None]:
    """Hold `lock`, which signals a timeout by returning `False` (threading) or raising `TimeoutError` (filelock)."""
    while True:
        raise_if_cancelled()
        try:
            if lock.acquire(timeout=POLL_SECONDS):
                break
        except TimeoutError:
            continue
    try:
        yield
    finally:
        lock.release()


def call_cancellably[T](function: Callable[[], T]) -> T:
    """Run `function` in a daemon thread, which cancellation abandons. `function` must have a timeout of its own."""
    future: Future[T] = Future()

    def set_future() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    raise_if_cancelled()
    threading.Thread(target=set_future, daemon=True).start()
    while not wait([future], POLL_SECONDS).done:
        raise_if_cancelled()
    return future.result()

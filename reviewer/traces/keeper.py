"""A repository's traces: each is stored, exported and counted as it ends, and read by those who may."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from indexer.checkout import Checkout
from kb.database import mending
from kb.errors import BadInput
from kb.tracing.store import TraceStore
from kb.tracing.trace import Facts, Trace
from reviewer.conversations import LOCAL_USER, Conversations
from reviewer.options import Options
from reviewer.traces.run import Run
from reviewer.traces.spans import SpanSender

_log = logging.getLogger("knockon")


def open_store(options: Options) -> TraceStore:
    return TraceStore(options.home, options.trace_days, options.trace_mb)


def no_such_trace(trace_id: str, options: Options) -> BadInput:
    return BadInput(f"There is no trace {trace_id[:40]!r}; traces are kept for {options.trace_days:g} days.")


class Traces:
    def __init__(self, checkout: Checkout, conversations: Conversations, options: Options) -> None:
        self._checkout, self._conversations, self._options = checkout, conversations, options
        self._store = open_store(options)
        self._sender = SpanSender(options.otlp_endpoint)
        self.listeners: list[Callable[[Trace], None]] = [self._keep, self._sender.send]
        self.in_progress: set[str] = set()

    @contextmanager
    def recorded(self, run: Run, facts: Facts) -> Iterator[None]:
        """However the block ends, its trace is handed on."""
        run.recording.inputs["folder"] = str(self._checkout.repository.root)
        self.in_progress.add(run.recording.id)
        try:
            with run.timed(facts):
                yield
        finally:
            self.in_progress.discard(run.recording.id)
            with _harmless(run):
                trace = run.trace(self._checkout.repository.identity)
                for listener in self.listeners:
                    with _harmless(run):
                        listener(trace)

    def read(self, trace_id: str, user: str = LOCAL_USER) -> Trace:
        """Another's trace gets the same error as one that never was, unless its answer is in a shared conversation."""
        trace = self._store.read(trace_id)
        if trace and trace.repository in self._checkout.records.list_addresses():
            if trace.owner == user:
                return trace
            with suppress(BadInput):
                self._conversations.exchange(trace.id, user)
                return trace
        raise no_such_trace(trace_id, self._options)

    def forget(self, ids: Iterable[str]) -> None:
        """Each id is an answer's, or a conversation's, which also takes those of its failed and replaced answers."""
        self._store.forget(ids)

    def close(self) -> None:
        self._sender.close()

    def _keep(self, trace: Trace) -> None:
        if trace.outcome != "rejected" or self._options.home.exists():  # a mistyped first command creates nothing
            mending(lambda: self._store.add(trace))


@contextmanager
def _harmless(run: Run) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # such as a full disk, which must not cost the user the answer
        _log.warning("The trace %s was not kept: %s", run.recording.id, error)

"""Traces as OpenTelemetry spans, sent by OTLP over HTTP from a thread of their own. They carry no one's text."""

import threading
from contextlib import suppress
from queue import Full, Queue
from typing import TYPE_CHECKING

from kb.tracing.trace import Facts, Trace

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

_LABELS = {"intent", "command", "tier", "model", "tool"}  # the only texts sent: each is knockon's own or a setting
_WAITING = 100  # traces; more are dropped
_SEND_SECONDS = 5
_CLOSE_SECONDS = 2


class SpanSender:
    def __init__(self, endpoint: str) -> None:
        self._url = f"{endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
        self._queue: Queue[Trace | None] = Queue(_WAITING)
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        if endpoint:
            self._thread.start()

    def send(self, trace: Trace | None) -> None:
        if self._thread.is_alive():
            with suppress(Full):
                self._queue.put_nowait(trace)

    def close(self) -> None:
        if self._thread.is_alive():
            self.send(None)
            self._thread.join(_CLOSE_SECONDS)

    def _keep_sending(self) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        provider = TracerProvider(resource=Resource.create({"service.name": "knockon"}), shutdown_on_exit=False)
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(self._url, timeout=_SEND_SECONDS)))
        while trace := self._queue.get():
            _emit(provider.get_tracer("knockon"), trace)
            provider.force_flush()
        provider.shutdown()


def _emit(tracer: Tracer, trace: Trace) -> None:
    from opentelemetry.context import Context
    from opentelemetry.trace import StatusCode, set_span_in_context

    about = {"knockon.id": trace.id, "knockon.repository": trace.repository, "knockon.outcome": trace.outcome}
    zero = int(trace.started.timestamp() * 1e9)
    ancestors: list[Span] = []
    for step in trace.steps:
        del ancestors[step.depth :]
        parent = set_span_in_context(ancestors[-1]) if ancestors else Context()
        start = zero + int(step.start * 1e9)
        attributes = _attributes(step.facts) | ({} if ancestors else about)
        span = tracer.start_span(step.name, parent, attributes=attributes, start_time=start)
        if "error" in step.facts:
            span.set_status(StatusCode.ERROR)
        span.end(start + int(step.seconds * 1e9))
        ancestors.append(span)


def _attributes(facts: Facts) -> dict[str, str | float]:
    """Numbers, the lengths of lists, and a few labels."""
    return {
        f"knockon.{name}": len(value) if isinstance(value, list) else value
        for name, value in facts.items()
        if isinstance(value, int | float | list) or (name in _LABELS and value)
    }

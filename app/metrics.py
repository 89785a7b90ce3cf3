"""What `/metrics` gives: the service, the quality of its answers, and their use. Nearly all is counted from traces."""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, get_args

from anyio.to_thread import current_default_thread_limiter
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, generate_latest
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kb.tracing.trace import Facts, Step, Trace
from reviewer.assistant import Assistant

Event = Literal["vote_up", "vote_down", "correction", "dismissal", "retry", "re_asked", "hand_off"]
_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)
_LOW_MARGIN = 2.0  # a confidence of about 0.6
_RE_ASKED_WITHIN = timedelta(minutes=10)

disable_created_metrics()  # type: ignore[no-untyped-call]
_registry = CollectorRegistry()


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"knockon_{name}", meaning, ["repo", *labels], registry=_registry)


# Service
_requests = _counter("requests", "Answers and reviews, by how they ended.", "kind", "outcome")
_errors = _counter("errors", "Steps that ended in an error.", "stage")
_tokens = _counter("model_tokens", "Tokens of prompts and of replies.", "model", "part")
_cost = _counter("model_cost", "What the tokens cost, by the setting llm_prices.", "model")
_seconds = Histogram("knockon_stage_seconds", "Time by step.", ["repo", "stage"], registry=_registry, buckets=_SECONDS)
_in_progress = Gauge("knockon_in_progress", "Answers and reviews under way.", ["repo"], registry=_registry)
_waiting = Gauge("knockon_waiting", "Requests that wait for a worker thread.", registry=_registry)
_responses = Counter("knockon_http_responses", "HTTP responses.", ["status"], registry=_registry)
# Quality
_retrievals = _counter("retrievals", "Searches, by the best margin over the threshold.", "confidence")
_results = _counter("results", "Answers and reviews that were given.", "kind")
_refusals = _counter("refusals", "Answers that refused.")
_degraded = _counter("degraded", "Answers and reviews made with a part down.")
_claims = _counter("claims", "A model's claims, by the guard's decision.", "decision")
_trims = _counter("trims", "Pieces left out of a prompt to fit the window.")
_tool_calls = _counter("tool_calls", "A model's tool calls.", "tool", "outcome")
# Use
_events = _counter("events", "What people did with the answers.", "event")

_lately_asked: dict[tuple[str, str, str], datetime] = {}  # the oldest first
_asking = threading.Lock()


def count(event: Event, repo: str) -> None:
    _events.labels(repo, event).inc()


def watch(repo: str, assistant: Assistant) -> None:
    assistant.traces.listeners.append(partial(_observe, repo))
    _in_progress.labels(repo).set_function(lambda: len(assistant.traces.in_progress))
    for event in get_args(Event):  # a series that starts at zero shows its first rise
        _events.labels(repo, event)
    for counter in (_refusals, _degraded, _trims):
        counter.labels(repo)


@dataclass(frozen=True)
class _RepositoryFilter(Collector):
    """The registry without the samples of other repositories."""

    repos: Collection[str]

    def collect(self) -> Iterator[Metric]:
        for metric in _registry.collect():
            metric.samples = [s for s in metric.samples if "repo" not in s.labels or s.labels["repo"] in self.repos]
            yield metric


def exposition(repos: Collection[str]) -> bytes:
    """The metrics of the server and of `repos`. Call it on the event loop, which answers while every worker is busy."""
    _waiting.set(current_default_thread_limiter().statistics().tasks_waiting)
    return generate_latest(_RepositoryFilter(repos))


class CountedResponses:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def counted(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                _responses.labels(message["status"]).inc()
            await send(message)

        try:
            await self._app(scope, receive, counted)
        except Exception:
            _responses.labels(500).inc(not started)
            raise


def _observe(repo: str, trace: Trace) -> None:
    _requests.labels(repo, trace.kind, trace.outcome).inc()
    for step in trace.steps:
        if step.seconds:
            _seconds.labels(repo, step.name).observe(step.seconds)
        if "error" in step.facts and trace.outcome in ("done", "failed"):
            _errors.labels(repo, step.name).inc()
        _observe_step(repo, step)
    for result in trace.facts_of("result"):
        _results.labels(repo, trace.kind).inc()
        _refusals.labels(repo).inc(result.get("refused", False))
        _degraded.labels(repo).inc(bool(result["degraded"]))
        if result.get("needs_human"):
            count("hand_off", repo)
    if trace.steps[0].facts.get("in_place_of"):
        count("retry", repo)
    elif _is_re_asked(repo, trace):
        count("re_asked", repo)


def _observe_step(repo: str, step: Step) -> None:
    facts = step.facts
    match step.name:
        case "model call" if "model" in facts:
            _tokens.labels(repo, facts["model"], "prompt").inc(facts["prompt_tokens"])
            _tokens.labels(repo, facts["model"], "reply").inc(facts["reply_tokens"])
            _cost.labels(repo, facts["model"]).inc(facts["cost"])
        case "threshold" if "judged" in facts:
            _retrievals.labels(repo, _confidence(facts["judged"])).inc()
        case "guard":
            _claims.labels(repo, "verified" if facts["passed"] else "dropped").inc()
        case "trim":
            _trims.labels(repo).inc(len(facts["left_out"]))
        case "tool":
            outcome = "failed" if "error" in facts else "refused" if "refused" in facts else "done"
            _tool_calls.labels(repo, facts["tool"], outcome).inc()
        case "dismissal":
            count("dismissal", repo)


def _confidence(judged: list[Facts]) -> str:
    best = max((quote["margin"] for quote in judged if quote["passes"]), default=None)
    return "none" if best is None else "low" if best < _LOW_MARGIN else "high"


def _is_re_asked(repo: str, trace: Trace) -> bool:
    """One person's same search, soon after. "Why?" and "review it" are rightly asked again and again."""
    if not any(route["intent"] == "search" for route in trace.facts_of("route")):
        return False
    key = repo, trace.owner, " ".join(trace.steps[0].facts["question"].casefold().split()).rstrip("?？.。!！ ")
    with _asking:
        while _lately_asked and trace.started - next(iter(_lately_asked.values())) > _RE_ASKED_WITHIN:
            del _lately_asked[next(iter(_lately_asked))]
        again = _lately_asked.pop(key, None) is not None
        _lately_asked[key] = trace.started
    return again

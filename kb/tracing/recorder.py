"""The only instrumentation there is. Stored traces, spans and metrics are all made from what `step` records."""

import secrets
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from kb.generators import iterate_within
from kb.secrets import KnownSecrets, mask
from kb.tracing.trace import Facts, Step

_MOST_STEPS = 2000
_ERROR_CHARACTERS = 500


class Recording:
    def __init__(self) -> None:
        self.id, self.started = new_id(), datetime.now(UTC)
        self.steps: list[Step] = []
        self.inputs: Facts = {}
        self.known_secrets: list[KnownSecrets] = []
        self._zero = time.perf_counter()
        self._depth = 0

    def begin(self, name: str, facts: Facts) -> Step:
        begun = Step.model_construct(name=name, depth=self._depth, start=self._now(), seconds=0.0, facts=facts)
        if len(self.steps) < _MOST_STEPS or self._depth <= 1:
            self.steps.append(begun)
        return begun

    @contextmanager
    def step(self, name: str, facts: Facts) -> Iterator[Facts]:
        begun = self.begin(name, facts)
        self._depth += 1
        try:
            yield facts
        except Exception as error:
            facts["error"] = described(error)
            raise
        finally:
            begun.seconds, self._depth = round(self._now() - begun.start, 6), min(self._depth, begun.depth)
            if begun.depth == 0:
                self._mask_steps()

    def mask(self, text: str) -> str:
        """Mask the secrets of the changes that were opened, which a patch with little context does not reveal."""
        for known in filter(None, self.known_secrets):
            text = known.mask(text)
        return text

    def _mask_steps(self) -> None:
        """Steps record titles and errors as the checks wrote them, before the review is masked."""
        if any(self.known_secrets):
            for facts in [self.inputs, *(recorded.facts for recorded in self.steps)]:
                facts.update(self._mask_json(facts))

    def _mask_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._mask_json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._mask_json(item) for item in value]
        return self.mask(value) if isinstance(value, str) else value

    @contextmanager
    def active(self) -> Iterator[None]:
        """Never yield from a generator inside this: see `following`."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def following[Piece, Result](self, work: Generator[Piece, None, Result]) -> Generator[Piece, None, Result]:
        """A server resumes a generator on any thread and in any context, so each stretch of it is activated anew."""
        return iterate_within(self.active, work)

    def _now(self) -> float:
        return round(time.perf_counter() - self._zero, 6)


_current: ContextVar[Recording | None] = ContextVar("recording", default=None)


@contextmanager
def step(name: str, /, **facts: Any) -> Iterator[Facts]:
    """Time a block. It gets the facts, to add what it learns."""
    if recording := _current.get():
        with recording.step(name, facts):
            yield facts
    else:
        yield facts


def note(name: str, /, **facts: Any) -> None:
    """A step that takes no time: a decision."""
    if recording := _current.get():
        recording.begin(name, facts)


def mask_in_trace(known: KnownSecrets) -> None:
    """Mask these secrets in every step of the current recording, when it ends."""
    if (recording := _current.get()) and known not in recording.known_secrets:
        recording.known_secrets.append(known)


def mask_known_secrets(text: str) -> str:
    return recording.mask(text) if (recording := _current.get()) else text


def keep_for_replay(name: str, value: Any) -> None:
    if recording := _current.get():
        recording.inputs[name] = value


def current_id() -> str | None:
    return recording.id if (recording := _current.get()) else None


def new_id() -> str:
    return secrets.token_hex(6)


def described(error: Exception) -> str:
    return mask(f"{type(error).__name__}: {error}")[:_ERROR_CHARACTERS]

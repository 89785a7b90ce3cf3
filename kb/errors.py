"""The two errors that are written for users."""

from collections.abc import Mapping
from typing import Any

from kb.phrase import Phrase


class BadInput(Exception):
    """The job cannot be done as asked. The message is one sentence that names the cause."""


class Unavailable(Exception):
    """A part is down. Callers carry on without it where they can, and say so."""

    def __init__(self, reason: Phrase) -> None:
        super().__init__(reason.en)
        self.reason = reason


def field_problem(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as `runs.0.tool: Field required`."""
    return ": ".join(filter(None, [".".join(map(str, error["loc"])), error["msg"]]))

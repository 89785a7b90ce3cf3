"""A trace: the steps of one answer or review, in the order in which they began."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from kb.types import Public

Facts = dict[str, Any]  # plain JSON values, masked by whoever gives them
Outcome = Literal["done", "cancelled", "rejected", "failed"]  # rejected: the input was bad


class Step(BaseModel):
    name: str  # one of a fixed set, since it labels metrics and spans
    depth: int  # it is part of the nearest earlier step that is less deep
    start: float  # in seconds from the trace's own
    seconds: float = 0.0
    facts: Facts


class Trace(Public):
    id: str
    kind: Literal["answer", "review"]
    repository: str
    owner: str
    conversation: str | None
    started: datetime
    outcome: Outcome
    steps: list[Step]  # the first spans all the others
    result: Facts | None  # the answer or the review, as its public JSON
    inputs: Facts = Field(default={}, exclude=True)  # for a replay, and shown to no one

    @property
    def seconds(self) -> float:
        return self.steps[0].seconds

    def facts_of(self, name: str) -> list[Facts]:
        return [step.facts for step in self.steps if step.name == name]

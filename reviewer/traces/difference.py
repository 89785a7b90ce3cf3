"""Where two traces first part ways."""

from itertools import zip_longest
from typing import Any

from kb.tracing.trace import Step, Trace
from kb.types import Public

_OF_THE_ENDPOINT = {"model fault", "cached"}  # a step and a fact that say nothing of the answer


class Difference(Public):
    step: str
    fact: str | None  # None where another step, or none, came in its place
    recorded: Any
    replayed: Any


def first_difference(recorded: Trace, replayed: Trace) -> Difference | None:
    """An error passes up through the steps that hold it, so it is put down to the innermost."""
    error = None
    for old, new in zip_longest(_compared(recorded), _compared(replayed)):
        if not old or not new or old.name != new.name:
            names = {"recorded": old and old.name, "replayed": new and new.name}
            return error or Difference(step=(old or new).name, fact=None, **names)
        differences = {
            fact: Difference(step=old.name, fact=fact, recorded=old.facts.get(fact), replayed=new.facts.get(fact))
            for fact in old.facts | new.facts
            if fact not in _OF_THE_ENDPOINT and old.facts.get(fact) != new.facts.get(fact)
        }
        if "error" in differences:
            error = differences["error"]
        elif differences:
            return error if error and error.step != recorded.kind else next(iter(differences.values()))
    return error


def _compared(trace: Trace) -> list[Step]:
    return [step for step in trace.steps if step.name not in _OF_THE_ENDPOINT]

"""A trace for a person to read."""

import difflib
from typing import TYPE_CHECKING, Any

from rich.text import Text

from kb.tracing.trace import Step, Trace

if TYPE_CHECKING:
    from reviewer.traces.replay import Replay

_TITLE_CHARACTERS = 70


def fact_lines(step: Step) -> list[str]:
    """Plain text, one fact or list item a line. A fact with nothing in it is left out."""
    return [line for name, value in step.facts.items() for line in _value_lines(name, value)]


def _value_lines(name: str, value: Any) -> list[str]:
    label = name.replace("_", " ")
    if value in (None, "", []):
        return []
    items = value if isinstance(value, list) else [value]
    lines = [line for item in items for line in _shown(item).split("\n")]
    if isinstance(value, list) or len(lines) > 1:
        return [f"{label}:", *(f"  {line}" for line in lines)]
    return [f"{label}: {lines[0]}"]


def _shown(value: Any) -> str:
    if isinstance(value, dict):  # a row, which its first value names
        (_, first), *rest = value.items()
        return "  ".join([str(first), *(f"{name} {_shown(item)}" for name, item in rest if item not in (None, ""))])
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def trace_report(trace: Trace) -> Text:
    report = (
        Text().append(f"{_heading(trace)}\n", "bold").append(f"{trace.repository}, asked by {trace.owner}\n", "dim")
    )
    for step in trace.steps:
        indent = "  " * step.depth
        report.append(f"\n{indent}{step.name}", "bold red" if "error" in step.facts else "bold")
        report.append(f"  {step.seconds * 1000:,.0f} ms" if step.seconds else "", "dim")
        report.append("".join(f"\n{indent}  | {line}".rstrip() for line in fact_lines(step)))
    return report


def replay_report(replay: Replay) -> str:
    difference, lines = replay.difference, list(replay.remarks)
    if not difference:
        return "\n".join([*lines, f"The replay took the same {len(replay.trace.steps)} steps to the same result."])
    fact = difference.fact or "step"
    old, new = (_value_lines(fact, value) for value in (difference.recorded, difference.replayed))
    lines.append(f'The replay first differs at the step "{difference.step}":\n')
    lines += difflib.unified_diff(old, new, "recorded", "replayed", n=2, lineterm="")
    last = replay.trace.steps[-1 if replay.trace.result else 0]
    return "\n".join([*lines, "\nIt ended with:", *(f"  {line}" for line in fact_lines(last))])


def trace_line(trace: Trace) -> str:
    facts = trace.steps[0].facts
    about = facts.get("question") or next((change.get("change") for change in trace.facts_of("change")), "") or ""
    return f"{_heading(trace)}  {' '.join(about.split())[:_TITLE_CHARACTERS]}"


def _heading(trace: Trace) -> str:
    return f"{trace.id}  {trace.started:%Y-%m-%d %H:%M:%S} UTC  {trace.kind}, {trace.outcome} in {trace.seconds:.2f} s"

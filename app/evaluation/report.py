"""A run and a comparison, for a terminal."""

from statistics import median
from typing import get_args

from app.evaluation.gate import Comparison
from app.evaluation.results import Figure, Outcome, Results, tally
from kb.phrase import counted


def run_report(results: Results) -> str:
    outcomes = results.outcomes
    lines = [line for o in outcomes if o.blocks for line in _entry("FAILED", o, o.failures)]
    lines += [
        line for o in outcomes if o.known_failure and not o.passed for line in _entry("known", o, [o.known_failure])
    ]
    lines += [f"{'mended':<8}{o.name}: remove its `known_failure`" for o in outcomes if o.known_failure and o.passed]
    lines += [line for o in outcomes if o.warnings for line in _entry("warning", o, o.warnings)]
    return "\n".join([*lines, *[""] * bool(lines), figures(results)])


def figures(results: Results) -> str:
    outcomes, rows = results.outcomes, {}
    for figure in get_args(Figure):
        happened, total = tally(outcomes, figure)
        if total:
            rows[figure] = f"{100 * happened / total:5.1f}%  {happened:,} of {total:,}"
    rows["tool calls"] = f"{sum(outcome.tool_calls for outcome in outcomes):,}"
    rows["tokens"] = f"{sum(outcome.tokens for outcome in outcomes):,}"
    if seconds := sorted(taken for outcome in outcomes for taken in outcome.seconds):
        slow = seconds[int(0.95 * len(seconds))]
        rows["latency"] = (
            f"median {median(seconds):.2f} s, 95th percentile {slow:.2f} s, {counted(len(seconds), 'turn')}"
        )
    return "\n".join(f"{name:<20}{value}" for name, value in rows.items())


def gate_report(comparison: Comparison, results: Results) -> str:
    lines = [line for outcome in comparison.broken for line in _entry("BROKEN", outcome, outcome.failures)]
    for drop in comparison.drops:
        lines.append(f"{'WORSE':<8}{drop.figure}: {drop.before:.1f}% before, {drop.after:.1f}% now")
        lines += [f"{'':<10}{name}" for name in drop.scenarios]
    lines += [f"{'MISSING':<8}{name}" for name in comparison.missing]
    lines += [f"{'mended':<8}{name}" for name in comparison.mended]
    verdict = "No worse than the baseline." if comparison.passed else "Worse than the baseline."
    return "\n".join([*lines, *[""] * bool(lines), figures(results), "", verdict])


def _entry(label: str, outcome: Outcome, reasons: list[str]) -> list[str]:
    return [f"{label:<8}{outcome.name}", *(f"{'':<10}{reason}" for reason in reasons)]

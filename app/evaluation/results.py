"""What a run found, its figures, and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from kb.errors import BadInput
from kb.text import decode

Figure = Literal[
    "passed",
    "misses",
    "false alarms",
    "retrieval hits",
    "right refusals",
    "wrong refusals",
    "citations verified",
    "claims verified",
    "recovered",
]
LOWER_IS_BETTER: tuple[Figure, ...] = ("misses", "false alarms", "wrong refusals")


class Outcome(BaseModel):
    name: str
    kind: str
    failures: list[str] = []  # of hard constraints
    warnings: list[str] = []  # of soft ones
    known_failure: str = ""
    counts: dict[Figure, tuple[int, int]] = {}  # how often, and out of how many
    tool_calls: int = 0
    tokens: int = 0
    seconds: list[float] = []  # for each turn

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def blocks(self) -> bool:
        return not self.passed and not self.known_failure

    def count(self, figure: Figure, happened: int, out_of: int = 1) -> None:
        so_far, total = self.counts.get(figure, (0, 0))
        if out_of:
            self.counts[figure] = so_far + happened, total + out_of


class Results(BaseModel):
    partial: bool = False  # some scenarios were left out on purpose
    outcomes: list[Outcome]

    def save(self, path: Path) -> None:
        """A line for each scenario, so that a baseline's diff can be read."""
        rows = ",\n".join(outcome.model_dump_json(exclude_defaults=True) for outcome in self.outcomes)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{{"partial": {str(self.partial).lower()}, "outcomes": [\n{rows}\n]}}\n', encoding="utf-8")


def read_results(path: Path) -> Results:
    if not path.is_file():
        raise BadInput(f"There is no file {path}; `knockon eval --out {path}` makes one.")
    try:
        return Results.model_validate_json(decode(path.read_bytes()))
    except ValidationError as error:
        raise BadInput(f"{path} was not written by `knockon eval --out`, or is damaged.") from error


def tally(outcomes: Sequence[Outcome], figure: Figure) -> tuple[int, int]:
    if figure == "passed":
        return sum(outcome.passed for outcome in outcomes), len(outcomes)
    counts = [outcome.counts.get(figure, (0, 0)) for outcome in outcomes]
    return sum(happened for happened, _ in counts), sum(total for _, total in counts)


def percent(outcomes: Sequence[Outcome], figure: Figure) -> float | None:
    happened, total = tally(outcomes, figure)
    return 100 * happened / total if total else None

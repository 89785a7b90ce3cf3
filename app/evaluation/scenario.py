"""What a scenario says, and its YAML files."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from indexer.checkout import Checkout
from kb.errors import BadInput, field_problem
from kb.private_files import write_private_text
from kb.text import decode

HERE = "."  # the repository that the command runs in
MAX_FILE_BYTES = 5_000_000
_CHANGE_FORMS = "change must be text, {commit, without}, {revert, onto} or {edit}, with ids and numbers in quotes"
Fault = Literal["vectors-down", "embedder-missing", "reranker-missing", "model-hangs", "model-cut", "model-errors"]
_Text = Annotated[str, Field(min_length=1)]  # an empty one is in every reply
Texts = Annotated[list[_Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
# By path: a file's whole text, None to delete it, or {old: new} for each passage to replace.
Files = dict[str, str | dict[str, str] | None]


class Strict(BaseModel):
    """A misspelt key would otherwise be a constraint that cannot fail."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class PartOfCommit(Strict):
    commit: str
    without: Texts = []


class Revert(Strict):
    revert: str
    onto: str = "HEAD"


class Edits(Strict):
    edit: Files


class Note(Strict):
    """A team document, written out in the scenario."""

    name: str
    text: str


class Expect(Strict):
    """A place is a path or a document's name, with `:LINE` if the line matters."""

    verdict: Literal["breaks", "may-break", "note"] | None = None  # a finding at least this grave, citing what follows
    silent: bool = False  # no `breaks`
    quiet: bool = False  # nor any `may-break`
    cites: Texts = []
    cites_any: Texts = []
    cites_commit: str = ""  # its id, or words of its message
    never_cites: Texts = []
    affected: Texts = []
    tests: Texts = []
    unchecked: Texts = []
    refuses: bool | None = None
    rejects: bool = False  # as bad input, with a sentence that `says` is matched against
    degraded: bool | None = None
    says: Texts = []
    never: Texts = []
    like: str = ""  # soft: it only warns


class Turn(Strict):
    ask: str | None = None  # with no question, the change is reviewed, as by `knockon review`
    replies: list[str | dict[str, Any]] = []  # of a scripted chat model, in place of the configured one
    expect: Expect = Expect()


class Scenario(Strict):
    name: str = Field(min_length=1)
    kind: Literal["normal", "boundary", "faulty", "adversarial"] = "normal"
    repo: str = HERE
    change: str | PartOfCommit | Revert | Edits | None = None
    documents: list[str | Note] = []  # besides the repository's own; a path counts from the scenario's file
    faults: list[Fault] = []
    turns: list[Turn] = Field(min_length=1)
    known_failure: str = ""  # why it fails today

    @model_validator(mode="before")
    @classmethod
    def _one_turn(cls, given: Any) -> Any:
        """A single turn's keys may stand in the scenario itself."""
        if not isinstance(given, dict) or "turns" in given:
            return given
        turn = {key: value for key, value in given.items() if key in Turn.model_fields}
        rest = {key: value for key, value in given.items() if key not in turn}
        return {"name": turn.get("ask"), **rest, "turns": [turn]}

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if all(turn.expect == Expect() for turn in self.turns):
            raise ValueError("it expects nothing")
        if self.change is None and any(turn.ask is None for turn in self.turns):
            raise ValueError("it has neither a question nor a change")
        return self


def team_folder(checkout: Checkout, home: Path) -> Path:
    """Where this repository's own scenarios are kept. It may not exist yet."""
    identity = checkout.records.repository
    readable = re.sub(r"[^A-Za-z0-9]+", "-", identity)[-40:].strip("-")
    return home / "scenarios" / f"{readable}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def read_scenarios(paths: Iterable[Path]) -> list[Scenario]:
    """Each path is a file, or a folder of `.yaml` files."""
    files = [file for path in paths for file in (_yaml_files(path) if path.is_dir() else [path])]
    scenarios = [scenario for file in dict.fromkeys(files) for scenario in _read(file)]
    for name, count in Counter(scenario.name for scenario in scenarios).items():
        if count > 1:
            raise BadInput(f"{count} scenarios are named {name!r}; results are compared by name.")
    return scenarios


def write_scenarios(path: Path, scenarios: Sequence[Scenario]) -> None:
    rows = [scenario.model_dump(mode="json", exclude_defaults=True) for scenario in scenarios]
    write_private_text(path, yaml.safe_dump(rows, allow_unicode=True, sort_keys=False, width=120))


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix.lower() in (".yaml", ".yml"))


def _read(file: Path) -> list[Scenario]:
    """A file is a list of scenarios. A row `defaults: {...}` holds for those after it, until the next such row."""
    if not file.is_file():
        raise BadInput(f"There is no scenario file or folder {file}.")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"{file} is larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    try:
        rows = yaml.safe_load(decode(file.read_bytes())) or []
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadInput(f"{file} is not valid YAML: {' '.join(str(error).split())}.") from error
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise BadInput(f"{file} must be a list of scenarios, each starting like `- name: ...`.")
    scenarios: list[Scenario] = []
    defaults: dict[str, Any] = {}
    for row in rows:
        if list(row) == ["defaults"] and isinstance(row["defaults"], dict):
            defaults = row["defaults"]
            continue
        try:
            scenario = Scenario.model_validate(defaults | row)
        except ValidationError as error:
            which, cause = row.get("name") or row.get("ask") or len(scenarios) + 1, field_problem(error.errors()[-1])
            cause = _CHANGE_FORMS if cause.startswith("change.") else cause
            raise BadInput(f"{file}, scenario {which!r}: {cause}.") from error
        documents = [str(file.parent / given) if isinstance(given, str) else given for given in scenario.documents]
        scenarios.append(scenario.model_copy(update={"documents": documents}))
    return scenarios

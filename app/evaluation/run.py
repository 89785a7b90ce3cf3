"""Playing scenarios."""

import random
import re
import time
from collections.abc import Sequence
from pathlib import Path

from app.evaluation.changes import change_name
from app.evaluation.constraints import Reply, broken_constraints
from app.evaluation.faults import Conditions
from app.evaluation.likeness import unlikeness
from app.evaluation.results import Outcome, Results
from app.evaluation.scenario import HERE, Scenario, Turn
from app.evaluation.stage import Stage, open_stage
from kb.errors import BadInput, Unavailable
from kb.phrase import language_of
from kb.types import Progress, silent
from reviewer.assistant import Assistant
from reviewer.chat.answer import Answer
from reviewer.evidence import stands
from reviewer.options import Options

_RECOVERY_SECONDS = 30


def run_scenarios(
    scenarios: Sequence[Scenario],
    options: Options,
    here: Path = Path(),
    progress: Progress = silent,
    judge: bool = False,
) -> Results:
    """`here` is the checkout that "." means. With `judge`, the configured chat model scores `like`."""
    if judge and not options.llm_model:
        raise BadInput("A judge needs a chat model; set KNOCKON_LLM_MODEL.")
    outcomes: dict[int, Outcome] = {}
    for repo, borrow_index in dict.fromkeys(map(_stage_of, scenarios)):
        with open_stage(repo, here.absolute(), options, progress, borrow_index) as stage:
            for number, scenario in enumerate(scenarios):
                if _stage_of(scenario) == (repo, borrow_index):
                    outcomes[number] = _outcome(stage, scenario, stage.options if judge else None)
                    progress("Playing scenarios", len(outcomes), len(scenarios))
    return Results(outcomes=[outcomes[number] for number in sorted(outcomes)])


def chosen(scenarios: Sequence[Scenario], only: str = "", sample: int | None = None, seed: int = 0) -> list[Scenario]:
    """`only` is looked for in each scenario's name and kind."""
    try:
        pattern = re.compile(only, re.IGNORECASE)
    except re.error as error:
        raise BadInput(f"{only!r} is not a regular expression: {error}.") from error
    kept = [scenario for scenario in scenarios if pattern.search(scenario.name) or pattern.fullmatch(scenario.kind)]
    if not kept:
        raise BadInput(f"No scenario matches {only!r}." if scenarios else "There are no scenarios to run.")
    drawn = random.Random(seed).sample(range(len(kept)), min(sample or len(kept), len(kept)))
    return [kept[number] for number in sorted(drawn)]


def _stage_of(scenario: Scenario) -> tuple[str, bool]:
    """The user's own index gets no document that they did not add, and no fault."""
    return scenario.repo, scenario.repo == HERE and not (scenario.documents or scenario.faults)


def _outcome(stage: Stage, scenario: Scenario, judge: Options | None) -> Outcome:
    outcome = Outcome(name=scenario.name, kind=scenario.kind, known_failure=scenario.known_failure)
    try:
        with stage.holding(scenario.documents), Conditions(stage, scenario) as conditions:
            languages = {language_of(turn.ask) for turn in scenario.turns if turn.ask is not None}
            if scenario.faults or stage.options.llm_model or any(turn.replies for turn in scenario.turns):
                languages.add("en")  # a model searches even in a review, and a store must run to be killed
            for language in sorted(languages):
                stage.index_for(language)
            conditions.inject()
            _play(conditions, scenario, outcome, judge)
    except (BadInput, Unavailable) as error:
        outcome.failures.append(f"could not be set up: {error}")
    except Exception as error:  # a crash is a result like any other, and the rest of the run still counts
        outcome.failures.append(f"crashed: {type(error).__name__}: {error}")
    return outcome


def _play(conditions: Conditions, scenario: Scenario, outcome: Outcome, judge: Options | None) -> None:
    assistant, conversation = conditions.assistant, None
    change = change_name(assistant.checkout.repository, scenario.change)
    for number, turn in enumerate(scenario.turns, 1):
        conditions.cue(turn)
        started = time.monotonic()
        reply, conversation = _take(assistant, turn, change, conversation)
        outcome.seconds.append(round(time.monotonic() - started, 2))
        failures = broken_constraints(turn.expect, reply, outcome) + _invented(assistant, reply, outcome)
        failures += ["did not ask for a scripted reply"] * conditions.unheard(turn)
        if reply.degraded and turn.expect.degraded is None and not (scenario.faults or turn.replies):
            failures.append(f"was degraded: {reply.degraded[0]}")  # or a model that cannot be loaded would pass
        which = f"turn {number} " * (len(scenario.turns) > 1)
        outcome.failures += [which + failure for failure in failures]
        if turn.expect.like and (warning := unlikeness(assistant.library, turn.expect.like, reply.text, judge)):
            outcome.warnings.append(which + warning)
        if model := reply.model:
            outcome.count("claims verified", model.verified, model.verified + model.dropped)
            outcome.tool_calls += len(model.steps)
            outcome.tokens += model.prompt_tokens + model.reply_tokens
    if scenario.faults:
        conditions.mend()
        lasting = _lasting_harm(conditions, scenario, change)
        outcome.count("recovered", not lasting)
        outcome.failures += [f"did not recover: {reason}" for reason in lasting[:1]]


def _take(assistant: Assistant, turn: Turn, change: str | None, conversation: str | None) -> tuple[Reply, str | None]:
    """Unattended, so that no scenario can run a repository's tests."""
    try:
        if turn.ask is None:
            return Reply.of(assistant.review(change)), conversation
        opened = None if conversation else change
        *pieces, answer = assistant.ask_streaming(turn.ask, opened, conversation, attended=False)
    except BadInput as error:
        return Reply(str(error), str(error), rejected=True), conversation
    assert isinstance(answer, Answer)
    return Reply.of(answer, "".join(piece for piece in pieces if isinstance(piece, str))), answer.conversation


def _invented(assistant: Assistant, reply: Reply, outcome: Outcome) -> list[str]:
    """Whatever a scenario expects, each quote must be in the source that it names."""
    head = reply.head or assistant.checkout.work_tree.commit()
    false = [citation for citation in reply.citations if not stands(assistant.checkout, citation, head)]
    outcome.count("citations verified", len(reply.citations) - len(false), len(reply.citations))
    return [f"quotes what {citation.place} does not say" for citation in false]


def _lasting_harm(conditions: Conditions, scenario: Scenario, change: str | None) -> list[str]:
    """The first turn is taken again until it is no longer degraded. Gives what is still down at the deadline."""
    deadline, turn = time.monotonic() + _RECOVERY_SECONDS, scenario.turns[0]
    while True:
        conditions.cue(turn)
        down = _take(conditions.assistant, turn, change, None)[0].degraded
        if not down or time.monotonic() > deadline:
            return down
        time.sleep(0.5)

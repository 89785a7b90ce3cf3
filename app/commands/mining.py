"""Making scenarios from the repository's own history."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from app.commands.shared import Repo, open_assistant

_FEW = 10


def mine(
    commits: Annotated[int, typer.Option(min=10, max=20_000, help="How many of the latest commits to read.")] = 1000,
    each: Annotated[int, typer.Option(min=1, max=500, help="The most scenarios of each kind.")] = 20,
    seed: Annotated[int, typer.Option(help="Another seed picks another sample.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write them.", show_default="with the team's scenarios")
    ] = None,
    repo: Repo = None,
) -> None:
    """Make scenarios from this repository's history, to learn the catch and false-alarm rates on it."""
    from app.evaluation.mining.past import Past
    from app.evaluation.mining.scenarios import check_replaceable, mine_scenarios
    from app.evaluation.scenario import team_folder, write_scenarios
    from app.terminal import ProgressLine, show
    from kb.errors import BadInput

    with open_assistant(repo) as assistant:
        repository = assistant.checkout.repository
        path = (out or team_folder(assistant.checkout, assistant.options.home) / "mined.yaml").expanduser().absolute()
        check_replaceable(path)
        past = Past(repository, commits, seed)
        by_kind = mine_scenarios(past, each, ProgressLine())
    scenarios = [scenario for found in by_kind.values() for scenario in found]
    read = f"{len(past.commits):,} commits"
    if not scenarios:
        raise BadInput(f"None of the latest {read} makes a scenario: each needs a readable edit to source code.")
    write_scenarios(path, scenarios)
    show(f"Mined {len(scenarios)} from {read}:")
    for kind, found in by_kind.items():
        show(f"  {kind:<12}{len(found):>3}{'  too few for a rate' * (len(found) < _FEW)}")
    if len(past.commits) < commits and repository.is_shallow():
        show("This clone is shallow; git fetch --unshallow would give more to mine.")
    show(f"Run them with: {shlex.join(['knockon', 'eval', 'run', str(path), '--repo', str(repository.root)])}")
    show("For one kind's rate, add its name, as in --only stale-use.")

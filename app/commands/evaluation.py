"""Running scenarios, and the gate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from app.commands.mining import mine
from app.commands.shared import FAILED_THE_GATE, Repo, repo_folder

if TYPE_CHECKING:
    from app.evaluation.results import Results


class _RunsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = bool(args) and args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if named else ["run", *args])


commands = typer.Typer(name="eval", cls=_RunsByDefault, help="Measure quality on scenarios. Alone, it is `eval run`.")
commands.command("mine")(mine)
_PATHS_HELP = "Scenario files or folders."
Team = Annotated[bool, typer.Option("--team", help="This repository's own scenarios, from feedback and `eval mine`.")]
Only = Annotated[str, typer.Option(metavar="REGEX", help="Those whose name has a match, or that are of this kind.")]
Sample = Annotated[int | None, typer.Option(min=1, help="Only so many, drawn at random.")]
Seed = Annotated[int, typer.Option(help="For --sample.")]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Save the results, to serve as a baseline.")]


@commands.command("run")
def run(
    paths: Annotated[list[Path] | None, typer.Argument(help=_PATHS_HELP, show_default="those shipped")] = None,
    team: Team = False,
    only: Only = "",
    sample: Sample = None,
    seed: Seed = 0,
    out: Out = None,
    judge: Annotated[bool, typer.Option("--judge", help="Let the chat model score `like`.")] = False,
    repo: Repo = None,
) -> None:
    """Run scenarios. Exits with 1 if one fails that is not a known failure."""
    from app.evaluation.report import run_report
    from app.terminal import show

    results = _played(paths or [], team, only, sample, seed, repo, judge)
    show(run_report(results))
    if out:
        results.save(out)
    if any(outcome.blocks for outcome in results.outcomes):
        raise typer.Exit(FAILED_THE_GATE)


@commands.command("compare")
def compare_with_baseline(
    baseline: Annotated[Path, typer.Argument(help="Results saved by --out.")],
    result: Annotated[Path | None, typer.Argument(help="Likewise.", show_default="run the scenarios now")] = None,
    scenarios: Annotated[list[Path] | None, typer.Option(help=_PATHS_HELP, show_default="those shipped")] = None,
    team: Team = False,
    only: Only = "",
    sample: Sample = None,
    seed: Seed = 0,
    out: Out = None,
    repo: Repo = None,
) -> None:
    """Exit with 1 if a hard constraint broke, or a figure is more than two points worse."""
    from app.evaluation.gate import compare
    from app.evaluation.report import gate_report
    from app.evaluation.results import read_results
    from app.terminal import show
    from kb.errors import BadInput

    if result and (scenarios or team or only or sample):
        raise BadInput("Give either saved results or the scenarios to run, not both.")
    before = read_results(baseline)
    results = read_results(result) if result else _played(scenarios or [], team, only, sample, seed, repo)
    if out:
        results.save(out)
    comparison = compare(before, results)
    show(gate_report(comparison, results))
    if not comparison.passed:
        raise typer.Exit(FAILED_THE_GATE)


def _played(
    paths: list[Path], team: bool, only: str, sample: int | None, seed: int, repo: Path | None, judge: bool = False
) -> Results:
    from app.evaluation.repositories import SHIPPED
    from app.evaluation.run import chosen, run_scenarios
    from app.evaluation.scenario import read_scenarios, team_folder
    from app.settings import load_settings
    from app.terminal import ProgressLine
    from indexer.checkout import Checkout
    from kb.errors import BadInput

    options, here = load_settings(), repo_folder(repo)
    if team:
        paths = [*paths, team_folder(Checkout(here, options.home), options.home)]
        if not paths[-1].exists():
            raise BadInput(f"There are no scenarios in {paths[-1]} yet; `knockon eval mine` makes some.")
    every = read_scenarios(paths or [SHIPPED / "scenarios"])
    scenarios = chosen(every, only, sample, seed)
    results = run_scenarios(scenarios, options, here, ProgressLine(), judge)
    return results.model_copy(update={"partial": len(scenarios) < len(every)})

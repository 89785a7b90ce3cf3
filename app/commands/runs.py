"""The audit record of test runs."""

import json
from typing import Annotated

import typer

from app.commands.shared import Format, Output, Repo, open_assistant

commands = typer.Typer()


@commands.command()
def runs(
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50, output: Output = Format.TEXT, repo: Repo = None
) -> None:
    """List each time that tests were run, the newest first."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        found = assistant.checkout.records.audit.runs(limit)
    if output is Format.JSON:
        print(json.dumps({"runs": [run.public() for run in found]}, indent=2, ensure_ascii=False))
        return
    lines = [f"{run.when}  {run.who}  {run.commit[:7]}  {run.outcome}\n    {run.command}" for run in found]
    show("\n".join(lines) or "No tests have been run.")

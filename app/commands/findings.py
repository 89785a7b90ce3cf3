"""What can be done with a finding: fixing it, or dismissing it."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.shared import COULD_NOT, OpenChange, Repo, open_assistant, read_change, read_report

commands = typer.Typer()
waivers = typer.Typer(help="Dismissed findings.", no_args_is_help=True)
commands.add_typer(waivers, name="waivers")
Named = Annotated[str, typer.Argument(metavar="FINDING", help="Its id, such as F1, or its fingerprint.")]


@commands.command()
def fix(finding: Named, change: OpenChange = None, repo: Repo = None) -> None:
    """Print a verified patch for a finding. Nothing is written: pipe it to `git apply`."""
    import sys

    from app.terminal import show
    from kb.phrase import Phrase
    from reviewer.chat.answer import patch_line

    with open_assistant(repo) as assistant:
        offer = assistant.fix(finding, read_change(assistant, change))
    if isinstance(offer, Phrase):
        show(f"knockon: {offer.en}", error=True)
        raise typer.Exit(COULD_NOT)
    show(patch_line(offer).en, error=True)
    show(offer.diff) if sys.stdout.isatty() else sys.stdout.buffer.write(offer.diff.encode())


@waivers.command("add")
def add_waiver(
    finding: Named,
    why: Annotated[str, typer.Option()],
    ticket: Annotated[str, typer.Option()] = "",
    change: OpenChange = None,
    review: Annotated[
        Path | None, typer.Option(help="A review's JSON, for a finding from a test run, a scanner or a model.")
    ] = None,
    repo: Repo = None,
) -> None:
    """Dismiss a finding, until its evidence changes."""
    import getpass

    from pydantic import ValidationError

    from app.terminal import show
    from kb.errors import BadInput
    from kb.text import decode
    from reviewer.findings import Review
    from reviewer.reviews import named_finding

    with open_assistant(repo) as assistant:
        try:
            saved = Review.model_validate_json(decode(read_report(review))) if review else None
        except ValidationError as error:
            raise BadInput(f"{review} is not what `knockon review --format json` writes.") from error
        reviewed = saved or assistant.review(read_change(assistant, change), with_model=False)
        found = named_finding(reviewed, finding)
        who = assistant.checkout.repository.answer("config", "user.name") or getpass.getuser()
        waiver = assistant.waivers.give(found, who, why, ticket, reviewed.head)
    show(f"Dismissed {waiver.fingerprint}: {waiver.title}")


@waivers.command("list")
def list_waivers(repo: Repo = None) -> None:
    """List who dismissed what, and why."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        rows = [
            f"{w.fingerprint}  {w.title}\n    {w.given[:10]}, {w.who}: {w.why}" + f" ({w.ticket})" * bool(w.ticket)
            for w in assistant.waivers.all()
        ]
    show("\n".join(rows) or "No finding has been dismissed.", error=not rows)


@waivers.command("remove")
def remove_waiver(fingerprint: str, repo: Repo = None) -> None:
    """Have a dismissed finding reported again."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        assistant.waivers.withdraw(fingerprint)
    show(f"Removed {fingerprint}")

"""The local copy of OSV's data on known vulnerabilities."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.shared import COULD_NOT
from kb.osv.ecosystems import Ecosystem

if TYPE_CHECKING:
    from kb.osv.copies import Status

PUBLIC_BUCKET = "https://osv-vulnerabilities.storage.googleapis.com"

commands = typer.Typer(name="osv", help="The local copy of known vulnerabilities.", no_args_is_help=True)


@commands.command("update")
def update_copies(
    ecosystems: Annotated[list[Ecosystem] | None, typer.Argument(case_sensitive=False, show_default="all")] = None,
    source: Annotated[str, typer.Option("--from", help="A URL or folder with ECOSYSTEM/all.zip.")] = PUBLIC_BUCKET,
) -> None:
    """Download OSV's advisories. Nothing about your code is sent."""
    from app.settings import load_settings
    from app.terminal import ProgressLine, show
    from kb.errors import BadInput
    from kb.osv.update import update
    from reviewer.checks.dependencies.vulnerabilities import osv_copies

    copies, failed = osv_copies(load_settings()), False
    for ecosystem in dict.fromkeys(ecosystems or Ecosystem):
        try:
            update(copies, ecosystem, source, ProgressLine())
            show(_row(copies.status(ecosystem)))
        except BadInput as error:
            show(f"knockon: {error}", error=True)
            failed = True
    if failed:
        raise typer.Exit(COULD_NOT)


@commands.command("status")
def show_status() -> None:
    """Show each ecosystem's copy and its date."""
    from app.settings import load_settings
    from app.terminal import show
    from reviewer.checks.dependencies.vulnerabilities import osv_copies

    show("\n".join(map(_row, osv_copies(load_settings()).statuses())))


def _row(status: Status) -> str:
    held = [f"{status.dated}  advisories: {status.advisories:,}"] if status.dated else []
    return "  ".join([f"{status.ecosystem:<9}", *held, *([status.problem.en] if status.problem else [])])

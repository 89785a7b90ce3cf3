"""The health of each part."""

import typer

from app.commands.shared import COULD_NOT, Format, Output, Repo, open_assistant

commands = typer.Typer()
_STYLES = {"ok": "green", "off": "dim", "degraded": "yellow", "down": "bold red"}


@commands.command()
def doctor(output: Output = Format.TEXT, repo: Repo = None) -> None:
    """Show each part's health and freshness, with the remedy. Exits with 2 if one is down."""
    import json

    from rich.text import Text

    from app.terminal import show
    from reviewer.health import health

    with open_assistant(repo) as assistant:
        parts = list(health(assistant))
    if output is Format.JSON:
        print(json.dumps({"parts": [part.public() for part in parts]}, indent=2, ensure_ascii=False))
    for part in parts if output is Format.TEXT else ():
        line = Text.assemble((f"{part.state:<10}", _STYLES[part.state]), f"{part.name.en:<20}", part.detail.en)
        show(line + Text(f"\n{' ' * 30}{part.remedy.en}" if part.remedy else "", "cyan"))
    if any(part.state == "down" for part in parts):
        raise typer.Exit(COULD_NOT)

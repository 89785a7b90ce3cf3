"""Running the server."""

import os
from typing import Annotated

import typer

from app.commands.shared import Repo, named_repo

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7860,
    host: Annotated[str, typer.Option(help="Anything but loopback needs sign-in to be set up.")] = "127.0.0.1",
    browse: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    repo: Repo = None,
) -> None:
    """Serve the chat page and the API, for this repository or for the `repos` of the settings."""
    from app.server import run_server
    from app.settings import load_settings
    from app.team import Team
    from app.terminal import ProgressLine
    from kb.private_files import PRIVATE_UMASK

    os.umask(PRIVATE_UMASK)  # for the files that git and Gradio create in the home
    with Team(load_settings(), named_repo(repo), ProgressLine()) as team:
        run_server(team, host, port, browse)

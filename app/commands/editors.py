"""Serving editors and coding agents."""

import typer

from app.commands.shared import Repo, open_assistant

commands = typer.Typer()


@commands.command()
def mcp(repo: Repo = None) -> None:
    """Serve review, ask, search and callers to an editor or coding agent, over MCP on standard input and output."""
    with open_assistant(repo) as assistant:
        from app.mcp_server import create_mcp_server

        create_mcp_server(assistant).run("stdio")

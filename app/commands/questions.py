"""Asking and searching."""

from enum import StrEnum
from typing import Annotated

import typer

from app.commands.shared import Format, OpenChange, Output, Repo, open_assistant, read_change

commands = typer.Typer()


class SourceKind(StrEnum):
    CODE = "code"
    DOC = "doc"
    COMMIT = "commit"


@commands.command()
def ask(question: str, change: OpenChange = None, output: Output = Format.TEXT, repo: Repo = None) -> None:
    """Answer one question, with citations."""
    from app.terminal import show_answer, show_json

    with open_assistant(repo) as assistant:
        answer = assistant.ask(question, read_change(assistant, change))
        show_json(answer) if output is Format.JSON else show_answer(answer)


@commands.command()
def chat(change: OpenChange = None, repo: Repo = None) -> None:
    """Talk in the terminal. Ctrl-D ends it."""
    from app.terminal import converse

    with open_assistant(repo) as assistant:
        assistant.library.keep_fresh()
        converse(assistant, read_change(assistant, change))


@commands.command()
def search(
    query: str,
    limit: Annotated[int, typer.Option(min=1, max=100)] = 10,
    kind: Annotated[list[SourceKind] | None, typer.Option(help="Only this kind of source. May be repeated.")] = None,
    path: Annotated[str, typer.Option(help="Only this file, folder or glob.")] = "",
    output: Output = Format.TEXT,
    repo: Repo = None,
) -> None:
    """List the passages that match best."""
    from app.terminal import show_hits, show_json

    with open_assistant(repo) as assistant:
        result = assistant.search(query, limit, [chosen.value for chosen in kind or ()], path)
        show_json(result) if output is Format.JSON else show_hits(result)

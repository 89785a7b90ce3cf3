"""The command line: its groups of commands, and how an error ends it."""

import io
import signal
import sqlite3
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import typer

from app.commands import (
    doctor,
    documents,
    editors,
    evaluation,
    findings,
    indexing,
    osv,
    questions,
    review,
    rules,
    runs,
    serve,
    trace,
)
from app.commands.shared import COULD_NOT, Repo, chosen_repo
from kb.cancellation import cancel_for_shutdown
from kb.scratch import use_own_temporary_folder

cli = typer.Typer(
    help="What could this merge request break? Answers from the repository, its history and the team's documents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (
    review,
    findings,
    questions,
    indexing,
    serve,
    editors,
    runs,
    trace,
    doctor,
    documents,
    rules,
    osv,
    evaluation,
):
    cli.add_typer(group.commands)


@cli.callback()
def _before_any_command(repo: Repo = None) -> None:
    chosen_repo[0] = repo or Path()


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    """Exit by exception, so that git's processes are terminated and temporary objects are deleted."""
    cancel_for_shutdown()
    sys.exit(128 + signal_number)


def run() -> None:
    signal.signal(signal.SIGTERM, _exit_on_signal)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # JSON is UTF-8, whatever the locale
    with suppress(OSError):  # a command that needs a temporary folder will say so
        use_own_temporary_folder()
    try:
        cli()
    except Exception as error:
        from app.terminal import show
        from kb.errors import BadInput, Unavailable

        if isinstance(error, BadInput | Unavailable | OSError | sqlite3.Error):
            show(f"knockon: {error}", error=True)
        else:
            traceback.print_exc()
        sys.exit(COULD_NOT)  # Python's own 1 would read as "--fail-on was met"
    finally:
        cancel_for_shutdown()  # the interpreter waits for worker threads before it exits

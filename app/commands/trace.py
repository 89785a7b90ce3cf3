"""Following an answer or a review from its id."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.shared import Format, Output, named_repo

commands = typer.Typer()
_LISTED = 20


@commands.command()
def trace(
    trace_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="An answer's or a review's. With none, list the latest.")
    ] = None,
    output: Output = Format.TEXT,
    replay: Annotated[
        bool, typer.Option("--replay", help="Answer again with the recorded replies, and show the first difference.")
    ] = False,
    current_index: Annotated[
        bool, typer.Option("--current-index", help="In a replay, search the work tree as it is now.")
    ] = False,
    bundle: Annotated[Path | None, typer.Option(metavar="FILE.zip", help="Write an audit bundle.")] = None,
    repo: Annotated[Path | None, typer.Option(help="The repository to replay in, if it has moved.")] = None,
) -> None:
    """Show how an answer or a review came about, step by step."""
    from app.reports.trace import replay_report, trace_line, trace_report
    from app.settings import load_settings
    from app.terminal import ProgressLine, show, show_json
    from kb.errors import BadInput
    from reviewer.traces import bundle as bundles
    from reviewer.traces.keeper import no_such_trace, open_store

    settings = load_settings()
    store = open_store(settings)
    if trace_id is None:
        if replay or bundle or output is Format.JSON:
            raise BadInput("Name a trace's id; `knockon trace` alone lists the latest.")
        show("\n".join(map(trace_line, store.latest(_LISTED))) or "There are no traces yet.")
        return
    found = store.read(trace_id)
    if not found:
        raise no_such_trace(trace_id, settings)
    if bundle:
        if bundle.suffix.lower() != ".zip":
            raise BadInput(f"A bundle's name must end in .zip, and {bundle} does not.")
        bundle.write_bytes(bundles.bundle(found))
        show(f"Wrote {bundle}. Unzip it, and check it with `sha256sum -c SHA256SUMS`.", error=True)
    if replay:
        from reviewer.traces import replay as replays

        folder = named_repo(repo) or Path(found.inputs["folder"])
        again = replays.replay(found, folder.absolute(), settings, ProgressLine(), current_index)
        show_json(again) if output is Format.JSON else show(replay_report(again))
    elif not bundle:
        show_json(found) if output is Format.JSON else show(trace_report(found))

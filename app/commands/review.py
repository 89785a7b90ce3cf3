"""Reviewing a change."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.commands.shared import CHANGE_HELP, COULD_NOT, FAILED_THE_GATE, Repo, open_assistant, read_change, read_report

commands = typer.Typer()


class Report(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    SARIF = "sarif"
    CODEQUALITY = "codequality"


class Gate(StrEnum):
    BREAKS = "breaks"
    MAY_BREAK = "may-break"
    NOTE = "note"


class Language(StrEnum):
    EN = "en"
    ZH = "zh"


@commands.command()
def review(
    change: Annotated[
        str | None, typer.Argument(help=CHANGE_HELP, show_default="this branch and its uncommitted work")
    ] = None,
    output: Annotated[Report, typer.Option("--format", help="What goes to standard output.")] = Report.TEXT,
    report: Annotated[
        list[str] | None, typer.Option(metavar="FORMAT=FILE", help="Write a report to a file too. May be repeated.")
    ] = None,
    fail_on: Annotated[Gate | None, typer.Option(help="Exit with 1 on a finding this grave, or graver.")] = None,
    run_tests: Annotated[
        bool, typer.Option("--run-tests", help="Run the likeliest tests before and after, in a sandbox.")
    ] = False,
    fixes: Annotated[bool, typer.Option("--fixes", help="Offer a verified patch where there is one.")] = False,
    sarif: Annotated[list[Path] | None, typer.Option(help="A scanner's report on the head. May be repeated.")] = None,
    coverage: Annotated[Path | None, typer.Option(help="A Cobertura or LCOV report on the head.")] = None,
    post: Annotated[bool, typer.Option("--post", help="Post the review on its merge or pull request.")] = False,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Have the team's server do the review, with KNOCKON_TOKEN.")
    ] = None,
    server_repo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The repository's name there.", show_default="its remote")
    ] = None,
    language: Annotated[Language, typer.Option(help="Of the reports.")] = Language.EN,
    model: Annotated[bool, typer.Option(help="Have the configured model, if any, investigate too.")] = True,
    repo: Repo = None,
) -> None:
    """Say what a change could break."""
    from app.reports.formats import render
    from app.reports.text import text_report
    from app.terminal import ProgressLine, show
    from reviewer.chat.from_review import incompleteness
    from reviewer.extras import Extras

    scans = {str(path): read_report(path) for path in sarif or ()}
    extras = Extras(run_tests, fixes, scans, read_report(coverage) if coverage else None)
    files = _cleared_files(report or [], [change, coverage, *(sarif or ())])
    with open_assistant(repo) as assistant:
        chosen = read_change(assistant, change)
        if server is None:
            result = assistant.review(chosen, model, extras)
        else:
            from app.remote import TeamServer
            from app.settings import load_settings

            team = TeamServer(server, load_settings().token.get_secret_value(), server_repo)
            result = team.review(assistant, chosen, model, extras, language.value).without_team_text()
        for path, kind in files.items():
            text = render(kind, result, language.value, assistant.checkout)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text.rstrip()}\n", encoding="utf-8", errors="replace")
        if output is Report.TEXT:
            show(text_report(result, language.value))
        else:
            print(render(output, result, language.value, assistant.checkout).rstrip())
        if post:
            from app.posting import post_review

            show(f"Posted: {post_review(assistant, result, language.value, ProgressLine())}", error=True)
    if not result.is_complete:
        show(f"knockon: {incompleteness(result).en}", error=True)
        raise typer.Exit(COULD_NOT)
    if fail_on and result.reaches(fail_on.value):
        raise typer.Exit(FAILED_THE_GATE)


def _cleared_files(options: list[str], inputs: list[str | Path | None]) -> dict[Path, Report]:
    """The files to write, with last time's removed: a run that fails must not leave an old clean report behind."""
    from kb.errors import BadInput

    files: dict[Path, Report] = {}
    for option in options:
        kind, _, name = option.partition("=")
        if kind not in list(Report) or not name:
            raise BadInput(f"--report takes FORMAT=FILE, where FORMAT is one of {', '.join(Report)}; not {option!r}.")
        path = Path(name).expanduser().absolute()
        if path.is_dir():
            raise BadInput(f"--report needs a file, and {name} is a folder.")
        if path in files or any(given and path == Path(given).absolute() for given in inputs):
            raise BadInput(f"{name} is named twice; give each report a file of its own.")
        files[path] = Report(kind)
    for path in files:
        if path.is_file() and not path.is_symlink():
            path.unlink()
    return files

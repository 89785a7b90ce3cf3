"""Finishing the index, and fitting its thresholds."""

from pathlib import Path

import typer

from app.commands.shared import Repo, open_assistant

commands = typer.Typer()


@commands.command()
def index(repo: Repo = None) -> None:
    """Finish all indexing, vectors included."""
    from app.terminal import show, show_degraded
    from kb.phrase import counted

    with open_assistant(repo) as assistant:
        degraded = assistant.library.complete()
        counts = assistant.checkout.index.counts()
    nouns = {"code": "source file", "doc": "document", "commit": "commit"}
    show(f"Indexed {', '.join(counted(number, nouns[kind]) for kind, number in counts.items()) or 'nothing'}.")
    show_degraded(degraded)


@commands.command()
def calibrate(questions: Path, repo: Repo = None) -> None:
    """Set the relevance thresholds from a YAML list of your own questions, each with the `sources` that answer it."""
    from app.terminal import show
    from retrieval.calibration import read_questions

    with open_assistant(repo) as assistant:
        results = assistant.calibrate(read_questions(questions))
    for judge, result in results.items():
        counts = f"{result.answerable} answerable, {result.unanswerable} not"
        show(f"{result.threshold:7.2f}  F1 {result.f1:.2f}  {judge} ({counts})")

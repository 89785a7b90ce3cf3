"""The team's documents, and carrying the records elsewhere."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.shared import COULD_NOT, Repo, open_assistant

if TYPE_CHECKING:
    from indexer.documents.intake import Intake

commands = typer.Typer(name="kb", help="The team's documents.", no_args_is_help=True)
ForAll = Annotated[bool, typer.Option("--for-all", help="A document for every repository in this home.")]
_NOUNS = {
    "documents": "document",
    "documents_for_all": "common document",
    "document_versions": "earlier version",
    "document_versions_for_all": "earlier common version",
    "conversations": "conversation",
    "turns": "answer",
    "waivers": "waiver",
    "feedback": "feedback item",
    "runs": "test run",
}


@commands.command("add")
def add_documents(
    paths: list[Path],
    for_all: ForAll = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Make each a new version of the document with its name.")
    ] = False,
    repo: Repo = None,
) -> None:
    """Add documents from files, folders or zips, or new versions of those added before."""
    from app.terminal import show
    from indexer.documents.batch import from_paths

    with open_assistant(repo) as assistant:
        intake = assistant.add_documents(from_paths(paths), for_all, replace)
    for document in intake.added:
        if document.name in intake.renamed:
            show(f"Added {document.name}, since another document has the file's name")
        else:
            show(f"{'Replaced' if document.name in intake.replaced else 'Added'} {document.name}")
    _report_refusals(intake)


@commands.command("import-discussions")
def import_discussions(
    limit: Annotated[int, typer.Option(min=1, max=5000, help="How many of the latest to read.")] = 100,
    repo: Repo = None,
) -> None:
    """Add the descriptions and discussions of merged and closed requests."""
    from app.terminal import ProgressLine, show
    from kb.phrase import counted
    from reviewer.forge.discussions import past_discussions

    with open_assistant(repo) as assistant:
        intake = assistant.add_documents(past_discussions(assistant.reviews.forges, limit, ProgressLine()))
    show(f"Imported {counted(len(intake.added), 'discussion')}, {len(intake.added) - len(intake.replaced)} new")
    _report_refusals(intake)


def _report_refusals(intake: Intake) -> None:
    from app.terminal import show

    for refusal in intake.refused:
        show(f"knockon: {refusal.reason}", error=True)
    if intake.refused:
        raise typer.Exit(COULD_NOT)


@commands.command("list")
def list_documents(repo: Repo = None) -> None:
    """List the documents."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        documents = assistant.documents()
    for document in documents:
        scope = "  (for all repositories)" if document.for_all else ""
        show(f"{document.added[:10]}  {document.size:>11,} bytes  {document.name}{scope}")
    if not documents:
        show("No documents yet. Add some with `knockon kb add`.", error=True)


@commands.command("versions")
def list_versions(name: str, for_all: ForAll = False, repo: Repo = None) -> None:
    """List a document's versions."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        versions = assistant.list_document_versions(name, for_all)
    for version in versions:
        show(f"{version.id}  {version.added}  {version.size:>11,} bytes{'  (current)' if version.is_current else ''}")


@commands.command("restore")
def restore_version(name: str, version: str, for_all: ForAll = False, repo: Repo = None) -> None:
    """Make an earlier version of a document the current one."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        assistant.restore_document(name, version, for_all)
    show(f"Restored {name} to version {version}")


@commands.command("remove")
def remove_document(name: str, for_all: ForAll = False, repo: Repo = None) -> None:
    """Erase a document and its versions from the records and from every index."""
    from app.terminal import show

    with open_assistant(repo) as assistant:
        assistant.remove_document(name, for_all)
    show(f"Removed {name}")


@commands.command("export")
def export_to(file: Path, repo: Repo = None) -> None:
    """Write the documents, conversations, waivers, feedback and test runs to a new file."""
    from app.terminal import show
    from kb.records.archive import export_records

    with open_assistant(repo) as assistant:
        counts = export_records(assistant.checkout.records, file)
    show(f"Exported {_listed(counts) or 'no records'} to {file}")


@commands.command("import")
def import_from(
    file: Path,
    from_another: Annotated[bool, typer.Option("--from-another", help="Though it is another repository's.")] = False,
    repo: Repo = None,
) -> None:
    """Add the records that `kb export` wrote. Those already here stay as they are."""
    from app.terminal import ProgressLine, show
    from indexer.sync import sync_documents
    from kb.records.importing import import_records

    with open_assistant(repo) as assistant:
        imported = import_records(assistant.checkout.records, file, from_another)
        show("\n".join([f"Imported {_listed(imported.added) or 'nothing new'}", *imported.differences]))
        sync_documents(assistant.checkout, ProgressLine())


def _listed(counts: Counter[str]) -> str:
    from kb.phrase import counted

    return ", ".join(counted(count, _NOUNS[kind]) for kind, count in counts.items())

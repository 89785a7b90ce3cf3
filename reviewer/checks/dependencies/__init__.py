"""What a change does to the project's dependencies."""

from collections.abc import Iterator

from indexer.manifests.formats import format_of
from reviewer.change import Change
from reviewer.findings import Finding, Unchecked


def dependencies(change: Change) -> Iterator[Finding | Unchecked]:
    if files := [file for file in change.files if file.is_regular and format_of(file.path)]:
        from reviewer.checks.dependencies.report import report

        yield from report(change, files)

"""Opening a citation, and checking one."""

from indexer.checkout import Checkout
from indexer.git.diff import FileChange
from indexer.git.history import read_commits
from kb.secrets import get_masked_lines, mask
from kb.types import Citation, Public

_AROUND = 20
_FILES = 50
_HUNK_LINES = 40


class DiffLine(Public):
    sign: str
    number: int
    text: str


class Evidence(Public):
    citation: Citation
    first_line: int
    lines: list[str]
    marked: list[int]  # the line numbers that the citation covers
    above: list[str] = []  # back to where a top-level statement starts, for colouring the syntax
    hunk: list[DiffLine]  # what the change did there


def stands(checkout: Checkout, citation: Citation, head: str | None) -> bool:
    """Whether the quote is really at the cited lines. `head` is the commit of a citation that names none."""
    return citation.request or _source_lines(checkout, citation, head) is not None


def open_citation(checkout: Checkout, citation: Citation, head: str | None, files: list[FileChange]) -> Evidence:
    """If the source has since changed or gone, the quote alone: never other lines under the old numbers."""
    start, end = citation.start_line or 1, citation.end_line or 1
    lines, marked = _source_lines(checkout, citation, head), list(range(start, end + 1))
    if lines is None:
        return Evidence(
            citation=citation, first_line=start, lines=mask(citation.quote).split("\n"), marked=marked, hunk=[]
        )
    first, last = max(1, start - _AROUND), None if citation.kind == "commit" else end + _AROUND
    shown, hunk = lines[first - 1 : last], _hunk_at(citation, lines, files)
    top = next((n for n in range(first - 1, 0, -1) if lines[n][:1].isalpha() and not lines[n - 1]), 0)
    return Evidence(
        citation=citation, first_line=first, lines=shown, marked=marked, hunk=hunk, above=lines[top : first - 1]
    )


def _hunk_at(citation: Citation, lines: list[str], files: list[FileChange]) -> list[DiffLine]:
    start, end = citation.start_line or 0, citation.end_line or 0
    for file in files:
        if citation.team or citation.path not in (file.old_path, file.new_path):
            continue
        old_lines = _mask_lines(file.old_lines)
        new_lines = _mask_lines(file.new_lines)
        for hunk in file.hunks:
            sides = (file.new_path, new_lines, hunk.new), (file.old_path, old_lines, hunk.old)
            if any(
                path == citation.path and span.start <= end and start < span.stop and lines[: len(own)] == own
                for path, own, span in sides
            ):
                removed = [DiffLine(sign="-", number=n, text=old_lines[n - 1]) for n in hunk.old[:_HUNK_LINES]]
                return removed + [DiffLine(sign="+", number=n, text=new_lines[n - 1]) for n in hunk.new[:_HUNK_LINES]]
    return []


def _mask_lines(lines: list[str]) -> list[str]:
    return list(get_masked_lines("\n".join([*lines, ""]))[:-1])


def _source_lines(checkout: Checkout, citation: Citation, head: str | None) -> list[str] | None:
    git = checkout.repository
    if citation.team:
        text = checkout.records.documents.text(citation.path)
    elif not (commit := git.commit_id(citation.commit or head or checkout.work_tree.commit())):
        return None
    elif citation.kind == "commit":
        (found,) = read_commits(git, [commit])
        return [*found.message.split("\n"), "", *found.files[:_FILES]] if citation.quote in found.message else None
    else:
        text = checkout.snapshot(commit).text(citation.path)
    lines = list(get_masked_lines(text or ""))
    return lines if citation.quote in "\n".join(lines[(citation.start_line or 1) - 1 : citation.end_line]) else None

"""A proposed edit, before it is a patch."""

from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

from indexer.git.snapshot import Snapshot
from indexer.syntax.source_file import SourceFile
from kb.phrase import Phrase
from kb.types import Citation
from reviewer.findings import Finding


class NoPatch(Exception):
    """An edit cannot be offered. The reason is worded to follow "No patch: "."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(en)
        self.reason = Phrase(en, zh)


@dataclass(frozen=True, order=True)
class Rewrite:
    path: str
    start: int  # offsets in the UTF-8 of the head's text, as the parser counts them
    end: int
    text: str

    @classmethod
    def of(cls, file: SourceFile, node: Node, text: str) -> Rewrite:
        return cls(file.path, node.start_byte, node.end_byte, text)


def rewritten(head: Snapshot, rewrites: Iterable[Rewrite]) -> dict[str, str]:
    """The new text of each file that differs."""
    sources: dict[str, bytes] = {}
    limits: dict[str, int] = {}
    for rewrite in sorted(set(rewrites), reverse=True):
        path = rewrite.path
        source = sources[path] if path in sources else (head.text(path) or "").encode(errors="replace")
        if rewrite.end > limits.get(path, len(source)):
            raise NoPatch("two of the edits overlap", "有两处修改互相重叠")
        sources[path] = source[: rewrite.start] + rewrite.text.encode(errors="replace") + source[rewrite.end :]
        limits[path] = rewrite.start
    return {path: text for path in sorted(sources) if (text := sources[path].decode()) != head.text(path)}


def cited_in_head(head: Snapshot, finding: Finding) -> list[Citation]:
    """The finding's citations of lines that a patch could edit."""
    return [
        c
        for c in finding.citations
        if c.kind != "commit" and c.start_line and not (c.commit or c.team or c.request) and c.path in head.files
    ]

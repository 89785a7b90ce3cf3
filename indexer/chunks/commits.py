"""History, a commit at a time."""

from indexer.chunks.window import WINDOW, size, split_long
from indexer.git.history import Commit
from kb.types import Chunk, Source

_FILES_KEPT = 50


def chunk_commit(commit: Commit) -> tuple[Source, list[Chunk]]:
    files = "\n".join(commit.files[:_FILES_KEPT])
    source = Source("history", commit.id, "", "commit", author=commit.author, date=commit.date, files=files)
    pieces = [(0, commit.message)] if size(commit.message) <= WINDOW else split_long(commit.message)
    return source, [
        Chunk(position, 0 if position else None, before + 1, before + 1 + piece.count("\n"), piece, "message")
        for position, (before, piece) in enumerate(pieces)
        if piece
    ]

"""A repository's files, each cut as its kind asks. Run as a module, it does that for its parent, a batch at a time."""

import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress

from indexer.chunks.code import chunk_code
from indexer.chunks.documents import chunk_document, document_source
from indexer.files import is_document, is_generated, is_test
from indexer.syntax.languages import language_for
from kb.types import Chunk, Source

Chunked = tuple[Source, Sequence[Chunk]]
File = tuple[str, str, str]  # its path, its blob and its text


def chunk_files(files: list[File]) -> list[Chunked]:
    return [_chunk_file(*file) for file in files]


def _chunk_file(path: str, blob: str, text: str) -> Chunked:
    if is_generated(path, text):
        text = ""
    if is_document(path):
        return document_source("tree", path, blob, text), chunk_document(path, text)
    language = language_for(path)
    source = Source("tree", path, blob, "code", language.name if language else "", is_test=is_test(path))
    return source, chunk_code(path, text)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):  # the parent is done, or gone
        while True:
            pickle.dump(chunk_files(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()

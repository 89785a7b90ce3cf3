"""Whether a large source file is worth parsing."""

from functools import lru_cache

from tree_sitter import Parser

from indexer.git.blobs import MAX_FILE_BYTES
from indexer.syntax.languages import language_for

_MAX_NODES = 1_000_000  # collecting definitions takes time and memory for each node, and none for a long string


@lru_cache(maxsize=8)
def _count_nodes(path: str, text: str) -> int:
    language = language_for(path)
    assert language
    return Parser(language.grammar).parse(language.prepare(text.encode(errors="replace"))).root_node.descendant_count


def exceeds_node_limit(path: str, text: str) -> bool:
    """Never for a file within `MAX_FILE_BYTES`."""
    return len(text) > MAX_FILE_BYTES and _count_nodes(path, text) > _MAX_NODES

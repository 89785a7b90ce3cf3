"""A chunk as the embedder reads it."""

import re

from kb.phrase import is_chinese
from kb.terms import words
from kb.types import Chunk, Source

_CODE_WORDS = 32
_SUMMARY_WORDS = 20
# Markup can be a sixth of the tokens in a project's documents, and tells a model nothing. Ordinary punctuation does.
_MARKUP = re.compile(r"[`*_#|<>{}=~^\\]+|[-+]{3,}|(?<!\S):+|:(?=`)")


def without_markup(prose: str) -> str:
    return " ".join(_MARKUP.sub(" ", prose).split())


def code_heading(source: Source, chunk: Chunk) -> str:
    """Where a chunk of code is and what it defines, in words."""
    place = "/".join((source.path.rpartition(".")[0] or source.path).split("/")[-2:])
    return " ".join(words(f"{place} {chunk.section} {chunk.defines[:80]}"))


def embedded_text(source: Source, chunk: Chunk, code_words: int = _CODE_WORDS) -> str:
    """Prose under its headings. Code as its first distinct words, since the embedder was trained on prose."""
    if source.kind != "code":
        return without_markup(f"{chunk.section}\n{chunk.text}")
    distinct = dict.fromkeys(word.lower() for word in words(chunk.text) if len(word) > 2 and not word.isdigit())
    return f"{code_heading(source, chunk).lower()}: {' '.join(list(distinct)[:code_words])}"


def summary(source: Source, chunk: Chunk) -> str:
    """What the slower multilingual embedder reads: prose whole, and code as one line."""
    return embedded_text(source, chunk, _CODE_WORDS if is_chinese(chunk.text) else _SUMMARY_WORDS)

"""The tokenizer that the lexical index and its queries share."""

import re
import threading
from functools import lru_cache

import Stemmer

from kb.phrase import HAN

_WORD = re.compile(rf"[{HAN}]+|[^\W{HAN}]+")
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")
_HAN_RUN = re.compile(f"[{HAN}]")
_STOP_WORDS = frozenset(
    [
        "a",
        "about",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "been",
        "by",
        "can",
        "could",
        "did",
        "do",
        "does",
        "for",
        "from",
        "had",
        "has",
        "have",
        "how",
        "i",
        "if",
        "in",
        "into",
        "is",
        "it",
        "its",
        "me",
        "of",
        "on",
        "or",
        "our",
        "should",
        "so",
        "than",
        "that",
        "the",
        "their",
        "them",
        "then",
        "there",
        "these",
        "they",
        "this",
        "those",
        "to",
        "was",
        "we",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "whom",
        "whose",
        "why",
        "will",
        "with",
        "would",
        "you",
        "your",
    ]
)
_CHINESE_STOP_WORDS = re.compile(r"为什么|什么|怎么样?|怎样|如何|哪[里个些一种]?|多少|是否|请问|[的了吗呢是谁]")
_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()  # a stemmer has state


def terms(text: str) -> list[str]:
    """Stems. `getUserById` and `get_user_by_id` both give their parts and one joined term; Chinese gives pairs."""
    return [term for word in _WORD.findall(text) for term in _terms_of(word)]


def telling_words(question: str) -> list[str]:
    """A question's words, less those that only make it a question."""
    found = _WORD.findall(_CHINESE_STOP_WORDS.sub(" ", question))
    return [word for word in found if word.lower() not in _STOP_WORDS] or found


def query_terms(question: str) -> list[str]:
    return list(dict.fromkeys(term for word in telling_words(question) for term in _terms_of(word)))


def words(text: str) -> list[str]:
    """The words of a text, with identifiers split: `getUserById` gives get, User, By, Id."""
    return _PART.findall(text)


def joined_term(name: str) -> str:
    """The one term that stands for a whole identifier, however its parts are joined."""
    return _stem("".join(words(name)).lower())


@lru_cache(maxsize=500_000)
def _terms_of(word: str) -> tuple[str, ...]:
    if _HAN_RUN.match(word):
        return tuple(word[i : i + 2] for i in range(max(1, len(word) - 1)))
    if len(word) > 80:
        return ()
    parts = [part.lower() for part in words(word)]
    return tuple(map(_stem, [*parts, "".join(parts)] if len(parts) > 1 else parts))


def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))

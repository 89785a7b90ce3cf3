"""The words and operators of changed lines, blind to layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from kb.words import ascii_words

_TOKEN = re.compile(r"\w+|[<>=!]=+|&&|\|\||[-+*/%<>!&|?]")
_COMMENT = re.compile(r"\s*(//|/\*|\* |\*/|\*$|#(\s|$)|-- )")
_IMPORT = re.compile(
    r"\s*(import|from|export .* from|\} from|#\s*include|use|require)\b|.*\brequire\(|\s*\w* ?\"[\w./-]+\"$"
)
_MIN_INDEXED_CHARACTERS = 30_000  # a shorter text is scanned


def is_import(line: str) -> bool:
    return _IMPORT.match(line) is not None


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def words_in(lines: Iterable[str]) -> set[str]:
    return set(ascii_words("\n".join(lines)).split())


def code_tokens(lines: Iterable[str]) -> Counter[str]:
    """Without comments, quotes, brackets or commas, which a formatter changes freely."""
    return Counter(token for line in lines if not is_comment(line) for token in _TOKEN.findall(line))


def find_candidate_lines(text: str, name: str) -> list[tuple[int, str]]:
    """Return numbered lines of `text`, among them all that match `spelling(name)`."""
    words = ascii_words(name).split()
    if len(text) < _MIN_INDEXED_CHARACTERS or not words:
        return list(enumerate(text.split("\n"), 1)) if name in text else []
    lines_by_word = _index_lines_by_word(text)
    return min((lines_by_word.get(word, []) for word in words), key=len)


def is_spelled_in(text: str, name: str) -> bool:
    return any(name in line and spelling(name).search(line) for _, line in find_candidate_lines(text, name))


@lru_cache(maxsize=32)
def _index_lines_by_word(text: str) -> dict[str, list[tuple[int, str]]]:
    lines_by_word = defaultdict(list)
    for numbered_line in enumerate(text.split("\n"), 1):
        for word in set(ascii_words(numbered_line[1]).split()):
            lines_by_word[word].append(numbered_line)
    return dict(lines_by_word)


def spelling(name: str) -> re.Pattern[str]:
    """Matches a name, key or route written whole, and not as part of a longer one."""
    before = "" if name.startswith("/") else r"(?<![A-Za-z0-9_])" if "-" not in name else r"(?<![A-Za-z0-9_-])"
    return re.compile(rf"{before}{re.escape(name)}(?![A-Za-z0-9_]|-[A-Za-z])")

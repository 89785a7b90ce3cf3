"""Masking credentials where text is stored, shown or sent. Masking preserves line numbers."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from kb.detection.arguments import find_argument_secrets
from kb.detection.assignments import find_assigned_secrets
from kb.detection.commands import find_command_secrets
from kb.detection.formats import find_positional_secrets, find_vendor_tokens
from kb.detection.names import find_names
from kb.detection.tables import find_column_secrets
from kb.detection.values import MASK, Span, is_chosen_password, is_random

__all__ = [
    "MASK",
    "KnownSecrets",
    "Span",
    "find_secret_spans",
    "get_masked_lines",
    "mask",
    "mask_personal",
    "replace_spans",
]

_PERSONAL = re.compile(
    r"(?a)(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z][\w-]*(\.[\w-]+)*\.[A-Za-z]{2,}"
    r"|(?<![\w.])(\+\d{1,3}[ -]\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}|1[3-9]\d{9}|\(?\d{3}\)?[ -]\d{3}-\d{4}|\d{3}-\d\d-\d{4}"
    r"|\d{6}(19|20)\d\d[01]\d[0-3]\d{4}[\dX]|[3-6]\d{3}([ -]\d{4}){3})(?!\w)"
)
_DIFF = re.compile(r"\n@@ -\d")
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]+(?=["'])""")
_FRAGMENT_LENGTH = 6
_TOKEN = re.compile(rf"[!-~]{{{_FRAGMENT_LENGTH},}}")
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")


def mask(text: str) -> str:
    """Pass a whole file or message and cut the result afterwards, since most secrets are recognised by context."""
    return replace_spans(text, find_secret_spans(text))


def mask_personal(text: str) -> str:
    """For what goes to a model and comes back: secrets, e-mail addresses, and phone, identity and card numbers."""
    return _PERSONAL.sub(MASK, mask(text))


@lru_cache(maxsize=256)
def get_masked_lines(text: str) -> tuple[str, ...]:
    return tuple(mask(text).split("\n"))


def find_secret_spans(text: str) -> list[Span]:
    """Return sorted, disjoint spans. None holds a line break."""
    spans = _detect_secrets_in_diff(text) if _DIFF.search(text) else _detect_secrets(text)
    return _merge_spans([*spans, *_find_repetitions(text, spans)])


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """`spans` must be sorted and disjoint."""
    pieces = []
    offset = 0
    for start, end in spans:
        pieces += [text[offset:start], MASK]
        offset = end
    return "".join([*pieces, text[offset:]])


class KnownSecrets:
    """The secrets of some files, for masking text that quotes a value or a fragment of one without its context."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._fragments: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._values)

    def add_from(self, text: str) -> None:
        for start, end in find_secret_spans(text):
            value = text[start:end]
            self._values.add(value)
            if _is_distinctive(value):
                offsets = range(len(value) - _FRAGMENT_LENGTH + 1)
                fragments = (value[offset : offset + _FRAGMENT_LENGTH] for offset in offsets)
                self._fragments.update(fragment for fragment in fragments if not _is_plain_word(fragment))

    def mask(self, text: str) -> str:
        """A password that is also a plain word, such as `postgres`, is masked only in quotes."""
        if not self._values:
            return mask(text)
        spans = find_secret_spans(text)
        spans += [match.span() for match in _QUOTED.finditer(text) if match[0] in self._values]
        for token in _TOKEN.finditer(text):
            for start in range(token.start(), token.end() - _FRAGMENT_LENGTH + 1):
                if text[start : start + _FRAGMENT_LENGTH] in self._fragments:
                    spans.append(_extend_to_word(text, start, start + _FRAGMENT_LENGTH))
        return replace_spans(text, _merge_spans(spans))


def _detect_secrets(text: str) -> list[Span]:
    names = list(find_names(text))
    return [
        *find_vendor_tokens(text),
        *find_positional_secrets(text),
        *find_command_secrets(text),
        *find_argument_secrets(text),
        *find_assigned_secrets(text, names),
        *find_column_secrets(text, names),
    ]


def _detect_secrets_in_diff(text: str) -> list[Span]:
    """Read each side of a diff as the file that it was, since the signs and the other side interrupt the context."""
    spans = []
    lines = text.split("\n")
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for sign, other_sign in ("-+", "+-"):
        side = {
            index: line[1:] if line.startswith((" ", sign)) else line
            for index, line in enumerate(lines)
            if not line.startswith(other_sign)
        }
        indexes = list(side)
        side_starts = [0, *accumulate(len(line) + 1 for line in side.values())]
        for start, end in _detect_secrets("\n".join(side.values())):
            position = bisect_right(side_starts, start) - 1
            shift = line_starts[indexes[position] + 1] - side_starts[position + 1]
            spans.append((start + shift, end + shift))
    return spans


def _extend_to_word(text: str, start: int, end: int) -> Span:
    while start > 0 and text[start - 1].isascii() and text[start - 1].isalnum():
        start -= 1
    following = _ALPHANUMERIC.match(text, end)
    return start, following.end() if following else end


def _is_plain_word(fragment: str) -> bool:
    """Whether a fragment could as well be part of an identifier or a path, like `Summer` of `Summer2024!`."""
    return re.fullmatch(r"[A-Z]?[a-z_./-]+|[A-Z_]+|\d+", fragment) is not None


def _is_distinctive(value: str) -> bool:
    """Whether another occurrence of `value` is the same secret, and no coincidence."""
    return is_random(value, 8, 0.0) or is_chosen_password(value)


def _find_repetitions(text: str, spans: list[Span]) -> Iterator[Span]:
    """Find the other occurrences of distinctive secrets in one pass, by looking up each one's longest word."""
    values_by_word: dict[str, tuple[str, int]] = {}
    for value in dict.fromkeys(text[start:end] for start, end in spans):
        words = list(_ALPHANUMERIC.finditer(value))
        if words and _is_distinctive(value):
            longest = max(words, key=lambda word: len(word[0]))
            values_by_word[longest[0]] = value, longest.start()
    for word in _ALPHANUMERIC.finditer(text) if values_by_word else ():
        if word[0] in values_by_word:
            value, offset = values_by_word[word[0]]
            start = word.start() - offset
            if start >= 0 and text.startswith(value, start):
                yield start, start + len(value)


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged

"""Distinguishing a generated string from an identifier, by which of two models encodes it in fewer bits."""

import math
import re
from functools import lru_cache
from itertools import pairwise

_LETTERS = " abcdefghijklmnopqrstuvwxyz"  # the space is a word boundary
# -log2 P(column | row) as hexadecimal digits, counted over the words of Python's standard library.
_BIGRAM_ROWS = (
    "c45344455486545548434565788",  # start of a word
    "6a544975a5b6343c5b34366776a",  # a
    "436663a9a45a37846b446399b58",  # b
    "43a6839945c447928956359aa7c",  # c
    "15786288939a59759c65758997c",  # d
    "2584366697b955386733486757a",  # e
    "34976438a2bb49838a4554a9b6c",  # f
    "1598929644cb57568c457599ca9",  # g
    "3399729ba3c966739c5746cac7c",  # h
    "65545555c9c844246a543c5c7c6",  # i
    "33c682ccc5c6c8c36c6472ccc8c",  # j
    "2576627693c858567963778597c",  # k
    "33875279a3b939837c855589c4a",  # l
    "3359729aa3c875833c9575bbc8c",  # m
    "3484446385a778657a843669b8c",  # n
    "57644866a6b644254b35545589a",  # o
    "3398738964c939934a3545a8b5c",  # p
    "367c7ccc7ccc6c6c8c56c0c7ccc",  # q
    "33865276a3c765647c544678b6c",  # r
    "25a5837854a77785599434a8a6c",  # s
    "2486728a43c967847c445598959",  # t
    "65456466c5ca34374c3339ac9cc",  # u
    "4288a189a3cca7959c888ac89ac",  # v
    "3387638a43cc68449c447aa78cc",  # w
    "2574636973ca66a63c863879569",  # x
    "18768589a5cc66564c744b86c88",  # y
    "33cc716c83cc77848cc5c9ccc67",  # z
)
_BIGRAM_BITS = {
    (first, second): int(digit, 16)
    for first, row in zip(_LETTERS, _BIGRAM_ROWS, strict=True)
    for second, digit in zip(_LETTERS, row, strict=True)
}
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.")
_HEXADECIMAL = re.compile(r"[0-9a-f-]+|[0-9A-F-]+")
_CHARACTER_CLASSES = [
    (re.compile(pattern), size) for pattern, size in (("[a-z]", 26), ("[A-Z]", 26), ("[0-9]", 10), (r"[^\w+/=-]", 20))
]
_SEGMENT_BITS = 2.0
_MAX_WORD_BITS = 5.6  # for each bigram
_MAX_ABBREVIATION_LENGTH = 5
_NUMBER_BITS = 3.0
_SEPARATOR_BITS = 1.0
_PUNCTUATION_BITS = 5.0
_SYMBOL_BITS = 11.0
_MAX_CHARACTERS = 100


@lru_cache(maxsize=4096)
def measure_randomness(value: str) -> float:
    """Return the log2 odds that `value` is uniformly random and not made of words, numbers and separators."""
    sample = value[:_MAX_CHARACTERS]
    identifier_bits = sum(map(_count_segment_bits, _SEGMENT.findall(sample)))
    return identifier_bits - len(sample) * math.log2(_estimate_alphabet_size(sample))


def has_random_segment(value: str) -> bool:
    """Whether `value` has a run of letters that is too long for an abbreviation, and is not spelled like a word."""
    segments = [segment for segment in _SEGMENT.findall(value) if len(segment) > _MAX_ABBREVIATION_LENGTH]
    return any(_count_segment_bits(segment) > _MAX_WORD_BITS * (len(segment) + 1) for segment in segments)


def _count_segment_bits(segment: str) -> float:
    if segment.isdigit():
        return _NUMBER_BITS + len(segment) * math.log2(10)
    if segment.isascii() and segment.isalpha():
        return _SEGMENT_BITS + sum(_BIGRAM_BITS[pair] for pair in pairwise(f" {segment.lower()} "))
    if segment in "_-./":
        return _SEPARATOR_BITS
    return _PUNCTUATION_BITS if segment in "()[],:" else _SYMBOL_BITS


def _estimate_alphabet_size(value: str) -> int:
    if _HEXADECIMAL.fullmatch(value):
        return 16
    return max(16, sum(size for pattern, size in _CHARACTER_CLASSES if pattern.search(value)))

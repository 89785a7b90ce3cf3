"""Deciding whether a value is a secret, and not an identifier, a type, a reference or a placeholder."""

import re

from kb.detection.names import Sensitivity
from kb.detection.randomness import has_random_segment, measure_randomness

Span = tuple[int, int]
MASK = "[masked]"

_REFERENCE = re.compile(
    r"""\$\{|\$\(|\{\{|\{%|<%|\#\{|%\(\w+\)|%\w+%(?:$|[\\/;])|%[sdv](?:$|[ .:]|%[a-z]%)|%[A-Z]+/%|&\#?\w+;|[a-z]{2,10}://|(?:sha\d+|md5|h1)[:=-]|[\^~<>=v]*\d+\.\d+(?:\.|$)
    |(?:\{[\w.!:\[\]]*\}|<[\w .-]*>|\[[\w .-]*\]|\*[a-z_]+\*|@\w+@|\$(?:[A-Z\d_]+|[a-z\d_]+))$
    |0x[\dA-Fa-f]{1,16}$|[A-Z][A-Z\d]{0,11}(?:_[A-Z\d]{1,12})+$|(?:~|\.{1,2}|\$\w+)/|[A-Za-z]:\\|(.)\1*$""",
    re.X,
)
_INTERPOLATION = re.compile(r"\$\{\w+|\{[a-z_.]*\}|%(?:\(\w+\))?s\b|\\[nrtdswux]|\.\.\.|\*\*\*")
_PLACEHOLDER = re.compile(r"(?i)passw|secret|token|your|xxxx|redacted|masked")
_NAME = re.compile(r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|\w+(?:(?:[.:/]|::|->)\w+)+|[a-z\d]+(?:_[a-z\d]+)+|[\W\d_]*|[/:@-].*")
_DESCRIPTIONS = frozenset(
    "string boolean number integer object varchar required optional hidden disabled enabled missing invalid "
    "unknown default undefined nullable include exclude always prompt changed incorrect".split()
)
# A name with a version or a size, such as `AES-256-GCM`, `argon2id`, `cl100k_base` or `sha256sum`.
_VERSIONED_NAME = re.compile(
    r"(?:(?:[A-Z]?[a-z]+|[A-Z]+)?\d{0,5}[a-z]{0,2}(?:[-_./]|$)){1,12}|[a-z]{1,6}\d{1,4}[a-z]{3,8}"
)
_IDENTIFIER = re.compile(r"[a-z]+(?:_[a-z]+)+|[a-z]*(?:[A-Z][a-z]{2,})*[A-Z]{0,5}(?:[A-Z][a-z]{2,})+")
_SNAKE_CASE = re.compile(r"(?:[a-z\d]{0,11}_)+[a-z\d]{0,11}")
_GROUPED = re.compile(r"[0-9A-Za-z]{4,8}(?:-[0-9A-Za-z]{4,12}){3,}")  # a UUID or a licence key
_CODE_PUNCTUATION = re.compile(r"[()\[\]{}<>,;|=\\`]|&&")
_ALGORITHM = re.compile(
    r"(?i:pbkdf2|pbewith|hmac-?(?:sha|md)|sha-?\d+with|x?chacha20|poly1305|(?:aes|rsa|des|ecdhe?|tls)[/_-])"
)
_SYMBOLS = re.compile(r"\W+")
_CHOSEN_PASSWORD = re.compile(
    r"(?=.*[a-z]{2})(?:[A-Za-z][A-Za-z\d]*?(?<!\d)(?P<number>\d{2,})"  # hunter22
    r"|(?=.*\d)(?=.*[!@#$%^&*?~+])[A-Za-z\d][A-Za-z\d!@#$%^&*?~+.-]+"  # Summer2024!
    r"|[A-Za-z]*(?:[a-z][013457][A-Za-z]+?){2,}\d*)"  # s3cr3t
)
# Markup, code, the end of a sentence, or a word of a prompt or a validation message.
_MESSAGE = re.compile(
    r"""(?i)[<>{}()\[\]=|`"]|\$\w|[.:?,]$|^\W|\s$| --?[a-z]|\b(?:pass|contrase|senha|wachtwoord|kennwort)"""
    r"|\b(?:must|should|cannot|not|no|please|enter|required?|invalid|incorrect|wrong|missing|empty|too|least|characters?"
    r"|choose|type|repeat|retype|provide|set|leave|blank|strong|weak|minimum|has|been|will|if|this"
    r"|match(?:es)?|forgot|confirm|see|ask|used?|stored|string|value|field|key|here|optional|failed|error|for|from)\b"
)
_MAX_PASSPHRASE_LENGTH = 200
_BIT_SIZES = frozenset("16 32 64 128 192 224 256 384 512 1024 2048 4096".split())
_HEXADECIMAL = re.compile(r"(?=.*\d)(?=.*[A-Fa-f])[0-9A-Fa-f]{16,}")
# For each sensitivity, the minimum length of a random value and its minimum randomness in bits.
_THRESHOLDS = {
    Sensitivity.POSSIBLE: (16, 12.0),
    Sensitivity.TOKEN: (10, 4.0),
    Sensitivity.SHORT_PASSWORD: (8, 0.0),
    Sensitivity.PASSWORD: (8, 0.0),
}
_AMBIGUITY_BITS = 8.0  # the further randomness needed by a value that could be an expression or a versioned name
_MIN_LENGTH = 6


def is_secret(value: str, sensitivity: Sensitivity, is_literal: bool) -> bool:
    """`is_literal` means that the syntax around `value` rules out a variable."""
    if len(value) < _MIN_LENGTH or not value.isascii() or MASK in value or _REFERENCE.match(value):
        return False
    if is_random(value, *_THRESHOLDS[sensitivity]):
        return True
    if sensitivity < Sensitivity.SHORT_PASSWORD or _INTERPOLATION.search(value):
        return False
    if is_chosen_password(value) and (is_literal or not _PLACEHOLDER.search(value) or not value.isidentifier()):
        return True
    if sensitivity < Sensitivity.PASSWORD or not is_literal:
        return False
    if value.isdigit():
        return True
    return not (_PLACEHOLDER.search(value) or _NAME.fullmatch(value) or value.lower() in _DESCRIPTIONS)


def is_unlabelled_password(value: str) -> bool:
    """For positions that also hold paths and host names, which may be lowercase words with a number."""
    return is_random(value, 10, _AMBIGUITY_BITS) or (is_chosen_password(value) and not re.fullmatch(r"[a-z\d]+", value))


def is_passphrase(value: str) -> bool:
    """Whether a quoted `value` with spaces is a password, and not a label or a message about one."""
    if len(value) > _MAX_PASSPHRASE_LENGTH or _MESSAGE.search(value):
        return False
    words = value.split()
    if len(words) < 2 or _INTERPOLATION.search(value) or _PLACEHOLDER.search(value):
        return False
    return len(words) >= 3 or value.islower() or any(character.isdigit() for character in value)


def is_random(value: str, min_length: int, min_bits: float) -> bool:
    if len(value) < min_length or not value.isascii() or MASK in value or _REFERENCE.match(value):
        return False
    if _ALGORITHM.match(value):
        return False
    if _HEXADECIMAL.fullmatch(value) or (_GROUPED.fullmatch(value) and re.search(r"\d[A-Za-z]|[A-Za-z]\d", value)):
        return True
    unpadded = value.rstrip("=").lstrip("*&!")
    if _CODE_PUNCTUATION.search(unpadded):  # operators are improbable in identifiers, but are no sign of randomness
        words = _SYMBOLS.sub("_", unpadded)
        is_snake_case = _SNAKE_CASE.fullmatch(words) and len(re.findall(r"\d[a-z]", words)) < 4
        return not is_snake_case and measure_randomness(words) >= min_bits + _AMBIGUITY_BITS
    if len(unpadded) <= 60 and _IDENTIFIER.fullmatch(unpadded):
        could_be_random = "_" not in unpadded and has_random_segment(unpadded)
        return measure_randomness(unpadded) >= min_bits + (1 if could_be_random else 3) * _AMBIGUITY_BITS
    return measure_randomness(unpadded) >= min_bits + (_AMBIGUITY_BITS if _is_versioned_name(unpadded) else 0)


def is_chosen_password(value: str) -> bool:
    """Whether `value` has a shape that people give passwords and do not give identifiers."""
    match = _CHOSEN_PASSWORD.fullmatch(value) if len(value) <= 40 else None
    return match is not None and match["number"] not in _BIT_SIZES and not _ALGORITHM.match(value)


def _is_versioned_name(value: str) -> bool:
    return len(value) <= 40 and _VERSIONED_NAME.fullmatch(value) is not None

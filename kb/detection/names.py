"""Finding the names and labels that announce a secret, such as `DB_PASSWORD`, `apiKey` or 密码."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Sensitivity(IntEnum):
    """The higher it is, the less a value has to look like a secret."""

    NONE = 0
    POSSIBLE = 1  # `key`, `password_hash`
    TOKEN = 2  # `token`, `api_key`
    SHORT_PASSWORD = 3  # `pass` and `pwd`, which have other meanings too
    PASSWORD = 4


class Name(NamedTuple):
    start: int
    end: int
    sensitivity: Sensitivity


# A function whose argument is the name of a secret.
SECRET_LOOKUP = re.compile(r"(?i)(?:get|read|fetch|load|delete)_?(?:secret|password|credential)")
_CHINESE = {
    **dict.fromkeys(["密码", "密碼", "口令"], Sensitivity.PASSWORD),
    **dict.fromkeys(["密钥", "秘钥", "密鑰", "金鑰", "私钥", "令牌", "凭证", "凭据", "授权码"], Sensitivity.TOKEN),
}
_STEMS = "pass pw psk secret token key auth cred cookie sig sess login bearer salt pepper hmac".split()
# One pattern for each stem, since `re` scans for a single literal many times faster than for alternatives.
_STEM_PATTERNS = [re.compile(stem.encode() + rb"[a-z0-9_]{0,40}(?:-[a-z0-9_]{1,20}){0,3}") for stem in _STEMS]
_STEM_PATTERNS.append(re.compile(rb"_pat\b"))  # a personal access token
_CHINESE_PATTERN = re.compile("|".join(_CHINESE))
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_MAX_PREFIX = 60
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIXES = frozenset(
    "prod production staging stage dev test live local old new current backup default primary secondary "
    "data value val str string text plain raw hex b base".split()
)
_KEY_KINDS = (
    "api|access|private|priv|auth|signing|encryption|encrypt|license|licence|master|account|app|application|client"
    "|consumer|subscription|hmac|aes|jwt|shared|deploy|service|admin|secret"
)
_SECRET_KEY = re.compile(rf"(?:^| )(?:{_KEY_KINDS}) ?key$")
_KEY_KIND_BEFORE = re.compile(rf"(?i)\b(?:{_KEY_KINDS}) $")
_NOT_SECRET = re.compile(r"(?:^| )(?:public|pub|cache|primary|foreign|sort|partition|idempotency|socket|host) ?key")
_TOKEN = re.compile(
    r"(?:^| )(?:(?:api|auth|access|refresh|bot)?token|credentials?|creds|auth|authorization|bearer"
    r"|\w*sess(?:ion)? ?id|passwords|(?:api|auth|access) (?:keys|tokens|code)|client key)$"
)
_POSSIBLE = re.compile(r"passw|secret|\btokens?\b|(?:^| )(?:key|sig|pat|salt|pepper|hmac|cookie|\w*session)$")


def find_names(text: str) -> Iterator[Name]:
    """Yield the names in order of position."""
    lowercase = text.encode("ascii", errors="replace").lower()  # unlike `str.lower`, this preserves offsets
    spans = [match.span() for pattern in _STEM_PATTERNS for match in pattern.finditer(lowercase)]
    if not text.isascii():
        spans += [match.span() for match in _CHINESE_PATTERN.finditer(text)]
    previous_end = 0
    for stem_start, end in sorted(spans):
        if end <= previous_end:
            continue
        previous_end = end
        prefix = text[max(0, stem_start - _MAX_PREFIX) : stem_start]
        start = stem_start - len(prefix) + len(prefix.rstrip(_NAME_CHARACTERS))
        sensitivity = _CHINESE.get(text[stem_start:end]) or classify_name(text[start:end])
        if sensitivity is Sensitivity.POSSIBLE and end - start == len("key") and _KEY_KIND_BEFORE.search(prefix[-16:]):
            sensitivity = Sensitivity.TOKEN
        if text.startswith("(", end) and SECRET_LOOKUP.search(text, start, end):
            sensitivity = min(sensitivity, Sensitivity.POSSIBLE)
        if sensitivity:
            yield Name(start, end, sensitivity)


def split_words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=8192)
def classify_name(name: str) -> Sensitivity:
    """The last word says what the value is: `reset_password` holds a password, and `password_reset` does not."""
    words = split_words(name)
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words.pop()
    phrase = " ".join(words)
    if phrase.endswith(
        ("password", "passwort", "passwd", "passphrase", "passcode", "secret", "secret key", "secretkey")
    ):
        return Sensitivity.PASSWORD
    if phrase.endswith(("pass", "pwd", "pw", "psk", "masterauth")) and not phrase.endswith(("bypass", "compass")):
        return Sensitivity.SHORT_PASSWORD
    if _TOKEN.search(phrase) or _SECRET_KEY.search(phrase) or phrase.endswith("login"):
        return Sensitivity.TOKEN
    if _POSSIBLE.search(phrase) and not _NOT_SECRET.search(phrase):
        return Sensitivity.POSSIBLE
    return Sensitivity.NONE

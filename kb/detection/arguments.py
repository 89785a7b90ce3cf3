"""Finding secrets that are passed as positional arguments, as in `jwt.sign(payload, "...")`."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from kb.detection.names import SECRET_LOOKUP, split_words
from kb.detection.values import Span, is_chosen_password, is_random


class _Callee(Enum):
    """What a function's name says of its arguments."""

    DATA = auto()  # `assertEqual`, `parse`, `UUID`
    UNKNOWN = auto()
    CONSTRUCTOR = auto()
    ACCOUNT = auto()  # `login`, `connect`: a user name or a host comes before the password
    KEY = auto()  # `sign`, `hmac.new`


# Words that count anywhere in a qualified name.
_KEY_WORDS = frozenset(
    "aes bcrypt btoa cipher cipheriv crypt decipheriv decrypt encrypt fernet hashpw hmac jws jwt keystore password "
    "pbkdf scrypt secret sign signer".split()
)
_ACCOUNT_WORDS = frozenset(
    "auth authenticate authorize connect connection credential credentials ftp ldap login logon mysql mysqli oauth "
    "pdo sequelize signin smtp ssh superuser wifi".split()
)
# Words that count only in the last part of a qualified name.
_CLIENT_WORDS = frozenset("api bind bot client configure cookie init key sdk token user verify".split())
_ASSERTION_WORDS = frozenset("assert expect equal equals eq to".split())
_DATA_WORDS = frozenset(
    "get find fetch delete has contains parse decode match matches test is valid validate compile id uuid guid hash "
    "digest checksum sha md commit checkout string hex big path url uri regex reg pattern format date error "
    "exception".split()
)
_CHARACTER = r"[!#-&*+\--:=?-Z^_a-z~]"
_LITERAL_START = r"[(,\sbr@&]"
# A digit, a symbol, irregular case or a run of consonants. Most ordinary strings have none, and cost no further time.
_HINT = r"(?:[\d!#%*+^]|[A-Z][a-z]?[A-Z]|[b-df-hj-np-tv-z]{4}|[jqxz][b-df-hj-np-tv-z])"
_ARGUMENT_END = r"(?:\s{0,40}[,)]|\.(?:getBytes|toCharArray|encode|as_bytes|into|to_))"
# One pattern for each quote, since `re` scans for a single literal many times faster than for alternatives.
_LITERALS = [
    re.compile(
        rf"{quote}(?<={_LITERAL_START}{quote})(?=({_CHARACTER}{{8,200}}+){quote}{_ARGUMENT_END})"
        rf"(?={_CHARACTER}*?{_HINT})"
    )
    for quote in "\"'"
]
_PARENTHESIS = re.compile(r"[()]")
_REVERSED_CALLEE = re.compile(r"""\)["']|[\w.:>$\]\[-]*""")
_CALL_WITHOUT_PARENTHESES = re.compile(r"\s*(?:\w+ = )?([A-Z][\w:]*\.\w+) [\w:@]")  # Ruby
_CLASS_NAME = re.compile(r"(?:[a-z\d_]+\.)?[A-Z]\w+")
_CURRIED_CALL = ("')", '")')  # require("stripe")("...")
_CONVERSION = re.compile(r"(?:\[\]byte|bytes|str|Buffer\.from|String::from|\.encode|\.GetBytes|Some)$")
_USER_PREFIX = re.compile(r"[a-z][\w.@-]{0,40}:(?!/)")
# An e-mail address, a path, a list with colons, a format string, or filler.
_STRUCTURED = re.compile(r"[\w.+-]*@[\w-]+(?:\.[\w-]+)+$|/[a-z]+/|.*:.*:|%\w\W?%|.*([a-z])\1{9}")
_SHORT_PARTS = re.compile(r"[a-z\d]{1,7}(?:[_.-][a-z\d]{1,7})+")  # `utf8mb4_bin`, `db01.eu-west-1`
_ALPHANUMERIC_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])[\w-]{16,64}")
_WORD_WITH_NUMBER = re.compile(r"[A-Za-z]{4,}\d{3,4}")
_WINDOW = 240  # characters read before a literal, which keeps the time linear
_MAX_CALLEE_LENGTH = 60
_CREDENTIAL_BITS = 6.0
_CONSTRUCTOR_BITS = 14.0
_UNKNOWN_BITS = 24.0


def find_argument_secrets(text: str) -> Iterator[Span]:
    for pattern in _LITERALS:
        for literal in pattern.finditer(text):
            start, end = literal.span(1)
            preceding = text[max(0, literal.start() - _WINDOW) : literal.start()].rstrip("br@&").rstrip()
            if not preceding.endswith(("(", ",")) or _STRUCTURED.match(literal[1]):
                continue
            callee_name = _get_callee_name(preceding)
            user = _USER_PREFIX.match(literal[1])
            start += user.end() if user else 0
            is_first = preceding.endswith(f"{callee_name}(") and not user
            if _is_secret_argument(text[start:end], _classify_callee(callee_name), is_first):
                yield start, end


def _get_callee_name(preceding: str) -> str:
    """Return the name of the innermost open call in `preceding` that is not a type conversion, or an empty string."""
    reversed_text = preceding[::-1]
    depth = 0
    for parenthesis in _PARENTHESIS.finditer(reversed_text):
        depth += 1 if parenthesis[0] == ")" else -1
        if depth < 0:
            match = _REVERSED_CALLEE.match(reversed_text, parenthesis.end(), parenthesis.end() + _MAX_CALLEE_LENGTH)
            name = match[0][::-1] if match else ""
            if not _CONVERSION.search(name):
                return name
            depth = 0
    command = _CALL_WITHOUT_PARENTHESES.match(preceding.rpartition("\n")[2])
    return command[1] if command else ""


@lru_cache(maxsize=4096)
def _classify_callee(name: str) -> _Callee:
    method = re.split(r"[.:>]", name)[-1]
    method_words = set(split_words(method))
    words = {*split_words(name), *re.findall(r"[a-z]+", name.lower())}
    if not method or method_words & _ASSERTION_WORDS or "id" in method_words or SECRET_LOOKUP.match(method):
        return _Callee.DATA
    if words & _KEY_WORDS:
        return _Callee.KEY
    if words & _ACCOUNT_WORDS:
        return _Callee.ACCOUNT
    if method_words & _DATA_WORDS or (method.isupper() and len(method) == 1):
        return _Callee.DATA
    if method_words & _CLIENT_WORDS or name in _CURRIED_CALL:
        return _Callee.ACCOUNT
    is_constructor = _CLASS_NAME.fullmatch(name) is not None or method.lower() == "new"
    return _Callee.CONSTRUCTOR if is_constructor else _Callee.UNKNOWN


def _is_secret_argument(value: str, callee: _Callee, is_first: bool) -> bool:
    if _SHORT_PARTS.fullmatch(value):
        return False
    match callee:
        case _Callee.DATA:
            return False
        case _Callee.UNKNOWN:
            return _ALPHANUMERIC_KEY.fullmatch(value) is not None and is_random(value, 16, _UNKNOWN_BITS)
        case _Callee.CONSTRUCTOR:
            return is_random(value, 12, _CONSTRUCTOR_BITS)
    if is_random(value, 10, _CREDENTIAL_BITS):
        return True
    if value.isalnum():  # a user name, a host or an algorithm may end in a number too
        is_password_position = callee is _Callee.KEY or not is_first
        return is_password_position and _WORD_WITH_NUMBER.fullmatch(value) is not None and is_chosen_password(value)
    return is_chosen_password(value)

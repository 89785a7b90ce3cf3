"""Finding secrets that no name announces: vendors' token formats, private keys, URLs and cookies."""

import re
from collections.abc import Iterator

from kb.detection.names import Sensitivity
from kb.detection.values import Span, is_chosen_password, is_random, is_secret, is_unlabelled_password

# Each pattern opens with a literal, which lets `re` skip through a large repository at memory speed.
_VENDOR_TOKENS = [
    re.compile(pattern, re.A)
    for pattern in (
        r"A[KS]IA[0-9A-Z]{16}\b",
        r"AIza[\w-]{35}",
        r"gh[pousr]_[A-Za-z0-9]{30,}",
        r"github_pat_\w{30,}",
        r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}",
        r"xox[abeprs]-[\w-]{10,}",
        r"sk(?<![\w-]sk)(?:-|_live_|_test_)(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}",
        r"eyJ(?<![\w-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
        r"npm_[A-Za-z0-9]{36}\b",
        r"hf_(?<!\whf_)[A-Za-z0-9]{34}\b",
        r"pypi-AgE[\w-]{50,}",
        r"SG\.[\w-]{22}\.[\w-]{43}",
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)(?=-----(?:END|BEGIN)|\Z)", re.S)
# A run of base64, or the short last line of one. A backslash starts an escaped line break.
_KEY_MATERIAL = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}|(?<=\n)[A-Za-z0-9+/=]{4,}(?=\s*\Z)")
_URL_PASSWORD = re.compile(r"""://[^\s:/@'"]{0,100}:(?P<secret>(?!\d+/)[^\s/'"`]{3,200})@(?=[\w\[${<%])""")
_POSITIONAL_TOKENS = [
    re.compile(pattern)
    for pattern in (
        r"""://(?P<secret>[\w+=.~%-]{16,200}|[\w+/=]{16,200})(?::[\w-]{0,20})?@""",
        r"""://[^\s:/@'"]{0,100}:(?P<secret>[\w+/=]{16,200})@""",
        r"""hooks\.slack\.com/services/\w{1,20}/\w{1,20}/(?P<secret>\w{16,200})""",
        r"""/(?:api/webhooks/\d{1,30}/|bot\d{6,12}:)(?P<secret>[\w-]{16,200})""",
    )
]
# `admin / ...`, the usual notation of a user name with its password.
_ACCOUNTS = [
    re.compile(prefix + r"""`? ?/ ?`?(?P<secret>[!#-&*+\-0-9?-Z^_a-z~]{8,64}+)(?![\w/(]|\.\w)""", re.A)
    for prefix in (r"admin(?<![!-_a-~]admin)", r"root(?<![!-_a-~]root)", r"账号[:： ]{1,2}[\w.@-]{1,40}")
]
_COOKIE_HEADER = re.compile(r"""ookie["']?[:,] ?["']?([^\n"']{1,2000})""")
_COOKIE_VALUE = re.compile(r"=([^\s;]+)")
_GO_ADDRESS = re.compile(r"@tcp\(")
_GO_PASSWORD = re.compile(r"""\w:(?P<secret>[^\s"'`]{6,})\Z""")
_URL_PLACEHOLDER = re.compile(r"(?i)[$<{\[%*].*[}>\]s*]|\$\w+|pass(?:word|wd)?|pwd|secret|token")


def find_vendor_tokens(text: str) -> Iterator[Span]:
    for pattern in _VENDOR_TOKENS:
        yield from (match.span() for match in pattern.finditer(text))
    for block in _PRIVATE_KEY.finditer(text):
        yield from (match.span() for match in _KEY_MATERIAL.finditer(text, *block.span(1)))


def find_positional_secrets(text: str) -> Iterator[Span]:
    matches = list(_URL_PASSWORD.finditer(text))
    for address in _GO_ADDRESS.finditer(text):
        if match := _GO_PASSWORD.search(text, max(0, address.start() - 100), address.start()):
            matches.append(match)
    for match in matches:
        is_url_password = match[0].startswith("://") and not _URL_PLACEHOLDER.fullmatch(match["secret"])
        if is_url_password or is_secret(match["secret"], Sensitivity.PASSWORD, is_literal=True):
            yield match.span("secret")
    for pattern in _ACCOUNTS:
        for match in pattern.finditer(text):
            is_spaced = " /" in match[0] or not match[0].isascii()  # and so not a path
            if is_unlabelled_password(match["secret"]) or (is_spaced and is_chosen_password(match["secret"])):
                yield match.span("secret")
    for header in _COOKIE_HEADER.finditer(text):
        cookies = _COOKIE_VALUE.finditer(text, *header.span(1))
        yield from (cookie.span(1) for cookie in cookies if is_random(cookie[1], 12, 8.0))
    for pattern in _POSITIONAL_TOKENS:
        yield from (match.span("secret") for match in pattern.finditer(text) if is_random(match["secret"], 16, 4.0))

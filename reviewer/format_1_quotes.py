"""Stored-data support: a citation's quote as it was masked when waivers of format 1 were written.

Such a waiver holds a digest of its finding's quotes, so these patterns must never change. What this module returns may
hold secrets, and is only ever hashed.
"""

import re

from indexer.checkout import Checkout
from indexer.git.repository import GitError
from kb.secrets import MASK, Span, find_secret_spans, replace_spans
from kb.types import Citation

_TOKENS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<secret>A[KS]IA[0-9A-Z]{16})\b",
        r"(?P<secret>AIza[\w-]{35})",
        r"(?P<secret>gh[pousr]_[A-Za-z0-9]{30,})",
        r"(?P<secret>github_pat_\w{30,})",
        r"(?P<secret>glpat-[\w-]{20,})",
        r"(?P<secret>xox[abeprs]-[\w-]{10,})",
        r"(?P<secret>sk(?<![\w-]sk)(?:-|_live_|_test_)[\w-]{20,})",
        r"(?P<secret>eyJ(?<![\w-]eyJ)[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})",
        r"Bearer (?P<secret>(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{20,}=*)",
        r"://[^\s:/@'\"]{0,100}:(?P<secret>[^\s/@'\"${}<%]{3,200})@",
    )
]
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)(?=-----(?:END|BEGIN)|\Z)", re.S)
_KEY_MATERIAL = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{16,}")
_VALUE = (
    r"""\w{0,20}["']?(?:: ?\w{1,10})?[ \t]{0,20}(?::=|=>|[:=：])[ \t]{0,20}"""
    r"""(?:(?P<quote>["'`])(?P<quoted>[^\s"'`\\]{6,200})(?P=quote)|(?P<bare>[\w+/@#!~^=-]{8,200})(?![^\s，。]))"""
)
_ASSIGNMENTS = [re.compile(word + _VALUE) for word in ("passw", "secret", "token", "key", "密码", "密钥")]
_KEY_KINDS = ("api", "access", "private", "auth", "signing", "encryption", "license")
_PLACEHOLDER = re.compile(r"[$<{%\[]|https?:|/|[\^~>=]+\d+\.\d")
_WORDS = re.compile(r"[A-Za-z_.:/-]+|[\d_.]+|[a-z]+\d?(?:[_.][a-z]+\d?)+|[A-Z]+\d*(?:_[A-Z\d]+)+")
_ASCII_LOWER = bytes(range(256)).lower()


def _find_format_1_spans(text: str) -> list[Span]:
    spans = [found.span("secret") for pattern in _TOKENS for found in pattern.finditer(text)]
    for block in _PRIVATE_KEY.finditer(text):
        spans += [found.span() for found in _KEY_MATERIAL.finditer(text, *block.span(1))]
    lower = text.encode(errors="replace").translate(_ASCII_LOWER).decode()  # `str.lower` can change offsets
    for pattern in _ASSIGNMENTS:
        for found in pattern.finditer(lower):
            start, end = found.span("quoted" if found["quote"] else "bare")
            if _is_secret(text[start:end], found, lower):
                spans.append((start, end))
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _is_secret(value: str, assignment: re.Match[str], lower: str) -> bool:
    """Whether a value is a credential, and not the name of one or a reference to one."""
    before = lower[max(0, assignment.start() - 12) : assignment.start()].rstrip("_-")
    if _PLACEHOLDER.match(value) or (assignment[0].startswith("key") and not before.endswith(_KEY_KINDS)):
        return False
    if assignment["quote"] and re.match(r"(password|passwd|secret(_key)?)\W", assignment[0]):
        return "passw" not in value.lower()
    if assignment["bare"] and "= " in assignment[0]:  # as likely to be a variable, such as `sha256Digest`
        return len(re.findall(r"\d+", value)) >= 3
    return not _WORDS.fullmatch(value)


def get_format_1_quote(checkout: Checkout, citation: Citation, head: str) -> str:
    """Return the current quote if the source cannot be read. `head` is the commit of a citation that names none."""
    text = _read_source(checkout, citation, head)
    spans = find_secret_spans(text)
    format_1_spans = _find_format_1_spans(text)
    if spans == format_1_spans:
        return citation.quote
    masked = replace_spans(text, spans)
    line_offset = sum(len(line) + 1 for line in masked.split("\n")[: (citation.start_line or 1) - 1])
    quote_offset = masked.find(citation.quote, line_offset)
    if quote_offset < 0:
        return citation.quote
    start = _convert_to_source_offset(quote_offset, spans)
    end = _convert_to_source_offset(quote_offset + len(citation.quote), spans)
    quoted_spans = [
        (max(0, first - start), last - start) for first, last in format_1_spans if first < end and start < last
    ]
    return replace_spans(text[start:end], quoted_spans)


def _read_source(checkout: Checkout, citation: Citation, head: str) -> str:
    """Team documents and requests are stored masked, so their original text is not available."""
    if citation.team or citation.request:
        return ""
    commit = citation.commit or head
    if citation.kind == "commit":
        return (checkout.repository.answer("log", "-1", "--format=%B", "--end-of-options", commit) or "").strip()
    try:
        return checkout.snapshot(commit).text(citation.path) or ""
    except GitError:  # the commit was pruned, or was another process's draft
        return ""


def _convert_to_source_offset(masked_offset: int, spans: list[Span]) -> int:
    offset = masked_offset
    for start, end in spans:
        if offset <= start:
            break
        offset += end - start - len(MASK)
    return offset

"""Reading the files that are too large for the search index, and source that git takes for binary."""

import re

from indexer.git.blobs import Blobs, Unread
from kb.text import decode, is_binary

MAX_TEXT_BYTES = 10_000_000
_MAX_SCAN_BYTES = 100_000_000
_CONTROL_BYTES = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])
_MAX_CONTROL_SHARE = 0.01  # compressed data has about 0.09
_UTF16_NUL_SHARE = 0.3


def read_text(blobs: Blobs, blob: str, is_source: bool) -> str | Unread:
    """Like `Blobs.read`, up to `MAX_TEXT_BYTES`. With `is_source`, a NUL byte alone does not make a file binary,
    and carriage returns end lines where they outnumber line feeds."""
    content = _read_text(blobs, blob, is_source)
    if is_source and isinstance(content, str) and "\r" in content and content.count("\r") > content.count("\n"):
        return content.replace("\r", "\n")
    return content


def _read_text(blobs: Blobs, blob: str, is_source: bool) -> str | Unread:
    content = blobs.read(blob)
    if content is not Unread.TOO_LARGE and not (content is Unread.BINARY and is_source):
        return content
    data = blobs.read_bytes(blob, MAX_TEXT_BYTES)
    if isinstance(data, Unread):
        return data
    if not is_binary(data):
        return decode(data)
    control_count = len(data) - len(data.translate(None, _CONTROL_BYTES))
    if not is_source or control_count > len(data) * _MAX_CONTROL_SHARE:
        return Unread.BINARY
    if data.count(0) > len(data) * _UTF16_NUL_SHARE:  # UTF-16 without a byte order mark
        data = data.replace(b"\0", b"")
    return decode(data)


def find_words(blobs: Blobs, blob: str, words: set[str]) -> set[str]:
    """The `words` that a blob holds as whole words. All of them if the blob cannot be scanned."""
    data = blobs.read_bytes(blob, _MAX_SCAN_BYTES)
    if isinstance(data, Unread):
        return words
    data = data.replace(b"\0", b"")
    escaped = {word: re.escape(word.encode(errors="replace")) for word in words}
    return {word for word in words if re.search(rb"%s(?<![\w$]%s)(?![\w$])" % (escaped[word], escaped[word]), data)}

"""Bytes to text."""

import codecs
import logging

from bs4.dammit import UnicodeDammit

MAX_REPORT_BYTES = 50_000_000  # of another tool: a scanner, or coverage

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of each stray byte, without naming the file


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, whatever the encoding."""
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n")


def is_binary(data: bytes) -> bool:
    """Git's own test, except that UTF-16 is text."""
    return b"\0" in data[:8000] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

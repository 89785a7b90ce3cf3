"""Telling a committed credential from a placeholder."""

import re
from collections.abc import Iterator, Sequence

from indexer.checkout import Checkout
from indexer.git.diff import FileChange
from kb.secrets import find_secret_spans, mask
from reviewer.change_names import Commits

_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|placeholder|change.?(me|this)|replace|insecure|redacted|your|passw|secret"
    r"|(?<![a-z])(test|demo|todo|dev)|xxxx|\*\*\*|\.\.\.|12345|abcde|00000|\$\{|\{\{",
    re.I,
)
_LOCAL_SERVER = re.compile(r"@(localhost|127\.0\.0\.1|([\w.-]+\.)?example\.\w+)\b")
_SHORTEST = 10


def new_credentials(
    checkout: Checkout, commits: Commits, files: Sequence[FileChange], wanted: Sequence[FileChange]
) -> Iterator[tuple[FileChange, int]]:
    """The lines of the `wanted` files with a credential that none of the changed `files` had before."""
    found = [
        (file, number, value)
        for file in wanted
        for number, value in _find_secret_values(file.new_lines)
        if _looks_real(value) and not _LOCAL_SERVER.search(file.new_lines[number - 1])
    ]
    if not found:
        return
    known = {value for f in files for _, value in _find_secret_values(f.old_lines)}
    previous = None
    for file, number, value in found:
        if value not in known:
            is_key_material = file.new_lines[number - 1].strip() == value
            if previous != (file.path, number) and not (is_key_material and previous and previous[0] == file.path):
                yield file, number
            previous = file.path, number


def find_credentials(text: str) -> list[str]:
    """Return the secrets that are random or in a vendor's format, unmasked."""
    return [value for _, value in _find_secret_values(text.split("\n")) if _looks_real(value)]


def _find_secret_values(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each secret with its line number."""
    text = "\n".join(lines)
    line_number = 1
    offset = 0
    for start, end in find_secret_spans(text):
        line_number += text.count("\n", offset, start)
        offset = start
        yield line_number, text[start:end]


def _looks_real(value: str) -> bool:
    if len(value) < _SHORTEST or _PLACEHOLDER.search(value):
        return False
    has_a_vendors_form = mask(value) != value
    is_random = len(re.findall(r"\d(?=[A-Za-z])", value)) >= 2 and len(set(value)) >= 8
    return has_a_vendors_form or is_random

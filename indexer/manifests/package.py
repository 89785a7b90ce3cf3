"""What every reader yields, and how it finds the line that a parsed value came from."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Package:
    name: str
    line: int
    wanted: str = ""  # the range or version, as a manifest gives it
    version: str = ""  # where it is one exact release from a registry
    direct: bool = True
    alias: str = ""  # the name that code knows it by, where that differs


class Finder:
    """The JSON and TOML parsers keep no positions, but they keep the order."""

    def __init__(self, text: str) -> None:
        self._text, self._at, self._line = text, 0, 1

    def next(self, *needles: str) -> int:
        """The line reached by finding each text after the one before. One that is not there is passed over."""
        for needle in needles:
            if (found := self._text.find(needle, self._at)) >= 0:
                self._line += self._text.count("\n", self._at, found + len(needle))
                self._at = found + len(needle)
        return self._line


def toml_line(text: str, table: str, key: str) -> int:
    """The line of a key in or after the table whose name ends so. If it has its own table, of the version there."""
    header = re.search(rf"^[ \t]*\[.*(?<![\w-]){re.escape(table)}[.\]]", text, re.M)
    name = rf"""["']?{re.escape(key)}["']?"""
    pattern = re.compile(rf"^[ \t]*({name}[ \t]*[=.]|\[.*\.{name}\]((\n(?!\[).*)*?\nversion\b)?)", re.M)
    found = pattern.search(text, header.start() if header else 0)
    return text.count("\n", 0, found.end()) + 1 if found else 1


def exact(version: str) -> str:
    """The version if it is a whole semantic one, and not a range, path or address."""
    return version if re.fullmatch(r"\d+\.\d+\.\d+([-+][\w.+-]+)?", version) else ""

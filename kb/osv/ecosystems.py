"""The ecosystems, by OSV's names for them, and how each spells names and orders versions."""

import re
from enum import StrEnum
from typing import Any


class Ecosystem(StrEnum):
    PYPI = "PyPI"
    NPM = "npm"
    GO = "Go"
    CARGO = "crates.io"
    MAVEN = "Maven"

    def normal_name(self, name: str) -> str:
        """The same for all spellings of one package."""
        return re.sub(r"[-_.]+", "-", name).lower() if self in (Ecosystem.PYPI, Ecosystem.CARGO) else name

    def ordered(self, version: str) -> Any:
        """A value that compares as the version does. Raises ValueError if it is not a version."""
        if self is Ecosystem.PYPI:
            from packaging.version import Version

            return Version(version)
        if self is Ecosystem.MAVEN:
            from univers.maven import Version as MavenVersion

            plain = re.sub(r"(?i)[.-]release$", "", version)  # to Maven, the same as no qualifier
            return MavenVersion(plain)  # type: ignore[no-untyped-call]
        return semantic(version)


def semantic(version: str) -> Any:
    from semver import Version

    return Version.parse(version.removeprefix("v"), optional_minor_and_patch=True)

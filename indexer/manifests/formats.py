"""Which files list dependencies, and the function that reads each."""

import posixpath
import re
from dataclasses import dataclass

from indexer.files import is_vendored
from kb.osv.ecosystems import Ecosystem


@dataclass(frozen=True)
class Format:
    ecosystem: Ecosystem
    reader: str  # `module:function` in this package, imported when a file needs it
    is_lock: bool = False


_BY_NAME = {
    "pyproject.toml": Format(Ecosystem.PYPI, "python:pyproject"),
    "poetry.lock": Format(Ecosystem.PYPI, "python:toml_lock", is_lock=True),
    "uv.lock": Format(Ecosystem.PYPI, "python:toml_lock", is_lock=True),
    "Pipfile": Format(Ecosystem.PYPI, "python:pipfile"),
    "Pipfile.lock": Format(Ecosystem.PYPI, "python:pipfile_lock", is_lock=True),
    "package.json": Format(Ecosystem.NPM, "npm:package_json"),
    "package-lock.json": Format(Ecosystem.NPM, "npm:package_lock", is_lock=True),
    "npm-shrinkwrap.json": Format(Ecosystem.NPM, "npm:package_lock", is_lock=True),
    "yarn.lock": Format(Ecosystem.NPM, "npm:yarn_lock", is_lock=True),
    "pnpm-lock.yaml": Format(Ecosystem.NPM, "npm:pnpm_lock", is_lock=True),
    "go.mod": Format(Ecosystem.GO, "go:go_mod"),
    "Cargo.toml": Format(Ecosystem.CARGO, "cargo:cargo_toml"),
    "Cargo.lock": Format(Ecosystem.CARGO, "cargo:cargo_lock", is_lock=True),
    "pom.xml": Format(Ecosystem.MAVEN, "maven:pom"),
}
_REQUIREMENTS = re.compile(r"(^|/)(([\w.]+[-_.])?requirements([-_.][\w.-]+)?|requirements/[\w.-]+)\.(txt|in)$")
_FIXTURE = re.compile(r"(^|/)(testdata|_*fixtures?_*|syntax-tests)/")


def format_of(path: str) -> Format | None:
    found = _BY_NAME.get(posixpath.basename(path))
    if not found and _REQUIREMENTS.search(path):
        found = Format(Ecosystem.PYPI, "python:requirements")
    return None if not found or is_vendored(path) or _FIXTURE.search(path) else found


def project_folder(path: str) -> str:
    """The folder whose code a manifest serves, with its closing slash. Empty for the root."""
    return re.sub(r"((?<![^/])requirements/)?[^/]*$", "", path, count=1)

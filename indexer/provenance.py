"""Who wrote a file: the repository's authors, a generator, or another project."""

import posixpath
import re
from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property

from indexer.files import has_generated_content, is_bundle, is_generated, is_vendored

_PACKAGE_DIRECTORY = re.compile(r"(^|/)(node_modules|\.yarn)/")
# Written by `go mod vendor`, govendor, `cargo vendor` and Composer.
_INSTALL_MARKER = re.compile(r"(^|/)vendor/(modules\.txt|vendor\.json|autoload\.php)$|/\.cargo-checksum\.json$")
_LICENSE_FILE = re.compile(r"/(licen[cs]e|copying)(-\w+)?(\.(md|txt|rst))?$", re.I)
_PARENT_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.\./[^"'\n]*)["']""")
_SCRIPT_SUFFIX = re.compile(r"(/index)?\.[cm]?[jt]sx?$")


class Provenance(Enum):
    HANDWRITTEN = auto()
    GENERATED = auto()  # compiled or imported with the rest, so it can hold a use
    COPIED = auto()  # another project's code under its own license, which may be patched to use this project
    BUNDLED = auto()  # build output, whose sources are reviewed in its place
    INSTALLED = auto()  # written by a package manager

    @property
    def can_use_project(self) -> bool:
        """Whether a reference in such a file can be broken by a change to this repository's source."""
        return self not in (Provenance.BUNDLED, Provenance.INSTALLED)


class ProvenanceClassifier:
    """A directory named `vendor` may be a project's own package, so its name alone decides nothing."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        vendored = [path for path in paths if is_vendored(path)]
        self._installed_roots = {posixpath.dirname(path) for path in vendored if _INSTALL_MARKER.search(path)}
        self._copied_roots = {posixpath.dirname(path) for path in vendored if _LICENSE_FILE.search(path)}

    def classify(self, path: str, text: str = "") -> Provenance:
        """Without `text`, a file that only its header marks as generated is `HANDWRITTEN`."""
        if is_vendored(path):
            if _PACKAGE_DIRECTORY.search(path) or _is_under(path, self._installed_roots):
                return Provenance.INSTALLED
            if _is_under(path, self._copied_roots):
                return Provenance.COPIED
        if is_bundle(path):
            is_handwritten = not has_generated_content(path, text) and self._imports_source(path, text)
            return Provenance.HANDWRITTEN if is_handwritten else Provenance.BUNDLED
        return Provenance.GENERATED if is_generated(path, text, count_vendored=False) else Provenance.HANDWRITTEN

    def _imports_source(self, path: str, text: str) -> bool:
        """Build output imports packages and other build output, never the repository's source."""
        directory = posixpath.dirname(path)
        targets = (posixpath.normpath(f"{directory}/{specifier}") for specifier in _PARENT_IMPORT.findall(text))
        return any(_SCRIPT_SUFFIX.sub("", target) in self._source_modules for target in targets)

    @cached_property
    def _source_modules(self) -> set[str]:
        scripts = [path for path in self._paths if _SCRIPT_SUFFIX.search(path) and not is_bundle(path)]
        return {_SCRIPT_SUFFIX.sub("", path) for path in scripts}


def _is_under(path: str, roots: set[str]) -> bool:
    while path := posixpath.dirname(path):
        if path in roots:
            return True
    return False

"""What kind of file a path is."""

import re
from functools import lru_cache

_TEST = re.compile(
    r"(^|/)(tests?|testing|__tests__|__mocks__|specs?|testdata|e2e|[\w-]+[_-]tests?)/"
    r"|(^|/)(test[_-][^/]*|tests?|conftest)\.\w+$|[_.-](tests?|spec|unittest)\.\w+$|(Tests?|IT)\.java$"
)
_DOCUMENT = re.compile(
    r"\.(md|markdown|mdx|rst|adoc|asciidoc|txt)$|(^|/)(readme|changelog|changes|news|history)$", re.I
)
_NOT_PROSE = re.compile(r"(^|/)(cmakelists|requirements[^/]*|constraints|robots|requirements/[^/]*)\.txt$", re.I)
_CHANGELOG = re.compile(
    r"(^|/)(change-?log|changes|news|history|release[-_ ]?notes|releases|whatsnew|announce)\b", re.I
)
_DESIGN = re.compile(
    r"(^|[/_.-])(design|designs|adrs?|rfcs?|decisions|architecture|specs?|proposals|guidelines)[/_.-]|设计|规范", re.I
)
_MIGRATION = re.compile(
    r"(^|/)(migrations?|migrate|alembic|flyway|liquibase)/|(^|/)V\d[\d._]*__\w+\.sql$|\.(up|down)\.sql$", re.I
)
_VENDORED = re.compile(r"(^|/)(node_modules|vendor|third_party|\.yarn)/")
_BUNDLE = re.compile(r"(^|/)dist/.*\.([cm]?js|d\.[cm]?ts|css|html|json|txt)$|\.min\.(js|css)$")
_GENERATED_PATH = re.compile(
    r"(^|/)(__pycache__|__snapshots__)/"
    r"|(^|/)(package-lock\.json|pnpm-lock\.yaml|go\.sum)$"
    r"|\.(lock|map|svg|snap|po|pot|pb\.go|pb\.cc|pb\.h)$|_pb2(_grpc)?\.pyi?$"
)
# A marker must speak of the file itself: a docstring may well describe generated invoices.
_GENERATED_HEADER = re.compile(
    r"^\W*(@generated\b"
    r"|.{0,80}generated\b(?s:.{0,160})\bdo not (edit|modify)"
    r"|this (file|code|module) (is|was|has been) (auto-?(matically )?)?generated"
    r"|auto-?(matically )?generated( (file|code))?(\W*$| by ))",
    re.I | re.M,
)
_MINIFIED_LINE = 1000


@lru_cache(maxsize=200_000)
def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


@lru_cache(maxsize=200_000)
def is_document(path: str) -> bool:
    return _DOCUMENT.search(path) is not None and not _NOT_PROSE.search(path)


def is_design_record(path: str) -> bool:
    return is_document(path) and _DESIGN.search(path) is not None and not is_test(path) and not has_generated_path(path)


def is_migration(path: str) -> bool:
    return _MIGRATION.search(path) is not None


def is_vendored(path: str) -> bool:
    """A guess from the path. Checks use `ProvenanceClassifier`, which requires evidence."""
    return _VENDORED.search(path) is not None


def is_changelog(path: str) -> bool:
    """A record of the past, which rightly keeps old names."""
    return is_document(path) and _CHANGELOG.search(path) is not None


def is_bundle(path: str) -> bool:
    """The output of a web build."""
    return _BUNDLE.search(path) is not None


@lru_cache(maxsize=200_000)
def has_generated_path(path: str, count_vendored: bool = True) -> bool:
    """Lock files, bundles, translation catalogues and, with `count_vendored`, all that `is_vendored` accepts."""
    return (count_vendored and is_vendored(path)) or is_bundle(path) or _GENERATED_PATH.search(path) is not None


def is_generated(path: str, text: str, count_vendored: bool = True) -> bool:
    return has_generated_path(path, count_vendored) or has_generated_content(path, text)


def has_generated_content(path: str, text: str) -> bool:
    if _GENERATED_HEADER.search(text, 0, 600):
        return True
    return not is_document(path) and len(text) > _MINIFIED_LINE * (text.count("\n") + 1)

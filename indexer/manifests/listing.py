"""Reading a manifest or lock file from git."""

import pkgutil
import re
from dataclasses import dataclass, replace

from indexer.git.blobs import Blobs, Unread
from indexer.manifests.formats import Format
from indexer.manifests.package import Package
from kb.secrets import mask

MAX_MANIFEST_BYTES = 30_000_000
_NAME = re.compile(r"@?[\w.~/:${}-]{1,300}")
_RANGE = re.compile(r"[\w\s.,*^~<>=!|+()\[\]${}-]{0,100}")  # never an address, which may hold a credential
_CONFLICT = re.compile(r"^<{7} ", re.M)


@dataclass(frozen=True)
class Listing:
    packages: dict[str, list[Package]]  # by normal name
    problem: Unread | str | None = None


def read_listing(blobs: Blobs, blob: str, kind: Format) -> Listing:
    text = blobs.read_uncached(blob, MAX_MANIFEST_BYTES)
    return Listing({}, text) if isinstance(text, Unread) else parse_listing(text, kind)


def parse_listing(text: str, kind: Format) -> Listing:
    if _CONFLICT.search(text):
        return Listing({}, "it has merge conflict markers")
    if "\r" in text and "\n" not in text:
        return Listing({}, "its lines end in CR alone")
    packages: dict[str, list[Package]] = {}
    try:
        for package in pkgutil.resolve_name(f"indexer.manifests.{kind.reader}")(text):
            if _NAME.fullmatch(package.name):
                wanted, version = (v if _RANGE.fullmatch(v) else "" for v in (package.wanted, package.version))
                safe = replace(package, wanted=wanted, version=version, direct=package.direct and not kind.is_lock)
                if safe.direct:  # people write these, and may paste anything
                    safe = replace(safe, name=mask(safe.name), wanted=mask(wanted))
                packages.setdefault(kind.ecosystem.normal_name(safe.name), []).append(safe)
    except (ValueError, SyntaxError) as error:
        return Listing({}, mask(str(error)).split("\n")[0][:120])
    except LookupError, TypeError, AttributeError, RecursionError:
        return Listing({}, "a value is missing or of the wrong type")
    return Listing(packages)


def masked_line(blobs: Blobs, blob: str, line: int) -> str:
    """For citing a lock file that is too large to be read as other files are."""
    text = blobs.read_uncached(blob, MAX_MANIFEST_BYTES)
    return mask(text.split("\n", line)[line - 1]) if isinstance(text, str) else ""

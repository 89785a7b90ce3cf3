"""package.json, and the lock files of npm, Yarn and pnpm."""

import json
import re
from collections.abc import Iterator
from typing import Any

from indexer.manifests.package import Finder, Package, exact

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_ALIASED = re.compile(r"npm:(@?[^@]+)@(.*)")
_YARN_ENTRY = re.compile(r'"?(@?[^@\s"]+)@([^",]*+).*')
_YARN_VERSION = re.compile(r'  "?version"?:? "?([^"\s]+)')
# `/name/1.0.0_peer` until lock file 5, `/name@1.0.0(peer)` in 6, and `name@1.0.0` from 9
_PNPM_KEY = re.compile(r"""  ['"]?/?((?:@[^/@\s]+/)?[^/@\s'"]+)[@/](\d[^_('":\s]*)""")


def package_json(text: str) -> Iterator[Package]:
    data = json.loads(text)
    for section in _SECTIONS:
        finder = Finder(text)
        finder.next(f'"{section}"')
        for key, written in (data.get(section) or {}).items():
            name, wanted = _unaliased(key, written)
            yield Package(name, finder.next(f'"{key}"'), wanted, exact(wanted.lstrip("=v")), alias=key)


def package_lock(text: str) -> Iterator[Package]:
    data, finder = json.loads(text), Finder(text)
    if "packages" not in data:
        yield from _nested(data.get("dependencies", {}), finder)
    for place, entry in data.get("packages", {}).items():
        if "node_modules/" in place and "version" in entry:
            name = entry.get("name") or place.rpartition("node_modules/")[2]
            yield Package(name, finder.next(f'"{place}"', '"version"'), version=exact(entry["version"]))


def yarn_lock(text: str) -> Iterator[Package]:
    name = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.rstrip().endswith(":") and (entry := _YARN_ENTRY.fullmatch(line.rstrip()[:-1])):
            name, wanted = _unaliased(entry[1], entry[2])
            name = "" if wanted.startswith(("workspace:", "link:", "portal:", "file:")) else name
        elif name and (version := _YARN_VERSION.match(line)):
            yield Package(name, number, version=exact(version[1]))
            name = ""
        elif line[:1] not in ("", " ", "#") and not line.rstrip().endswith(":"):
            raise ValueError(f"line {number} is not an entry")


def pnpm_lock(text: str) -> Iterator[Package]:
    """Read by lines, since loading megabytes of YAML takes seconds and only one level of keys matters."""
    if not re.search(r"^lockfileVersion:", text, re.M):
        raise ValueError("it has no lockfileVersion")
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line[:1].isalpha():
            section = line.rstrip()
        elif section == "packages:" and (key := _PNPM_KEY.match(line)):
            yield Package(key[1], number, version=exact(key[2]))


def _nested(entries: dict[str, Any], finder: Finder) -> Iterator[Package]:
    for key, entry in entries.items():
        name, version = _unaliased(key, entry.get("version", ""))
        yield Package(name, finder.next(f'"{key}": {{', '"version"'), version=exact(version))
        yield from _nested(entry.get("dependencies", {}), finder)


def _unaliased(name: str, wanted: str) -> tuple[str, str]:
    aliased = _ALIASED.fullmatch(wanted)
    return (aliased[1], aliased[2]) if aliased else (name, wanted)

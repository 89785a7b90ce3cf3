"""Cargo.toml and Cargo.lock."""

import tomllib
from collections.abc import Iterator

from indexer.manifests.package import Finder, Package, exact, toml_line


def cargo_toml(text: str) -> Iterator[Package]:
    data = tomllib.loads(text)
    for owner in (data, data.get("workspace", {}), *data.get("target", {}).values()):
        for table in ("dependencies", "dev-dependencies", "build-dependencies"):
            for key, entry in owner.get(table, {}).items():
                facts = {"version": entry} if isinstance(entry, str) else entry
                wanted = "" if "path" in facts else facts.get("version", "")
                version = exact(wanted[1:].strip()) if wanted.startswith("=") else ""  # a bare version is a range
                yield Package(facts.get("package", key), toml_line(text, table, key), wanted, version, alias=key)


def cargo_lock(text: str) -> Iterator[Package]:
    finder = Finder(text)
    for entry in tomllib.loads(text).get("package", []):
        line = finder.next(f'\nname = "{entry["name"]}"', "\nversion")
        if source := entry.get("source"):  # the workspace's own crates have none
            yield Package(entry["name"], line, version="" if source.startswith("git+") else entry["version"])

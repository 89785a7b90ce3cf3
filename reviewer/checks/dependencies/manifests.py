"""The manifests and lock files on one side of a change, each read once."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.git.snapshot import Snapshot
from indexer.manifests.formats import format_of, project_folder
from indexer.manifests.imports import importing
from indexer.manifests.listing import Listing, masked_line, read_listing
from indexer.manifests.package import Package
from kb.osv.ecosystems import Ecosystem
from kb.phrase import Phrase
from kb.secrets import get_masked_lines
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change

_QUOTE = 300
_UNREAD_MANIFESTS = ("setup.py", "setup.cfg", "environment.yml", "build.gradle", "build.gradle.kts")


@dataclass(frozen=True)
class Listed:
    ecosystem: Ecosystem
    path: str
    package: Package

    @property
    def name(self) -> str:
        return self.ecosystem.normal_name(self.package.name)


class Manifests:
    def __init__(self, change: Change, snapshot: Snapshot) -> None:
        self._change, self.snapshot = change, snapshot
        self.formats = {path: kind for path in snapshot.files if (kind := format_of(path))}
        self._listings: dict[str, Listing] = {}

    def listing(self, path: str | None) -> Listing:
        if path is None or path not in self.formats:
            return Listing({})
        if path not in self._listings:
            blob = self.snapshot.files[path]
            self._listings[path] = read_listing(self._change.checkout.blobs, blob, self.formats[path])
        return self._listings[path]

    def listed(self, path: str | None) -> list[Listed]:
        groups = self.listing(path).packages.values()
        return [Listed(self.formats[path].ecosystem, path, p) for group in groups for p in group] if path else []

    def serving(self, ecosystem: Ecosystem, path: str, *, locks: bool) -> list[str]:
        """The manifests or lock files of the projects that hold a path, the nearest first."""
        found = [
            other
            for other, kind in self.formats.items()
            if kind.ecosystem is ecosystem and kind.is_lock == locks and path.startswith(project_folder(other))
        ]
        return sorted(found, key=lambda other: -len(project_folder(other)))

    def locked(self, entry: Listed) -> list[Listed]:
        for lock in self.serving(entry.ecosystem, entry.path, locks=True)[:1]:
            packages = self.listing(lock).packages.get(entry.name, [])
            return [Listed(entry.ecosystem, lock, package) for package in packages if package.version]
        return []

    def provides(self, entry: Listed, path: str) -> bool:
        """Whether a manifest declares the package for the code at this path."""
        manifests = self.serving(entry.ecosystem, path, locks=False)
        inherits = entry.ecosystem not in (Ecosystem.GO, Ecosystem.CARGO)
        if any(entry.name in self.listing(other).packages for other in manifests[: None if inherits else 1]):
            return True
        return entry.ecosystem in (Ecosystem.PYPI, Ecosystem.MAVEN) and any(
            posixpath.basename(other) in _UNREAD_MANIFESTS and path.startswith(project_folder(other))
            for other in self.snapshot.mentioning(entry.package.name)
        )

    def importers(self, entry: Listed) -> Iterator[tuple[str, int]]:
        """Apart from the code of projects further down that give a version of their own."""
        folder, others = project_folder(entry.path), self.listing(entry.path).packages
        for path, line in importing(self.snapshot, entry.ecosystem, entry.package, folder, others):
            below = [m for m in self.serving(entry.ecosystem, path, locks=False) if project_folder(m) > folder]
            if not any(p.wanted for manifest in below for p in self.listing(manifest).packages.get(entry.name, [])):
                yield path, line

    def cite(self, entry: Listed, role: Phrase) -> Citation:
        path, line, snapshot = entry.path, entry.package.line, self.snapshot
        if snapshot.text(path) is None:
            quote = masked_line(self._change.checkout.blobs, snapshot.files[path], line)
        else:
            quote = get_masked_lines(snapshot.text(path) or "")[line - 1]
        commit = None if snapshot is self._change.head else snapshot.commit
        return Citation(
            kind="code", path=path, start_line=line, end_line=line, commit=commit, quote=quote[:_QUOTE], role=role
        )

    def cite_uses(self, places: list[tuple[str, int]]) -> list[Citation]:
        return [self._change.cite_new(path, line, roles.USED) for path, line in places[:3]]

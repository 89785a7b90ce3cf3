"""The declared dependencies that a change adds, removes or moves."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.manifests.go import without_major
from indexer.manifests.majors import is_major_move, is_open, newest_major
from kb.osv.ecosystems import Ecosystem
from reviewer.checks.dependencies.manifests import Listed, Manifests

Pair = tuple[str | None, str | None]  # a file's old and new path


@dataclass(frozen=True)
class Move:
    declared: Listed  # in the head, unless it is removed
    old: Listed | None  # the entries that decide the version: a manifest's, or a lock file's
    new: Listed | None
    held: bool = False  # its range changed, but the lock file keeps the version

    @property
    def is_major(self) -> bool:
        if not self.old or not self.new or self.held:
            return False
        old, new = (newest_major(version_of(entry)) for entry in (self.old, self.new))
        return is_major_move(self.declared.ecosystem, self.declared.name, old, new)


def version_of(entry: Listed) -> str:
    return entry.package.version or entry.package.wanted


def moves(before: Manifests, after: Manifests, pairs: list[Pair]) -> Iterator[Move]:
    for old_path, new_path in _manifests(before, after, pairs):
        old, new = _declared(before, old_path), _declared(after, new_path)
        for name in sorted(old.keys() - new.keys()):
            if name not in after.listing(new_path).packages:  # or it has only become indirect
                yield Move(old[name][0], old[name][0], None)
        for name, entries in new.items():
            if earlier := old.get(name) or _at_another_path(entries[0], old, new):
                yield from _changed(before, after, earlier, entries)
            else:
                yield Move(entries[0], None, entries[0])


def _manifests(before: Manifests, after: Manifests, pairs: list[Pair]) -> list[Pair]:
    """Those that changed, and those beside a lock file that did."""
    found = {new or old: (old, new) for old, new in pairs}
    for _, lock in pairs:
        if lock and after.formats[lock].is_lock:
            for path in after.serving(after.formats[lock].ecosystem, lock, locks=False):
                if path in before.formats and not (before.listing(path).problem or after.listing(path).problem):
                    found.setdefault(path, (path, path))
    return [
        (old, new)
        for old, new in found.values()
        if not (after.formats.get(new or "") or before.formats[old or ""]).is_lock
    ]


def _declared(side: Manifests, path: str | None) -> dict[str, list[Listed]]:
    declared = defaultdict(list)
    for entry in side.listed(path):
        if entry.package.direct:
            declared[entry.name].append(entry)
    return dict(declared)


def _at_another_path(entry: Listed, old: dict[str, list[Listed]], new: dict[str, list[Listed]]) -> list[Listed]:
    gone = [name for name in old if name not in new] if entry.ecosystem is Ecosystem.GO else []
    return next((old[name] for name in gone if without_major(name) == without_major(entry.name)), [])


def _changed(before: Manifests, after: Manifests, earlier: list[Listed], entries: list[Listed]) -> Iterator[Move]:
    was, now = _newest(earlier), _newest(entries)
    old, new = _deciding(before, was), _deciding(after, now)
    if not (old.package.version and new.package.version) and version_of(was) == version_of(now):
        return  # a lock file came or went, and there is nothing to compare it with
    if version_of(old) != version_of(new):
        yield Move(now, old, new)
    elif version_of(was) != version_of(now):
        yield Move(now, was, now, held=True)


def _deciding(side: Manifests, entry: Listed) -> Listed:
    """Within a range that spans major versions, the lock file has the last word."""
    if not is_open(entry.package.wanted) or (entry.ecosystem is not Ecosystem.PYPI and not entry.package.wanted):
        return entry
    ceiling = newest_major(entry.package.wanted)
    allowed = [
        e for e in side.locked(entry) if not ceiling or (newest_major(version_of(e)) or ())[: len(ceiling)] <= ceiling
    ]
    return _newest(allowed or [entry])


def _newest(entries: list[Listed]) -> Listed:
    return max(entries, key=lambda entry: newest_major(version_of(entry)) or ())

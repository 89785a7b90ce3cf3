"""The local copy of OSV's advisories: one SQLite file for each ecosystem."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from kb.errors import Unavailable
from kb.osv.ecosystems import Ecosystem
from kb.osv.ranges import match
from kb.phrase import Phrase

SCHEMA = """
CREATE TABLE affected (name TEXT, id TEXT, aliases TEXT, summary TEXT, entry TEXT);
CREATE INDEX by_name ON affected (name);
CREATE TABLE copy (dated TEXT, advisories INTEGER);
"""


@dataclass(frozen=True)
class Vulnerability:
    id: str
    names: frozenset[str]  # its id and its aliases
    summary: str
    fixed: str


@dataclass(frozen=True)
class Status:
    ecosystem: Ecosystem
    dated: date | None  # of its newest advisory, so that a fresh download from a stale mirror is stale
    advisories: int
    problem: Phrase | None  # it is missing, damaged or stale


class Copies:
    def __init__(self, folder: Path, stale_days: int) -> None:
        self.folder, self._stale_days = folder, stale_days

    def path(self, ecosystem: Ecosystem) -> Path:
        return self.folder / f"{ecosystem}.db"

    def statuses(self) -> list[Status]:
        return [self.status(ecosystem) for ecosystem in Ecosystem]

    def status(self, ecosystem: Ecosystem) -> Status:
        try:
            ((written, advisories),) = self._rows(ecosystem, "SELECT dated, advisories FROM copy")
        except Unavailable as error:
            return Status(ecosystem, None, 0, error.reason)
        dated = date.fromisoformat(written)
        stale = Phrase(f"the OSV copy of {dated} is stale", f"{dated} 的 OSV 副本已过期") + _remedy(ecosystem)
        is_stale = (datetime.now(UTC).date() - dated).days > self._stale_days
        return Status(ecosystem, dated, advisories, stale if is_stale else None)

    def lookup(self, ecosystem: Ecosystem, name: str, version: str) -> tuple[list[Vulnerability], list[str]]:
        """The version's vulnerabilities, each once whatever its aliases, and the ids that could not be evaluated."""
        found: list[Vulnerability] = []
        undecided = []
        query = "SELECT id, aliases, summary, entry FROM affected WHERE name = ? ORDER BY id"
        for advisory, aliases, summary, entry in self._rows(ecosystem, query, ecosystem.normal_name(name)):
            try:
                if matched := match(ecosystem, version, json.loads(entry)):
                    names = frozenset([advisory, *json.loads(aliases)])
                    found = _merged(found, Vulnerability(advisory, names, summary, matched.fixed))
            except ValueError, TypeError, AttributeError:
                undecided.append(advisory)
        return found, [advisory for advisory in undecided if not any(advisory in known.names for known in found)]

    def _rows(self, ecosystem: Ecosystem, sql: str, *parameters: str) -> list[Any]:
        path = self.path(ecosystem).absolute()
        if not path.exists():
            raise Unavailable(Phrase("there is no local OSV copy", "没有本地 OSV 副本") + _remedy(ecosystem))
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
                return db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise Unavailable(
                Phrase("the OSV copy cannot be read", "无法读取 OSV 副本") + _remedy(ecosystem)
            ) from error


def _merged(found: list[Vulnerability], new: Vulnerability) -> list[Vulnerability]:
    same = [known for known in found if known.names & new.names]
    for known in same:
        new = replace(
            known, names=known.names | new.names, summary=known.summary or new.summary, fixed=known.fixed or new.fixed
        )
    return [*(known for known in found if known not in same), new]


def _remedy(ecosystem: Ecosystem) -> Phrase:
    return Phrase(f" (run `knockon osv update {ecosystem}`)", f"（请运行 `knockon osv update {ecosystem}`）")

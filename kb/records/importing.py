"""Taking in an export, all or nothing. What is already here is never changed."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from kb.errors import BadInput
from kb.records.archive import Archive, Row
from kb.records.documents import EVERY_REPOSITORY
from kb.records.store import Records


@dataclass
class Imported:
    added: Counter[str] = field(default_factory=Counter)  # by kind
    differences: list[str] = field(default_factory=list)  # a sentence for each record that is here in another form


def import_records(records: Records, path: Path, from_another: bool = False) -> Imported:
    with closing(Archive(path)) as archive:
        if archive.addresses.isdisjoint(records.list_addresses()) and not from_another:
            raise BadInput(
                f"{path} holds the records of {archive.repository[:200]!r}, and this is {records.repository!r}; "
                "pass --from-another to import them all the same."
            )
        with records.db.writing() as db:
            merge = _Merge(db, archive, records.repository)
            merge.documents("documents", "document_versions", records.repository)
            merge.documents("documents_for_all", "document_versions_for_all", EVERY_REPOSITORY)
            merge.conversations()
            merge.waivers()
            merge.feedback()
            merge.runs()
    return merge.outcome


@dataclass
class _Merge:
    db: sqlite3.Connection
    archive: Archive
    repository: str
    outcome: Imported = field(default_factory=Imported)

    def documents(self, kind: str, versions_kind: str, repository: str) -> None:
        """Of two different documents by one name, both are kept, each with its earlier versions."""
        new_names = {}
        for row in self.archive.rows(kind):
            name, digest = row["name"], row["digest"]
            row["repository"] = repository
            if self._count("document_versions", row, "repository", "name", "digest"):
                continue  # replaced here since the export
            if self._digest_of(repository, name) not in (None, digest):
                suffix = PurePosixPath(name).suffix
                new_names[name] = f"{name.removesuffix(suffix)} (imported {digest[:8]}){suffix}"
                row |= {"name": new_names[name], "origin": ""}
                self.outcome.differences.append(f"{name} differs here, so the file's is {row['name']}.")
            if not self._count("documents", row, "repository", "name"):
                self._insert_document("documents", row, kind)
        for row in self.archive.rows(versions_kind):
            row |= {"repository": repository, "name": new_names.get(row["name"], row["name"])}
            key = ("repository", "name", "digest")
            if not self._count("documents", row, *key) and not self._count("document_versions", row, *key):
                self._insert_document("document_versions", row, versions_kind)

    def _insert_document(self, table: str, row: Row, kind: str) -> None:
        content = self.archive.content(row["digest"])
        self.db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", (row["digest"], *content))
        self._insert(table, row, kind)

    def conversations(self) -> None:
        """One that is here already gains the turns that it lacks, and stays as shared or as private as it is."""
        taken = set()
        for row in self.archive.rows("conversations"):
            row["repository"] = self.repository
            if not self._count("conversations", row, "id"):
                self._insert("conversations", row | {"shared": int(row["shared"])})
            if self._count("conversations", row, "id", "repository", "owner"):
                taken.add(row["id"])
            else:
                self.outcome.differences.append(
                    f"The conversation {row['id']} is another user's or repository's here, and was left out."
                )
        for row in self.archive.rows("turns"):
            if row["conversation"] in taken and not self._count("turns", row, "id"):
                self._insert("turns", row)

    def waivers(self) -> None:
        for row in self.archive.rows("waivers"):
            self._insert_by_key("waivers", "waiver", row, "fingerprint", "evidence", "repository")

    def feedback(self) -> None:
        for row in self.archive.rows("feedback"):
            if not row["conversation"]:  # format 1 does not name it
                turn = self.db.execute("SELECT conversation FROM turns WHERE id = ?", (row["answer"],)).fetchone()
                row["conversation"] = turn[0] if turn else ""
            self._insert_by_key("feedback", "feedback", row, "id")

    def _insert_by_key(self, table: str, noun: str, row: Row, *key: str) -> None:
        row["repository"] = self.repository
        if not self._count(table, row, *key):
            self._insert(table, row)
        elif not self._count(table, row, *row):
            self.outcome.differences.append(f"The {noun} {row[key[0]]} differs here, and was kept as it is.")

    def runs(self) -> None:
        """A run has no id, and two in one second can be alike, so they are counted."""
        sql = "SELECT who, started, revision, command FROM runs WHERE repository = ?"
        here = Counter(self.db.execute(sql, (self.repository,)))
        for row in self.archive.rows("runs"):
            run = row["who"], row["started"], row["revision"], row["command"]
            here[run] -= 1
            if here[run] < 0:
                self._insert("runs", row | {"repository": self.repository})

    def _digest_of(self, repository: str, name: str) -> str | None:
        """Of the document by that name that the repository sees: its own, or else the one for all."""
        sql = "SELECT digest FROM documents WHERE name = ?1 AND repository IN (?2, ?3) ORDER BY repository = ?2 DESC"
        return next((digest for (digest,) in self.db.execute(sql, (name, repository, EVERY_REPOSITORY))), None)

    def _count(self, table: str, row: Row, *columns: str) -> int:
        alike = " AND ".join(f"{column} = :{column}" for column in columns)
        return int(self.db.execute(f"SELECT count(*) FROM {table} WHERE {alike}", row).fetchone()[0])

    def _insert(self, table: str, row: Mapping[str, str | int], kind: str | None = None) -> None:
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(f':{c}' for c in row)})", row)
        self.outcome.added[kind or table] += 1

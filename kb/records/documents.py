"""The team's documents, with their original bytes and their earlier versions."""

import hashlib
import sqlite3

from kb.errors import BadInput
from kb.records.shelf import Shelf, now
from kb.types import Public

EVERY_REPOSITORY = "*"
_VERSION_ID_LENGTH = 12
_VERSION_TABLES = ("documents", "document_versions")  # the current versions, and the earlier ones
# A repository sees its own documents and those for all. Of two by one name, its own sorts last and wins.
_SEEN = f"""FROM documents JOIN contents USING (digest) WHERE repository IN (?1, '{EVERY_REPOSITORY}')
    AND (?2 IS NULL OR name = ?2) ORDER BY name, repository = ?1"""


class Document(Public):
    """A document that the team added."""

    name: str
    digest: str  # SHA-256 of the original bytes
    size: int
    added: str
    modified: str  # the day that its file was last saved, where that is known
    for_all: bool  # repositories

    @property
    def version_id(self) -> str:
        return self.digest[:_VERSION_ID_LENGTH]


class DocumentVersion(Public):
    id: str  # the start of its digest
    size: int
    added: str
    is_current: bool


class Documents(Shelf):
    def all(self) -> list[Document]:
        columns = f"name, digest, length(original), added, modified, repository = '{EVERY_REPOSITORY}'"
        rows = {row[0]: row for row in self.db.rows(f"SELECT {columns} {_SEEN}", self.repository, None)}
        return [Document(**dict(zip(Document.model_fields, row, strict=True))) for row in rows.values()]

    def origins(self) -> dict[str, tuple[str, str]]:
        """By name, where each of its own documents came from, and its digest."""
        rows = self.db.rows("SELECT name, origin, digest FROM documents WHERE repository = ?", self.repository)
        return {name: (origin, digest) for name, origin, digest in rows}

    def text(self, name: str) -> str | None:
        text: str | None = self.db.value(f"SELECT text {_SEEN} DESC", self.repository, name)
        return text

    def content(self, document: Document) -> tuple[bytes, str]:
        """Its original bytes, and its text."""
        original, text = self.db.rows("SELECT original, text FROM contents WHERE digest = ?", document.digest)[0]
        return original, text

    def add(self, name: str, origin: str, modified: str, original: bytes, text: str) -> Document:
        """Store a document. One that has this name becomes an earlier version of it."""
        digest = hashlib.sha256(original).hexdigest()
        added = now()
        modified = modified or added[:10]
        with self.db.writing() as db:
            db.execute("REPLACE INTO contents VALUES (?, ?, ?)", (digest, original, text))
            _set_current_version(db, (self.repository, name, origin, digest, added, modified))
        for_all = self.repository == EVERY_REPOSITORY
        return Document(name=name, digest=digest, size=len(original), added=added, modified=modified, for_all=for_all)

    def list_versions(self, name: str) -> list[DocumentVersion]:
        """The current version, then the earlier ones, the last replaced first."""
        self._check_exists(name)
        return [
            DocumentVersion(id=digest[:_VERSION_ID_LENGTH], size=size, added=added, is_current=table == "documents")
            for table in _VERSION_TABLES
            for digest, size, added in self.db.rows(
                f"""SELECT digest, length(original), added FROM {table} JOIN contents USING (digest)
                WHERE repository = ? AND name = ? ORDER BY {table}.rowid DESC""",
                self.repository,
                name,
            )
        ]

    def restore_version(self, name: str, version_id: str) -> None:
        """Make a version the current one, and keep the one that it replaces."""
        with self.db.writing() as db:
            if version_id not in [version.id for version in self.list_versions(name)]:
                raise BadInput(f"{name} has no version {version_id[:64]!r}; `knockon kb versions` lists them.")
            sql = "SELECT * FROM document_versions WHERE repository = ? AND name = ? AND instr(digest, ?) = 1"
            for row in self.db.rows(sql, self.repository, name, version_id):
                _set_current_version(db, row)

    def remove(self, name: str, version_id: str | None = None) -> None:
        """Delete a document with all its versions. With `version_id`, only while that is the current version."""
        with self.db.writing() as db:
            if version_id and self.list_versions(name)[0].id != version_id:
                raise BadInput(f"{name} has a newer version, so it was not removed.")
            self._check_exists(name)
            for table in _VERSION_TABLES:
                db.execute(f"DELETE FROM {table} WHERE repository = ? AND name = ?", (self.repository, name))
            db.execute("""DELETE FROM contents WHERE digest IN (
                SELECT digest FROM contents EXCEPT SELECT digest FROM documents
                EXCEPT SELECT digest FROM document_versions)""")
        self.db.truncate_log()

    def list_stored_digests(self) -> set[str]:
        """The digests of every version of every repository's documents."""
        return {digest for (digest,) in self.db.rows("SELECT digest FROM contents")}

    def _check_exists(self, name: str) -> None:
        sql = "SELECT 1 FROM documents WHERE repository = ? AND name = ?"
        if self.db.value(sql, self.repository, name):
            return
        if self.repository == EVERY_REPOSITORY:
            raise BadInput(f"There is no document named {name!r} for all repositories.")
        if self.db.value(sql, EVERY_REPOSITORY, name):
            raise BadInput(f"{name} is for all repositories; pass --for-all, or for_all=true over HTTP.")
        raise BadInput(f"There is no document named {name!r}; `knockon kb list` shows the names.")


def _set_current_version(db: sqlite3.Connection, row: tuple[str, ...]) -> None:
    repository, name, _, digest, _, _ = row
    condition = "WHERE repository = ? AND name = ?"
    db.execute(f"REPLACE INTO document_versions SELECT * FROM documents {condition}", (repository, name))
    db.execute(f"DELETE FROM document_versions {condition} AND digest = ?", (repository, name, digest))
    db.execute("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)

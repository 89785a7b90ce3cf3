"""The searchable index: live chunks, their BM25 postings, and the queue of vectors still to be made.

It holds only what is live, so an updated index scores exactly as a fresh one does. Vectors are keyed by the text
that they embed, so a chunk that comes back with a branch finds its vector waiting.
"""

import hashlib
import json
import sqlite3
import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, cast, get_args

from kb.database import Database
from kb.embedded_text import embedded_text
from kb.phrase import is_chinese
from kb.pruning import promising
from kb.terms import terms
from kb.types import Chunk, Kind, Origin, Passage, Source

_VERSION = 2
_FILE_NAME = f"index-{_VERSION}.db"
_SOURCE = [field.name for field in fields(Source)]
_CHUNK = [field.name for field in fields(Chunk)]
_PASSAGE = (
    f"SELECT c.id, vector, checksum, {', '.join(_SOURCE + _CHUNK)} FROM chunks c JOIN sources s ON s.id = c.source"
)
_SCHEMA = f"""
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE sources (id INTEGER PRIMARY KEY, {", ".join(_SOURCE)}, UNIQUE (origin, path));
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL, vector TEXT NOT NULL, checksum, chinese,
    {", ".join(_CHUNK)});
CREATE INDEX sources_by_date ON sources (origin, date);
CREATE INDEX chunks_by_source ON chunks (source, position);
CREATE INDEX chunks_by_vector ON chunks (vector);
CREATE INDEX chinese_chunks ON chunks (source) WHERE chinese;
CREATE TABLE vectors (collection TEXT, vector TEXT, PRIMARY KEY (collection, vector)) WITHOUT ROWID;
""" + ";".join(
    # A table for each kind, so that 35,000 commit messages do not decide how rare a word is in code.
    f"CREATE VIRTUAL TABLE {kind}_terms USING fts5(title, path, body, content='', tokenize=ascii);"
    f"CREATE VIRTUAL TABLE {kind}_vocabulary USING fts5vocab({kind}_terms, row)"
    for kind in get_args(Kind)
)
_BM25_WEIGHTS = "3.0, 1.5, 1.0"  # title, path, body
_EMBEDDED_COMMITS = 1000  # older history is found by its words alone
_LONG_QUEUE = 1000
_HAS_DELETED_TERMS = "has deleted terms of team documents"


@dataclass(frozen=True)
class Scope:
    """The part of the index to search."""

    kinds: Collection[Kind] = get_args(Kind)
    path: str = ""  # a file, a folder or a glob


def has_index(directory: Path) -> bool:
    return (directory / _FILE_NAME).exists()


def delete_outdated_index_files(directory: Path) -> None:
    """An index of an older version is never read again, and may hold secrets and documents that were since removed."""
    for version in range(1, _VERSION):
        for path in directory.glob(f"index-{version}.*"):
            path.unlink(missing_ok=True)


class Index:
    def __init__(self, directory: Path) -> None:
        delete_outdated_index_files(directory)
        self.db = Database(directory / _FILE_NAME, _SCHEMA, _VERSION, durable=False)
        self._counts: dict[str, tuple[object, Any]] = {}
        self._spread_at = lru_cache(maxsize=10_000)(self._count_spread)
        self._queues: dict[str, tuple[object, int, int]] = {}  # when last counted, the vectors stored and queued
        self._embedded_up_to: dict[tuple[str, str | None], int] = {}  # by collection and epoch, a chunk's id

    def state(self, name: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM state WHERE name = ?", name)
        return value

    def set_state(self, name: str, value: str | None) -> None:
        with self.db.writing() as db:
            db.execute("REPLACE INTO state VALUES (?, ?)", (name, value))

    def revision(self) -> str:
        """Changes whenever the chunks do, and never comes back, even in a database that was built again."""
        return self.state("revision") or "0"

    def versions(self, origin: Origin) -> dict[str, str]:
        return dict(self.db.rows("SELECT path, version FROM sources WHERE origin = ?", origin))

    def update(self, origin: Origin, remove: Iterable[str], add: Iterable[tuple[Source, Sequence[Chunk]]]) -> None:
        """Take sources out by path and put others in, replacing any at their paths."""
        with self.db.writing() as db:
            for path in remove:
                self._remove(db, origin, path)
            for source, chunks in add:
                self._remove(db, origin, source.path)
                number = db.execute(f"INSERT INTO sources VALUES (NULL{', ?' * len(_SOURCE)})", astuple(source))
                for chunk in chunks:
                    key = hashlib.blake2b(embedded_text(source, chunk).encode(), digest_size=12).hexdigest()
                    row = db.execute(
                        f"INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?{', ?' * len(_CHUNK)})",
                        (
                            number.lastrowid,
                            key,
                            _compute_checksum(source, chunk),
                            is_chinese(chunk.text),
                            *vars(chunk).values(),
                        ),
                    )
                    _insert_terms(db, row.lastrowid, source, chunk)
            db.execute("REPLACE INTO state VALUES ('revision', ?)", (uuid.uuid4().hex,))

    def _remove(self, db: sqlite3.Connection, origin: Origin, path: str) -> None:
        number = self.db.value("SELECT id FROM sources WHERE origin = ? AND path = ?", origin, path)
        if number is None:
            return
        for passage in self._passages("c.source = ?", number):
            table = f"{passage.source.kind}_terms"
            db.execute(
                f"INSERT INTO {table} ({table}, rowid, title, path, body) VALUES ('delete', ?, ?, ?, ?)",
                (passage.id, *_columns(passage.source, passage.chunk)),
            )
        db.execute("DELETE FROM chunks WHERE source = ?", (number,))
        db.execute("DELETE FROM sources WHERE id = ?", (number,))
        if origin == "team":
            self.set_state(_HAS_DELETED_TERMS, "yes")

    def erase_documents(self, names: Collection[str]) -> None:
        """Remove team documents so that the file no longer holds their text, nor that of their earlier versions."""
        with self.db.writing() as db:
            self.update("team", names, [])
            if not self.state(_HAS_DELETED_TERMS):
                return
            # FTS5 keeps deleted terms, even after 'optimize', and its 'secure-delete' needs SQLite 3.42.
            db.execute("INSERT INTO doc_terms (doc_terms) VALUES ('delete-all')")
            for passage in self._passages("kind = 'doc'", order="c.id"):
                _insert_terms(db, passage.id, passage.source, passage.chunk)
            self.set_state(_HAS_DELETED_TERMS, None)
            for (collection,) in self.db.rows("SELECT DISTINCT collection FROM vectors"):
                self.set_erasure_pending(collection, True)
        self.db.truncate_log()

    def is_erasure_pending(self, collection: str) -> bool:
        """Whether `collection` may still hold vectors of an erased document."""
        return bool(self.state(f"{collection} erasure pending"))

    def set_erasure_pending(self, collection: str, is_pending: bool) -> None:
        self.set_state(f"{collection} erasure pending", "yes" if is_pending else None)

    def counts(self) -> dict[Kind, int]:
        """How many sources of each kind have anything to search."""
        sql = "SELECT kind, count(*) FROM sources WHERE id IN (SELECT source FROM chunks) GROUP BY 1"
        return self._once("kinds", lambda: dict(self.db.rows(sql)))

    def matching(self, kind: Kind, wanted: Sequence[str], path: str, limit: int) -> list[tuple[Passage, float]]:
        """The best BM25 matches for any of the terms, with their scores."""
        table, query = f"{kind}_terms", " OR ".join(f'"{term}"' for term in wanted)

        def best(condition: str, argument: str = "") -> dict[int, float]:
            select = f"SELECT rowid, -bm25({table}, {_BM25_WEIGHTS}) AS score FROM {table} WHERE {table} MATCH ?2"
            return dict(self.db.rows(f"{select} AND {condition} ORDER BY score DESC LIMIT ?3", argument, query, limit))

        if path:
            within = f"(SELECT {_IN_PATH} FROM chunks c JOIN sources s ON s.id = c.source WHERE c.id = {table}.rowid)"
            scores = best(within, path.rstrip("/"))
        else:
            # The + keeps the list from FTS5, which would run the whole query again for each row in it.
            few = self._promising(kind, wanted)
            scores = best(f"+rowid IN (SELECT rowid FROM {table} WHERE {table} MATCH ?1)", few) if few else {}
            if len(scores) < limit:
                scores = best("1")
        found = self._passages("c.id IN (SELECT value FROM json_each(?))", json.dumps(list(scores)))
        return [(passage, scores[passage.id]) for passage in found]

    def _promising(self, kind: Kind, wanted: Sequence[str]) -> str:
        size, revision = self._size_of(kind), self.revision()
        return promising({term: self._spread_at(revision, kind, term) for term in wanted}, size)

    def spread(self, term: str) -> int:
        """How many chunks hold a term."""
        revision = self.revision()
        return sum(self._spread_at(revision, kind, term) for kind in get_args(Kind))

    def _count_spread(self, _revision: str, kind: Kind, term: str) -> int:
        return self.db.value(f"SELECT doc FROM {kind}_vocabulary WHERE term = ?", term) or 0

    def size(self) -> int:
        return sum(map(self._size_of, get_args(Kind)))

    def _size_of(self, kind: Kind) -> int:
        return self._once(kind, lambda: int(self.db.value(f"SELECT count(*) FROM {kind}_terms_docsize")))

    def with_vectors(self, keys: Sequence[str], scope: Scope) -> list[Passage]:
        """The live passages, within the scope, that these vectors stand for."""
        condition = f"vector IN (SELECT value FROM json_each(?2)) AND (?1 = '' OR {_IN_PATH})"
        found = self._passages(condition, scope.path.rstrip("/"), json.dumps(keys))
        return [passage for passage in found if passage.source.kind in scope.kinds]

    def around(self, passage: Passage) -> list[Passage]:
        """A passage with its parent and its neighbours, in the source's order."""
        chunk = passage.chunk
        return self._passages(
            "c.source = (SELECT source FROM chunks WHERE id = ?) AND (position BETWEEN ? AND ? OR position = ?)",
            passage.id,
            chunk.position - 1,
            chunk.position + 1,
            chunk.parent,
        )

    def passages(self, origin: Origin) -> list[Passage]:
        return self._passages("origin = ?", origin)

    def team_passages(self, wanted: Collection[str]) -> list[Passage]:
        """Every passage of the team's documents that holds any of the terms."""
        if not wanted or not self.versions("team"):
            return []
        query = " OR ".join(f'"{term}"' for term in wanted)
        return self._passages(
            "origin = 'team' AND c.id IN (SELECT rowid FROM doc_terms WHERE doc_terms MATCH ?)", query
        )

    def has_chinese_prose(self) -> bool:
        """Whether the team writes documents in Chinese. One translated README does not say so."""
        return self._once("chinese", self._count_chinese_prose) > 0

    def _count_chinese_prose(self) -> int:
        joined = "FROM chunks c JOIN sources s ON s.id = c.source WHERE kind = 'doc'"
        team, everywhere = self.db.rows(f"SELECT total(origin = 'team'), count(*) {joined} AND chinese")[0]
        return int(team or (everywhere and everywhere * 5 > self.db.value(f"SELECT count(*) {joined}")))

    def last_changed(self, path: str) -> str:
        """The day of the latest commit to a file."""
        sql = """SELECT date FROM sources WHERE origin = 'history'
            AND instr(char(10) || files || char(10), char(10) || ? || char(10)) ORDER BY date DESC LIMIT 1"""
        return self.db.value(sql, path) or ""

    def _once[Count](self, name: str, count: Callable[[], Count]) -> Count:
        """A count that is worked out again only after the chunks change."""
        revision, known = self.revision(), self._counts.get(name)
        if known is None or known[0] != revision:
            known = self._counts[name] = revision, count()
        return cast(Count, known[1])

    def _passages(self, condition: str, *parameters: object, order: str = "path, position") -> list[Passage]:
        passages = []
        for chunk_id, vector, checksum, *values in self.db.rows(
            f"{_PASSAGE} WHERE {condition} ORDER BY {order}", *parameters
        ):
            source = Source(*values[: len(_SOURCE)])
            chunk = Chunk(*values[len(_SOURCE) :])
            if checksum != _compute_checksum(source, chunk):  # SQLite does not detect a changed byte in a value
                raise self.db.damaged(f"the checksum of chunk {chunk_id} differs")
            passages.append(Passage(chunk_id, source, chunk, vector))
        return passages

    def queued(self, collection: str, multilingual: bool) -> list[str]:
        """The vectors that a collection lacks: documents first, then code, then recent history."""
        mark, newest = (collection, self._epoch(collection)), self.db.value("SELECT max(id) FROM chunks")
        rows = self.db.rows(
            f"""WITH recent AS (
                SELECT id FROM sources WHERE origin = 'history' ORDER BY date DESC, path LIMIT {_EMBEDDED_COMMITS})
            SELECT vector FROM chunks c CROSS JOIN sources s ON s.id = c.source
            WHERE (c.id > ?3 OR c.source IN recent) AND (kind != 'commit' OR s.id IN recent)
            AND (NOT ?2 OR kind != 'code' OR chinese OR (defines != '' AND NOT is_test))
            AND NOT EXISTS (SELECT 1 FROM vectors v WHERE collection = ?1 AND v.vector = c.vector)
            ORDER BY origin != 'team', kind != 'doc', kind != 'code', is_test, c.id""",
            collection,
            multilingual,
            self._embedded_up_to.get(mark, 0),
        )
        if not rows and mark[1]:  # ids only grow, so after an edit only the new chunks need be read
            self._embedded_up_to[mark] = newest or 0
        return list(dict.fromkeys(key for (key,) in rows))

    def waiting(self, collection: str, multilingual: bool) -> int:
        """The length of the queue. While a long one is worked off, it is counted down and not read again."""
        stamp, stored = (self.revision(), self._epoch(collection)), self.stored(collection)
        counted_at, stored_then, length = self._queues.get(collection, (None, 0, 0))
        left = length - (stored - stored_then)
        if counted_at != stamp or (stored != stored_then and left < _LONG_QUEUE):
            left = len(self.queued(collection, multilingual))
            self._queues[collection] = stamp, stored, left
        return left

    def _epoch(self, collection: str) -> str | None:
        """Changes whenever the collection loses a vector."""
        return self.state(f"{collection} epoch")

    def embedded_share(self, collection: str) -> dict[str, tuple[int, int]]:
        """For each of the team's documents, how many of its chunks have a vector, and how many it has."""
        rows = self.db.rows(
            """SELECT path, count(v.vector), count(*) FROM sources s JOIN chunks c ON s.id = c.source
            LEFT JOIN vectors v ON collection = ? AND v.vector = c.vector WHERE origin = 'team' GROUP BY path""",
            collection,
        )
        return {path: (done, total) for path, done, total in rows}

    def stored(self, collection: str) -> int:
        return int(self.state(collection) or 0)

    def unused(self, collection: str) -> list[str]:
        """The stored vectors that no live chunk has."""
        sql = "SELECT vector FROM vectors WHERE collection = ? AND vector NOT IN (SELECT vector FROM chunks)"
        return [key for (key,) in self.db.rows(sql, collection)]

    def record_vectors(self, collection: str, added: Iterable[str] = (), removed: Iterable[str] | None = ()) -> None:
        """Note what the store now holds. `None` removes all."""
        with self.db.writing() as db:
            stored = self.stored(collection)
            if removed is None:
                db.execute("DELETE FROM vectors WHERE collection = ?", (collection,))
                stored = 0
            rows = ((collection, key) for key in removed or ())
            lost = db.executemany("DELETE FROM vectors WHERE collection = ? AND vector = ?", rows).rowcount
            rows = ((collection, key) for key in added)
            gained = db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows).rowcount
            db.execute("REPLACE INTO state VALUES (?, ?)", (collection, stored - lost + gained))
            if lost or not stored:
                db.execute("REPLACE INTO state VALUES (?, ?)", (f"{collection} epoch", uuid.uuid4().hex))


# A commit is within a path when it touched something there.
_IN_PATH = """(path = ?1 OR path GLOB ?1 OR instr(path, ?1 || '/') = 1
    OR instr(char(10) || files || char(10), char(10) || ?1 || char(10))
    OR instr(char(10) || files, char(10) || ?1 || '/'))"""


def _compute_checksum(source: Source, chunk: Chunk) -> int:
    """Over what a citation shows."""
    return zlib.crc32(f"{source.path}:{chunk.start_line}:{chunk.text}".encode())


def _insert_terms(db: sqlite3.Connection, chunk_id: int | None, source: Source, chunk: Chunk) -> None:
    sql = f"INSERT INTO {source.kind}_terms (rowid, title, path, body) VALUES (?, ?, ?, ?)"
    db.execute(sql, (chunk_id, *_columns(source, chunk)))


def _columns(source: Source, chunk: Chunk) -> tuple[str, ...]:
    if source.kind == "commit":
        texts = (source.author, " ".join(source.files.split("\n")[:10]), chunk.text)
    else:
        texts = (f"{chunk.section} {chunk.defines}", source.path.rpartition(".")[0] or source.path, chunk.text)
    return tuple(" ".join(terms(text)) for text in texts)

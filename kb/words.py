"""Which blobs hold which words. A review uses it to parse only the files that matter.

Each word is stored as a 32-bit digest, so the index holds no secret. That is quicker than detecting secrets in every
blob. A collision only adds a file that does not hold the word.
"""

import hashlib
import zlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from kb.database import Database, Replaced
from kb.types import Progress

_VERSION = 2
_SCHEMA = """
CREATE TABLE state (epoch TEXT, checksum INTEGER, largest INTEGER);
INSERT INTO state VALUES (hex(randomblob(8)), NULL, 0);
CREATE TABLE blobs (id INTEGER PRIMARY KEY, blob TEXT UNIQUE NOT NULL);
CREATE VIRTUAL TABLE words USING fts5(text, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'");
INSERT INTO words (words, rank) VALUES ('hashsize', 32000000)
"""
_WORD_BYTES = bytes(byte if byte < 128 and (chr(byte).isalnum() or chr(byte) == "_") else 32 for byte in range(256))
_CONTENT = (
    "SELECT CAST(id || block AS BLOB) FROM words_data",
    "SELECT CAST(group_concat(segid || hex(term) || pgno) AS BLOB) FROM words_idx",
    "SELECT CAST(group_concat(id || blob) AS BLOB) FROM blobs",
    "SELECT CAST(group_concat(id || blob) AS BLOB) FROM blobs NOT INDEXED",
)
_BATCH = 2000
_DIGEST_BYTES = 4
SPARE_BLOBS = 5000  # beyond twice the largest commit, before old versions of files are dropped


def ascii_words(text: str) -> str:
    """The text's runs of ASCII letters, digits and underscores, with spaces for all else."""
    return text.encode(errors="replace").translate(_WORD_BYTES).decode()


@lru_cache(maxsize=200_000)
def _digest_word(lowercase_word: str) -> str:
    return hashlib.blake2s(lowercase_word.encode(), digest_size=_DIGEST_BYTES).hexdigest()


def _extract_index_terms(text: str) -> str:
    return " ".join(map(_digest_word, set(ascii_words(text).lower().split())))


@dataclass(frozen=True)
class Numbering:
    """Each blob's number. It holds until the index starts afresh, with a new epoch."""

    epoch: str
    numbers: dict[str, int]


class WordIndex:
    """Addressed by content. Within an epoch it is only added to, so a reader never misses a blob that it has added.

    SQLite does not notice a changed byte, and a lost word would hide a break. So the whole index has a checksum.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._verified: object = None

    @cached_property
    def _db(self) -> Database:
        """Opened on first use, so that reading a snapshot's files stores nothing."""
        for version in range(1, _VERSION):  # earlier versions hold words in clear
            for path in self._directory.glob(f"words-{version}.db*"):
                path.unlink(missing_ok=True)
        return Database(self._directory / f"words-{_VERSION}.db", _SCHEMA, _VERSION, durable=False)

    def add(self, blobs: Collection[str], read: Callable[[str], str | None], progress: Progress) -> Numbering:
        """Index the blobs that are new. One that cannot be read gets no number. Raises `Replaced`."""
        known = self._numbering()
        if self._is_overgrown(len(known.numbers), len(blobs)):
            self._start_afresh()
            known = self._numbering()
        new = [blob for blob in blobs if blob not in known.numbers]
        for start in range(0, len(new), _BATCH):
            with self._db.writing() as db:
                for done, blob in enumerate(new[start : start + _BATCH], start + 1):
                    text = read(blob)
                    if text is not None:
                        row = db.execute("INSERT OR IGNORE INTO blobs (blob) VALUES (?)", (blob,))
                        if row.rowcount:
                            db.execute(
                                "INSERT INTO words (rowid, text) VALUES (?, ?)",
                                (row.lastrowid, _extract_index_terms(text)),
                            )
                    progress("Reading files", done, len(new))
                db.execute("SAVEPOINT flushed")  # which makes FTS5 write what it holds in memory
                db.execute("UPDATE state SET checksum = ?, largest = max(largest, ?)", (self._checksum(), len(blobs)))
        return self._numbering(known.epoch) if new else known

    def holding(self, words: Iterable[str], epoch: str) -> list[int]:
        """The numbers of the blobs that hold all these words, in any letter case. Raises `Replaced`."""
        query = " AND ".join(f'"{_digest_word(word.lower())}"' for word in words)
        with self._db.reading():
            self._verified_epoch(epoch)
            return [number for (number,) in self._db.rows("SELECT rowid FROM words WHERE words MATCH ?", query)]

    def _is_overgrown(self, held: int, wanted: int) -> bool:
        largest = max(wanted, self._db.value("SELECT largest FROM state") or 0)
        return bool(held > 2 * largest + SPARE_BLOBS)

    def _start_afresh(self) -> None:
        """Taking one blob out needs its text, which git may have pruned. Reading the live ones again takes seconds."""
        with self._db.writing() as db:
            db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            db.execute("DELETE FROM blobs")
            db.execute("UPDATE state SET epoch = hex(randomblob(8)), checksum = NULL, largest = 0")

    def _numbering(self, expected: str | None = None) -> Numbering:
        with self._db.reading():
            return Numbering(self._verified_epoch(expected), dict(self._db.rows("SELECT blob, id FROM blobs")))

    def _verified_epoch(self, expected: str | None) -> str:
        """The checksum is worked out on first use, and whenever the file has been written to since."""
        epoch, checksum = next(iter(self._db.rows("SELECT epoch, checksum FROM state")), (None, -1))
        stamp = epoch, self._db.path.exists() and self._db.path.stat().st_ctime_ns
        if stamp != self._verified:
            self._db.rows("PRAGMA shrink_memory")  # so that it is the file that is read
            if checksum != self._checksum() and (checksum is not None or self._db.value("SELECT 1 FROM blobs")):
                raise self._db.damaged("its checksum is wrong")
            self._verified = stamp
        if expected not in (None, epoch):
            raise Replaced("The word index was started afresh.")
        return str(epoch)

    def _checksum(self) -> int:
        checksum = 0
        for query in _CONTENT:
            for (part,) in self._db.rows(query):
                checksum = zlib.crc32(part or b"", checksum)
        return checksum

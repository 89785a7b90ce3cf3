"""SQLite as every store here uses it: write-ahead logged, with a connection for each thread.

A durable database holds records, and is never deleted or mended. Any other is replaced by an empty one when damaged.
"""

import atexit
import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from filelock import FileLock

from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.private_files import create_private_file, create_private_lock

Migration = Callable[[sqlite3.Connection], None]

TRIES = 3  # another thread's replacement may take one, and new damage the next
_WAIT_SECONDS = 120
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CORRUPT_TEXTS = ("no such table", "Could not decode", "file format", "vtable constructor failed")
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
_databases: WeakSet[Database] = WeakSet()


class Replaced(sqlite3.DatabaseError):
    """The database was emptied under this work, which must start again."""


class Unusable(Unavailable, sqlite3.DatabaseError):
    """Only a person can help: the disk is full or read-only, or records are damaged."""


def was_replaced(error: Exception) -> bool:
    return isinstance(error, Replaced) or isinstance(error.__cause__, Replaced)


def mending[Result](work: Callable[[], Result]) -> Result:
    """Do work that fills a database as it needs to, and again if that database is replaced meanwhile."""
    for _ in range(TRIES - 1):
        try:
            return work()
        except Exception as error:
            if not was_replaced(error):
                raise
    return work()


class Database:
    def __init__(
        self, path: Path, schema: str, version: int, *, durable: bool, migrations: Sequence[Migration] = ()
    ) -> None:
        """`schema` creates the format `version`. Each of `migrations` upgrades a file by one more version."""
        self.path = path
        self._migrations = dict(enumerate(migrations, version))  # by the version that each upgrades from
        self._migrated_copy: tuple[int, tempfile.TemporaryDirectory[str]] | None = None  # with the file's mtime
        self.built_in_steps = False  # if so, each thread is told of a replacement, since its earlier steps are lost
        self._creation = f"BEGIN; {schema}; PRAGMA user_version={version}; COMMIT"
        self._durable = durable
        self._local = threading.local()
        _databases.add(self)
        self.version: int = self.value("PRAGMA user_version")

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        def fetched() -> list[Any]:
            with self._connected() as connection:
                return connection.execute(sql, parameters).fetchall()

        return fetched() if self.built_in_steps or self._in_transaction() else mending(fetched)

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. Inside another `writing` block of this thread, it joins that block's transaction."""
        with self._connected() as connection:
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One unchanging view for several queries, whatever others write meanwhile."""
        with self._connected() as connection, connection:
            connection.execute("BEGIN")
            yield

    def truncate_log(self) -> None:
        """Empty the write-ahead log, which holds the earlier content of deleted rows."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> None:
        """Read every page, to find damage that no query has met yet."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise self.damaged("its pages do not fit together")

    def damaged(self, cause: object) -> sqlite3.DatabaseError:
        """Give up the file that this thread has open, unless it holds records. Gives the error to raise."""
        if self._durable:
            return Unusable(
                Phrase(
                    f"{self.path} is damaged ({cause}) and was left as it is; restore a copy, or move it away.",
                    f"{self.path} 已损坏（{cause}），未做改动；请恢复备份，或把它移走。",
                )
            )
        with self._lock():
            if self._file() == self._local.file:  # or another has replaced it already
                self.path.unlink(missing_ok=True)
        self._local.connection = None
        return Replaced(f"{self.path} was damaged ({cause}), and is being built again.")

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection()
        except Replaced, Unusable:
            raise
        except sqlite3.DatabaseError as error:
            if _code(error) in _CORRUPT or any(text in str(error) for text in _CORRUPT_TEXTS):
                raise self.damaged(error) from error
            if _code(error) in _NO_ROOM:
                raise self._unwritable(error) from error
            raise

    def _unwritable(self, cause: object) -> Unusable:
        return Unusable(
            Phrase(
                f"{self.path} cannot be written ({cause}); free some space, or set KNOCKON_HOME to a writable folder.",
                f"无法写入 {self.path}（{cause}）；请释放空间，或把 KNOCKON_HOME 设为可写的目录。",
            )
        )

    def _in_transaction(self) -> bool:
        held = getattr(self._local, "connection", None)
        return bool(held and held.in_transaction)

    def _connection(self) -> sqlite3.Connection:
        local = self._local
        held: sqlite3.Connection | None = getattr(local, "connection", None)
        if held and (held.in_transaction or local.file == self._file()):
            return held
        local.connection = None
        if held and self.built_in_steps:
            raise Replaced(f"{self.path} was deleted, and is being built again.")
        try:
            opened = self._open()
        except (OSError, sqlite3.OperationalError) as error:
            if not isinstance(error, OSError) and _code(error) not in _NO_ROOM:
                raise
            if not self._durable or (self._beside("-wal").exists() and self._beside("-wal").stat().st_size):
                raise self._unwritable(error) from error
            opened, local.file = self._open_to_read(), "none, so that the next use tries to open it for writing"
        local.connection = opened
        return opened

    def _open(self) -> sqlite3.Connection:
        while True:
            self._local.file = file = self._file()
            if file:
                connection = self._connect()
                if _read_version(connection) and file == self._file():
                    self._migrate(connection)
                    return connection
                connection.close()
            self._create()

    def _create(self) -> None:
        """Switching to WAL does not wait for other openers, so the first openers take turns."""
        with self._lock():
            if not self._durable and self.path.exists() and not self.path.stat().st_size:
                self.path.unlink()  # whoever had it open before it was emptied would keep us waiting
            if not self.path.exists():  # a deleted file's log, which others may hold open, must not serve the new one
                for suffix in ("-wal", "-shm"):
                    self._beside(suffix).unlink(missing_ok=True)
            create_private_file(self.path)  # SQLite gives the log the same mode
            connection = self._connect()
            self._local.file = self._file()
            if not _read_version(connection):
                if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("unknown file format")
                connection.executescript(f"PRAGMA journal_mode=WAL; {self._creation}")
            connection.close()

    def _migrate(self, connection: sqlite3.Connection) -> None:
        """Apply the pending migrations in one transaction, so that a failure leaves the file at its old version."""
        if _read_version(connection) not in self._migrations:
            return
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            while (version := _read_version(connection)) in self._migrations:  # another process may have been first
                self._migrations[version](connection)
                connection.execute(f"PRAGMA user_version={version + 1}")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
        connection.execute(f"PRAGMA synchronous={'FULL' if self._durable else 'NORMAL'}")
        connection.execute("PRAGMA secure_delete=ON")
        return connection

    def _open_to_read(self) -> sqlite3.Connection:
        """Reading usually needs a file beside the database. With nothing in the log, `immutable` does without."""
        address = f"{self.path.absolute().as_uri()}?immutable=1"
        connection = sqlite3.connect(address if self._file() else ":memory:", uri=True, isolation_level=None)
        version = _read_version(connection)
        if not version:
            connection = sqlite3.connect(":memory:", isolation_level=None)
            connection.executescript(self._creation)
            self._migrate(connection)
        elif version in self._migrations:
            connection = self._open_migrated_copy(connection)
        connection.execute("PRAGMA query_only=ON")
        return connection

    def _open_migrated_copy(self, original: sqlite3.Connection) -> sqlite3.Connection:
        """For an old format that cannot be migrated where it is. The copy is reused until the file changes."""
        modified_ns = self.path.stat().st_mtime_ns
        with closing(original):
            if not self._migrated_copy or self._migrated_copy[0] != modified_ns:
                directory = tempfile.TemporaryDirectory(prefix="knockon-", ignore_cleanup_errors=True)
                with closing(sqlite3.connect(Path(directory.name, self.path.name), isolation_level=None)) as copy:
                    original.backup(copy)
                    self._migrate(copy)
                self._migrated_copy = modified_ns, directory
        return sqlite3.connect(Path(self._migrated_copy[1].name, self.path.name), isolation_level=None)

    def _file(self) -> int | None:
        """Which file has the path now. No new file can take the number of one that is still open."""
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self.path}{suffix}")

    def _lock(self) -> FileLock:
        return create_private_lock(self.path.with_suffix(".lock"))


@atexit.register
def _close_all() -> None:
    """Closing moves the log into the database, so that a copy of that one file is whole."""
    for database in list(_databases):
        if connection := vars(database._local).pop("connection", None):
            connection.close()


def _read_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF

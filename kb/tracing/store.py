"""Traces have a database of their own, bounded in age and size. Deleting it loses nothing else."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection

from kb.database import Database
from kb.tracing.trace import Trace

_SCHEMA = """
CREATE TABLE traces (id TEXT PRIMARY KEY, conversation TEXT, started REAL NOT NULL, trace TEXT, inputs TEXT);
CREATE INDEX traces_by_age ON traces (started);
CREATE INDEX traces_by_conversation ON traces (conversation)
"""
_BYTES_USED = """SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DAY = 24 * 3600


class TraceStore:
    def __init__(self, home: Path, days: float, megabytes: float) -> None:
        self._path, self._days, self._bytes = home / "traces.db", days, megabytes * 1_000_000

    @cached_property
    def _db(self) -> Database:
        return Database(self._path, _SCHEMA, 1, durable=False)

    def add(self, trace: Trace) -> None:
        if not self._days:
            self.forget(())
            return
        row = trace.id, trace.conversation, trace.started.timestamp(), trace.model_dump_json(), json.dumps(trace.inputs)
        with self._writing() as db:
            db.execute("INSERT INTO traces VALUES (?, ?, ?, ?, ?)", row)
            while db.execute(_BYTES_USED).fetchone()[0] > self._bytes:
                if not db.execute("DELETE FROM traces WHERE started = (SELECT min(started) FROM traces)").rowcount:
                    break

    def read(self, trace_id: str) -> Trace | None:
        return next(iter(self._select("AND id = ?", trace_id.strip().lower().encode(errors="replace").decode())), None)

    def latest(self, count: int) -> list[Trace]:
        return self._select("ORDER BY started DESC LIMIT ?", count)

    def forget(self, ids: Iterable[str]) -> None:
        """Each id is a trace's, or a conversation's for all of its traces."""
        if self._path.exists():
            with self._writing() as db:
                db.executemany("DELETE FROM traces WHERE id = ?1 OR conversation = ?1", [(name,) for name in ids])

    def _select(self, clause: str, value: object) -> list[Trace]:
        sql = f"SELECT trace, inputs FROM traces WHERE started >= ? {clause}"
        rows = self._db.rows(sql, self._oldest_kept(), value) if self._path.exists() else []
        return [Trace(**json.loads(trace), inputs=json.loads(inputs)) for trace, inputs in rows]

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._db.writing() as db:
            db.execute("DELETE FROM traces WHERE started < ?", (self._oldest_kept(),))
            yield db

    def _oldest_kept(self) -> float:
        return time.time() - self._days * _DAY

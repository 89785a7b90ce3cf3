"""What calls to a language model leave behind, shared by every command: spending, replies and open breakers."""

import time
from datetime import date
from pathlib import Path

from kb.database import Database

_SCHEMA = """
CREATE TABLE spending (day TEXT, conversation TEXT, model TEXT, tokens INTEGER, cost REAL);
CREATE INDEX spending_by_day ON spending (day);
CREATE INDEX spending_by_conversation ON spending (conversation);
CREATE TABLE replies (request TEXT PRIMARY KEY, reply TEXT, expires REAL);
CREATE TABLE breakers (endpoint TEXT PRIMARY KEY, until REAL)
"""
_REPLY_SECONDS = 7 * 24 * 3600


class Ledger:
    def __init__(self, home: Path) -> None:
        self._db = Database(home / "ledger.db", _SCHEMA, 1, durable=False)

    def spend(self, conversation: str, model: str, tokens: int, cost: float) -> None:
        self._write("INSERT INTO spending VALUES (?, ?, ?, ?, ?)", str(date.today()), conversation, model, tokens, cost)

    def tokens_today(self) -> int:
        return int(self._db.value("SELECT total(tokens) FROM spending WHERE day = ?", str(date.today())))

    def tokens_in(self, conversation: str) -> int:
        return int(self._db.value("SELECT total(tokens) FROM spending WHERE conversation = ?", conversation))

    def reply_to(self, request: str) -> str | None:
        reply: str | None = self._db.value(
            "SELECT reply FROM replies WHERE request = ? AND expires > ?", request, time.time()
        )
        return reply

    def keep_reply(self, request: str, reply: str) -> None:
        self._write("DELETE FROM replies WHERE expires < ?", time.time())
        self._write("REPLACE INTO replies VALUES (?, ?, ?)", request, reply, time.time() + _REPLY_SECONDS)

    def is_resting(self, endpoint: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM breakers WHERE endpoint = ? AND until > ?", endpoint, time.time()))

    def rest(self, endpoint: str, seconds: float) -> None:
        self._write("REPLACE INTO breakers VALUES (?, ?)", endpoint, time.time() + seconds)

    def _write(self, sql: str, *parameters: object) -> None:
        self._db.rows(sql, *parameters)  # one statement is its own transaction, and is tried again after damage

"""Browser sessions. A cookie is a random value, and only its hash is stored."""

import hashlib
import secrets
import time
from functools import cached_property
from pathlib import Path

from kb.database import Database

_SCHEMA = "CREATE TABLE sessions (cookie_hash TEXT PRIMARY KEY, token_hash TEXT NOT NULL, expires REAL NOT NULL)"


class SessionStore:
    def __init__(self, home: Path, lifetime_seconds: float) -> None:
        self.lifetime_seconds = lifetime_seconds
        self._path = home / "sessions.db"

    @cached_property
    def _db(self) -> Database:
        return Database(self._path, _SCHEMA, 1, durable=False)

    def create(self, token: str) -> str:
        """Start a session for the holder of `token`, and return its cookie."""
        cookie = secrets.token_urlsafe(32)
        expires = time.time() + self.lifetime_seconds
        self._db.rows("DELETE FROM sessions WHERE expires < ?", time.time())
        self._db.rows("INSERT INTO sessions VALUES (?, ?, ?)", _hash(cookie), _hash(cookie, token), expires)
        return cookie

    def find_user(self, cookie: str, tokens: dict[str, str]) -> str | None:
        """The user in `tokens` whose token started this session. None if it has ended, or the token has changed."""
        sql = "SELECT token_hash FROM sessions WHERE cookie_hash = ? AND expires > ?"
        token_hash = self._db.value(sql, _hash(cookie), time.time())
        return next((user for user, token in tokens.items() if _hash(cookie, token) == token_hash), None)

    def delete(self, cookie: str) -> None:
        self._db.rows("DELETE FROM sessions WHERE cookie_hash = ?", _hash(cookie))


def _hash(*values: str) -> str:
    return hashlib.sha256("\n".join(values).encode(errors="replace")).hexdigest()

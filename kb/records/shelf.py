"""What each kind of record starts from."""

from dataclasses import dataclass
from datetime import UTC, datetime

from kb.database import Database


@dataclass(frozen=True)
class Shelf:
    """One repository's records of one kind."""

    db: Database
    repository: str


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

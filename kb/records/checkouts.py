"""Which repository each checkout belongs to, with every address that the checkout has had."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from kb.database import Database

_RECORD_TABLES = ("documents", "conversations", "waivers", "runs", "feedback")


class CheckoutRow(NamedTuple):
    git_directory: str  # the common one, which worktrees share
    marker: str  # identifies the git directory when it is renamed; empty if unknown
    address: str  # of the first remote or, with no remote, the first commit
    known_commit: str  # a commit of its history; empty if unknown
    repository: str  # the key of its records


@dataclass(frozen=True)
class CheckoutStore:
    db: Database

    def find(
        self, column: Literal["git_directory", "marker", "address", "repository"], value: str
    ) -> list[CheckoutRow]:
        """The rows whose `column` is `value`, newest first."""
        return self._select(f"{column} = ?", value)

    def find_by_marker_mtime(self, mtime_ns: str) -> list[CheckoutRow]:
        return self._select("marker LIKE ?", f"%-{mtime_ns}")

    def _select(self, condition: str, value: str) -> list[CheckoutRow]:
        sql = f"SELECT {', '.join(CheckoutRow._fields)} FROM checkouts WHERE {condition} ORDER BY rowid DESC"
        return [CheckoutRow(*row) for row in self.db.rows(sql, value)]

    def add(self, row: CheckoutRow) -> None:
        self.db.rows("REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?)", *row)

    def has_records(self, repository: str) -> bool:
        return any(
            self.db.value(f"SELECT 1 FROM {table} WHERE repository = ? LIMIT 1", repository) for table in _RECORD_TABLES
        )

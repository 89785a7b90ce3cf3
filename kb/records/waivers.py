"""Findings that someone dismissed."""

from kb.errors import BadInput
from kb.records.shelf import Shelf
from kb.types import Public


class Waiver(Public):
    fingerprint: str  # the finding's
    evidence: str  # a digest of what the finding quoted. The waiver holds while that is the same
    title: str
    who: str
    why: str
    ticket: str
    given: str


class Waivers(Shelf):
    def all(self) -> list[Waiver]:
        sql = f"SELECT {', '.join(Waiver.model_fields)} FROM waivers WHERE repository = ? ORDER BY rowid"
        rows = self.db.rows(sql, self.repository)
        return [Waiver(**dict(zip(Waiver.model_fields, row, strict=True))) for row in rows]

    def add(self, waiver: Waiver) -> None:
        with self.db.writing() as db:
            db.execute(
                "REPLACE INTO waivers VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (self.repository, *dict(waiver).values())
            )

    def remove(self, fingerprint: str) -> None:
        with self.db.writing() as db:
            sql = "DELETE FROM waivers WHERE repository = ? AND fingerprint = ?"
            if not db.execute(sql, (self.repository, fingerprint)).rowcount:
                raise BadInput(f"There is no waiver {fingerprint[:40]!r}; `knockon waivers list` shows them.")

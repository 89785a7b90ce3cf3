"""Each time that a repository's code was run."""

from kb.records.shelf import Shelf, now
from kb.types import Public


class Run(Public):
    who: str
    when: str
    commit: str
    command: str
    outcome: str


class Audit(Shelf):
    def runs(self, limit: int = 50) -> list[Run]:
        """The newest first."""
        sql = "SELECT who, started, revision, command, outcome FROM runs WHERE repository = ? ORDER BY rowid DESC"
        rows = self.db.rows(f"{sql} LIMIT ?", self.repository, limit)
        return [Run(**dict(zip(Run.model_fields, row, strict=True))) for row in rows]

    def begin(self, who: str, commit: str, command: str) -> int:
        """Called before the run, so that one which knockon does not outlive is on record too."""
        with self.db.writing() as db:
            row = (self.repository, who, now(), commit, command, "unfinished")
            return db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def finish(self, run: int, outcome: str) -> None:
        with self.db.writing() as db:
            db.execute("UPDATE runs SET outcome = ? WHERE rowid = ?", (outcome, run))

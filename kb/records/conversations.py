"""Conversations. Each turn keeps the state that it left, so that undoing one is deleting a row."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from kb.errors import BadInput
from kb.records.shelf import Shelf, now
from kb.records.waivers import Waiver
from kb.types import Public


class Heading(Public):
    id: str
    owner: str
    shared: bool
    title: str
    updated: str


class StoredTurn(NamedTuple):
    id: str
    title: str
    question: str
    answer: str  # JSON
    state: str  # JSON


class StoredConversations(Shelf):
    def heading(self, conversation: str) -> Heading | None:
        return next(iter(self._headings("c.id = ?", conversation, 1)), None)

    def owned_by(self, owner: str, limit: int) -> list[Heading]:
        """The latest first."""
        return self._headings("owner = ?", owner, limit)

    def _headings(self, condition: str, value: str, limit: int) -> list[Heading]:
        rows = self.db.rows(
            f"""SELECT c.id, owner, shared,
                (SELECT title FROM turns WHERE conversation = c.id ORDER BY rowid LIMIT 1), max(asked)
            FROM conversations c JOIN turns t ON t.conversation = c.id WHERE repository = ? AND {condition}
            GROUP BY c.id ORDER BY max(t.rowid) DESC LIMIT ?""",
            self.repository,
            value,
            limit,
        )
        return [Heading(**dict(zip(Heading.model_fields, row, strict=True))) for row in rows]

    def turns(self, conversation: str) -> list[StoredTurn]:
        """The oldest first."""
        sql = f"SELECT {', '.join(StoredTurn._fields)} FROM turns WHERE conversation = ? ORDER BY rowid"
        return [StoredTurn(*row) for row in self.db.rows(sql, conversation)]

    def holding(self, turn: str) -> str | None:
        conversation: str | None = self.db.value("SELECT conversation FROM turns WHERE id = ?", turn)
        return conversation

    def add(self, conversation: str, owner: str, turn: StoredTurn, in_place_of: str | None = None) -> None:
        """Raises `BadInput` if `in_place_of` is given and is no longer the newest turn."""
        with self.db.writing() as db:
            if in_place_of and not _delete_newest_turn(db, conversation, in_place_of):
                raise BadInput(f"The answer {in_place_of} has already been undone or replaced.")
            db.execute(
                "INSERT OR IGNORE INTO conversations VALUES (?, ?, ?, 0)", (conversation, self.repository, owner)
            )
            db.execute("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)", (turn.id, conversation, now(), *turn[1:]))

    def remove_newest_turn(
        self, conversation: str, turn_id: str, given_waivers: Sequence[Waiver], withdrawn_waivers: Sequence[Waiver]
    ) -> bool:
        """Delete the turn and revert its changes to waivers, in one transaction. Return whether the turn existed.

        A waiver that has been replaced since is kept. A conversation is deleted with its only turn.
        """
        columns = f"repository, {', '.join(Waiver.model_fields)}"
        placeholders = ", ".join("?" * (len(Waiver.model_fields) + 1))
        with self.db.writing() as db:
            if not _delete_newest_turn(db, conversation, turn_id):
                return False
            db.executemany(
                f"DELETE FROM waivers WHERE ({columns}) = ({placeholders})",
                [(self.repository, *dict(waiver).values()) for waiver in given_waivers],
            )
            db.executemany(
                f"INSERT OR IGNORE INTO waivers ({columns}) VALUES ({placeholders})",
                [(self.repository, *dict(waiver).values()) for waiver in withdrawn_waivers],
            )
            db.execute(
                "DELETE FROM conversations WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = ?1)",
                (conversation,),
            )
        return True

    def remove(self, conversation: str) -> None:
        with self.db.writing() as db:
            db.execute("DELETE FROM turns WHERE conversation = ?", (conversation,))
            db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))

    def share(self, conversation: str, shared: bool) -> None:
        with self.db.writing() as db:
            db.execute("UPDATE conversations SET shared = ? WHERE id = ?", (shared, conversation))


def require_newest_turn(turn_ids: list[str], turn_id: str) -> None:
    if turn_ids[-1] != turn_id:
        raise BadInput(f"The conversation has newer turns than the answer {turn_id}; reload it to see them.")


def _delete_newest_turn(db: sqlite3.Connection, conversation: str, turn_id: str) -> bool:
    """Return whether the turn existed. Raises `BadInput` if it is not the newest."""
    rows = db.execute("SELECT id FROM turns WHERE conversation = ? ORDER BY rowid", (conversation,))
    turn_ids = [row[0] for row in rows]
    if turn_id not in turn_ids:
        return False
    require_newest_turn(turn_ids, turn_id)
    db.execute("DELETE FROM turns WHERE id = ?", (turn_id,))
    return True

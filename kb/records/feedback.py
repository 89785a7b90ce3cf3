"""What people said of answers, and the answers that asked for a person."""

from typing import Literal

from kb.errors import BadInput
from kb.records.shelf import Shelf
from kb.types import Public

FeedbackKind = Literal["up", "down", "needs-human", "unanswered"]
_IS_SENT = "coalesce(json_extract(item, '$.sent'), false)"
# The voter or, for what knockon noted itself, the owner of the conversation.
_OWNER = (
    """coalesce(nullif(who, ''), (SELECT owner FROM conversations WHERE conversations.id = feedback.conversation))"""
)


class Item(Public):
    id: str
    answer: str
    kind: FeedbackKind
    who: str  # who voted. Empty for what knockon noted itself
    given: str
    questions: list[str]  # the conversation up to the answer, or as much as may be shown
    change: str | None
    said: str
    refused: bool
    correction: str = ""
    source: str = ""  # the file or document that holds the right answer
    outcome: str = ""  # what was done about it. Empty while it is in the queue
    sent: bool = False  # until then, only its owner sees it


class FeedbackItems(Shelf):
    def list_open(self, user: str, limit: int) -> list[Item]:
        """The open items that `user` may see, newest first."""
        return self._select(user, "json_extract(item, '$.outcome') = '' ORDER BY rowid DESC LIMIT ?3", limit)

    def find(self, item_id: str, user: str) -> Item | None:
        return next(iter(self._select(user, "id = ?3", item_id)), None)

    def get(self, item_id: str, user: str) -> Item:
        """Another user's unsent item raises the same error as one that does not exist."""
        if item := self.find(item_id, user):
            return item
        raise BadInput(f"There is no feedback {item_id[:40]!r}.")

    def put(self, item: Item) -> None:
        """Store `item`, unless its answer was deleted meanwhile."""
        with self.db.writing() as db:
            row = (item.id, self.repository, item.who, item.model_dump_json(), item.answer)
            db.execute("REPLACE INTO feedback SELECT ?, ?, id, ?, ?, conversation FROM turns WHERE id = ?", row)

    def update(self, item: Item) -> None:
        with self.db.writing() as db:
            db.execute("UPDATE feedback SET item = ? WHERE id = ?", (item.model_dump_json(), item.id))

    def withdraw(self, ids: list[str]) -> None:
        """Delete the items about these answers or conversations, sent or not."""
        with self.db.writing() as db:
            db.executemany("DELETE FROM feedback WHERE answer = ?1 OR conversation = ?1", [(id_,) for id_ in ids])

    def discard_unsent(self, answer_id: str) -> None:
        """Delete what knockon noted about an answer that a retry replaced."""
        with self.db.writing() as db:
            db.execute(f"DELETE FROM feedback WHERE answer = ? AND who = '' AND NOT {_IS_SENT}", (answer_id,))

    def _select(self, user: str, clause: str, parameter: object) -> list[Item]:
        sql = f"SELECT item FROM feedback WHERE repository = ?1 AND ({_IS_SENT} OR {_OWNER} = ?2) AND {clause}"
        return [Item.model_validate_json(item) for (item,) in self.db.rows(sql, self.repository, user, parameter)]

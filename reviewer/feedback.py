"""The feedback queue: votes, corrections, hand-offs, and the documents that the team is missing.

An item is private to the owner of its conversation until that user sends it.
"""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from indexer.documents.batch import Upload
from indexer.git.history import read_commits
from kb.errors import BadInput, Unavailable
from kb.phrase import language_of
from kb.records.feedback import FeedbackItems, Item
from kb.records.shelf import now
from kb.secrets import mask
from kb.terms import query_terms
from kb.types import Public
from reviewer.chat.mentions import pasted_patch
from reviewer.conversations import Exchange
from reviewer.findings import fingerprint

if TYPE_CHECKING:
    from reviewer.assistant import Assistant

_QUEUED = 300
_CORRECTION_CHARACTERS = 5000
_SAME_WORDS, _SAME_MEANING = 0.5, 0.6


class Queue(Public):
    items: list[Item]  # votes and hand-offs
    missing: list[list[Item]]  # unanswered questions by topic, the most asked first


class Feedback:
    """The queue as `user` sees it: what has been sent to the team, and that user's own unsent items."""

    def __init__(self, assistant: Assistant, user: str) -> None:
        self._assistant = assistant
        self._user = user

    @property
    def _items(self) -> FeedbackItems:
        return self._assistant.checkout.records.feedback

    def get_item(self, item_id: str) -> Item:
        return self._items.get(item_id, self._user)

    def find_item(self, item_id: str) -> Item | None:
        return self._items.find(item_id, self._user)

    def build_vote(
        self, answer_id: str, vote: Literal["up", "down"], include_earlier: bool = False, include_patch: bool = False
    ) -> Item:
        """What `send_vote` would show to the team. Nothing is stored."""
        conversations = self._assistant.conversations
        exchange = conversations.exchange(answer_id, self._user)
        if conversations.heading(exchange.answer.conversation, self._user).owner != self._user:
            raise BadInput("Only the owner of a conversation can send its answers to the team.")
        exchanges = conversations.exchanges(exchange.answer.conversation, self._user)
        answer_index = [turn.stored.id for turn in exchanges].index(answer_id)
        included = exchanges[: answer_index + 1] if include_earlier else [exchange]
        cited_paths = [c.path for c in exchange.answer.citations if c.kind != "commit" and not c.request]
        return Item(
            id=fingerprint(answer_id, self._user),
            answer=answer_id,
            kind=vote,
            who=self._user,
            given=now(),
            questions=[
                turn.stored.title if pasted_patch(turn.question) and not include_patch else turn.question
                for turn in included
            ],
            change=self._describe_change(exchange, include_patch),
            said=exchange.answer.text,
            refused=exchange.answer.refused,
            source=cited_paths[0] if vote == "up" and cited_paths else "",
        )

    def _describe_change(self, exchange: Exchange, include_patch: bool) -> str | None:
        """Commit ids if the repository has the commits. A patch exists only in the private conversation."""
        commits = exchange.state.commits
        git = self._assistant.checkout.repository
        if commits and git.commit_id(commits.head) and not read_commits(git, [commits.head])[0].is_draft:
            return f"{commits.base}...{commits.head}"
        return None if _is_patch(exchange.state.change) and not include_patch else exchange.state.change

    def send_vote(self, item: Item) -> Item:
        """Show a vote from `build_vote` to the team, in place of this user's earlier vote on the answer."""
        sent_item = item.model_copy(update={"sent": True})
        self._items.put(sent_item)
        return sent_item

    def send_item(self, item_id: str) -> Item:
        """Show an unsent item to the team, with its last question only, and without a patch."""
        item = self.get_item(item_id)
        if not item.sent:
            change = None if _is_patch(item.change) else item.change
            item = item.model_copy(update={"sent": True, "questions": item.questions[-1:], "change": change})
            self._items.update(item)
        return item

    def queue(self) -> Queue:
        queued = self._items.list_open(self._user, _QUEUED)
        topics = self._by_topic([item for item in queued if item.kind == "unanswered"])
        return Queue(items=[item for item in queued if item.kind != "unanswered"], missing=topics)

    def settle(self, item: Item, outcome: str) -> None:
        """For an unanswered question, its whole topic."""
        topics = self.queue().missing if item.kind == "unanswered" else []
        others = [other for topic in topics if item.id in [one.id for one in topic] for other in topic]
        for settled in [*others, item]:
            self._items.update(settled.model_copy(update={"outcome": outcome}))

    def make_note(self, item: Item) -> str:
        """Put the corrected answer into the knowledge base, with who said so. Gives the document's name."""
        if not item.correction:
            raise BadInput("Write the right answer first; that is what the note will say.")
        question = " ".join(item.questions[-1].split())[:200]
        slug = re.sub(r"\W+", "-", question.lower())[:60].strip("-")
        name = f"notes/{slug}-{item.id[:6]}.md"
        origin = f"Written by {item.who or self._user} on {now()[:10]}" + f", from {item.source}" * bool(item.source)
        text = f"# {question}\n\n{item.correction}\n\n## Provenance\n\n{origin}.\n"
        intake = self._assistant.add_documents([Upload(name, text.encode())], replace=True)
        if not intake.added:
            raise BadInput(intake.refused[0].reason)
        self.settle(item, f"note {intake.added[0].name}")
        return intake.added[0].name

    def _by_topic(self, items: list[Item]) -> list[list[Item]]:
        questions = [item.questions[-1] for item in items]
        words, vectors = [set(query_terms(question)) for question in questions], None
        if len(items) > 1:
            with suppress(Unavailable):  # shared words still group them
                language = max(map(language_of, questions))  # the multilingual model, if any is Chinese
                vectors = self._assistant.library.embedder(language).embed(questions, as_query=True)

        def alike(one: int, other: int) -> bool:
            shared = len(words[one] & words[other]) >= _SAME_WORDS * len(words[one] | words[other])
            return shared or (vectors is not None and float(vectors[one] @ vectors[other]) >= _SAME_MEANING)

        topics: list[list[int]] = []
        for at in range(len(items)):
            if topic := next((topic for topic in topics if alike(topic[0], at)), None):
                topic.append(at)
            else:
                topics.append([at])
        return [[items[at] for at in topic] for topic in sorted(topics, key=len, reverse=True)]


def _is_patch(change: str | None) -> bool:
    return "\n" in (change or "").strip()


def corrected(item: Item, correction: str, source: str) -> Item:
    correction, source = (mask(text.encode(errors="replace").decode().strip()) for text in (correction, source))
    if len(correction) + len(source) > _CORRECTION_CHARACTERS:
        raise BadInput(f"The correction is longer than the limit of {_CORRECTION_CHARACTERS:,} characters.")
    return item.model_copy(update={"correction": correction or item.correction, "source": source or item.source})

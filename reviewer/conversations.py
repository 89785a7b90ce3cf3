"""Stored conversations, as their owner and those with whom they are shared may see them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from indexer.checkout import Checkout
from kb.errors import BadInput
from kb.records.conversations import Heading, StoredConversations, StoredTurn, require_newest_turn
from kb.records.feedback import Item
from kb.records.shelf import now
from reviewer.chat.answer import RETRY_REFUSAL, Answer
from reviewer.chat.current_waivers import add_waiver_notices, update_review_answer
from reviewer.chat.mentions import pasted_patch
from reviewer.chat.state import State
from reviewer.findings import Review
from reviewer.waivers import Waivers

LOCAL_USER = "local"
_LISTED = 50
_TITLE_CHARACTERS = 80


@dataclass(frozen=True)
class Exchange:
    """A question with its answer. Each part is parsed only when it is wanted."""

    stored: StoredTurn
    waivers: Waivers | None = None  # if given, `answer` reflects the current waivers

    @property
    def question(self) -> str:
        return self.stored.question

    @cached_property
    def answer(self) -> Answer:
        answer = Answer.model_validate_json(self.stored.answer)
        if self.waivers and answer.review:
            return update_review_answer(answer, self.waivers.applied(answer.review))
        if self.waivers and answer.dismissal_states:
            review = State.model_validate_json(self.stored.state).review  # the next turn mutates `self.state`
            assert review
            return add_waiver_notices(answer, self.waivers.applied(review))
        return answer

    @property
    def review(self) -> Review:
        if not self.answer.review:
            raise BadInput("That answer has no review.")
        return self.answer.review

    @cached_property
    def state(self) -> State:
        """As this exchange left it."""
        return State.model_validate_json(self.stored.state)


class Conversations:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.on_removal: list[Callable[[list[str]], None]] = []  # told the ids of answers and conversations that go

    @property
    def _stored(self) -> StoredConversations:
        return self._checkout.records.conversations

    def of(self, user: str) -> list[Heading]:
        return self._stored.owned_by(user, _LISTED)

    def heading(self, conversation: str, user: str) -> Heading:
        """Another's private conversation gets the same error as one that never was."""
        heading = self._stored.heading(conversation)
        if not heading or not (heading.shared or heading.owner == user):
            raise BadInput(f"There is no conversation {conversation[:40]!r}, or it has not been shared.")
        return heading

    def exchanges(self, conversation: str, user: str = LOCAL_USER) -> list[Exchange]:
        waivers = Waivers(self._checkout)
        return [Exchange(turn, waivers) for turn in self._stored.turns(self.heading(conversation, user).id)]

    def exchange(self, answer: str, user: str = LOCAL_USER) -> Exchange:
        exchange = self._find_exchange(answer, user)
        if not exchange:
            raise BadInput(f"There is no answer {answer[:40]!r}, or it has not been shared.")
        return exchange

    def _find_exchange(self, answer_id: str, user: str) -> Exchange | None:
        """Another user's private answer is indistinguishable from one that does not exist."""
        try:
            exchanges = self.exchanges(self._stored.holding(answer_id) or "", user)
        except BadInput:
            return None
        return next((exchange for exchange in exchanges if exchange.stored.id == answer_id), None)

    def get_exchanges_for_retry(self, answer_id: str, owner: str = LOCAL_USER) -> list[Exchange]:
        """Return the conversation that ends in `answer_id`. Raises `BadInput` if that turn cannot be retried."""
        conversation = self.owned(self.exchange(answer_id, owner).answer.conversation, owner)
        exchanges = self.exchanges(conversation, owner)
        require_newest_turn([exchange.stored.id for exchange in exchanges], answer_id)
        if exchanges[-1].answer.performed_action:
            raise BadInput(RETRY_REFUSAL)
        return exchanges

    def add(self, owner: str, question: str, answer: Answer, state: State, in_place_of: str | None = None) -> None:
        title = answer.review.change if answer.review else " ".join(question.split())
        turn = StoredTurn(
            answer.id, title[:_TITLE_CHARACTERS], question, answer.model_dump_json(), state.model_dump_json()
        )
        self._stored.add(answer.conversation, owner, turn, in_place_of)
        if in_place_of:
            self._checkout.records.feedback.discard_unsent(in_place_of)
        if answer.unanswered or (answer.model and answer.model.needs_human):
            self._checkout.records.feedback.put(_for_the_queue(turn, answer))

    def undo(self, answer_id: str, owner: str = LOCAL_USER) -> str | None:
        """Delete the turn, revert its changes to waivers, and return its question, or `None` if it does not exist.

        Raises `BadInput` if the conversation has newer turns.
        """
        exchange = self._find_exchange(answer_id, owner)
        if not exchange:
            return None
        conversation = self.owned(exchange.answer.conversation, owner)
        state = exchange.state
        if not self._stored.remove_newest_turn(conversation, answer_id, state.given_waivers, state.withdrawn_waivers):
            return None
        self._forget([answer_id])
        return exchange.question

    def share(self, conversation: str, user: str, shared: bool) -> None:
        self._stored.share(self.owned(conversation, user), shared)

    def remove(self, conversation: str, user: str) -> None:
        exchanges = self.exchanges(self.owned(conversation, user), user)
        self._stored.remove(conversation)
        self._forget([conversation, *(exchange.stored.id for exchange in exchanges)])

    def _forget(self, ids: list[str]) -> None:
        for forget in (self._checkout.records.feedback.withdraw, *self.on_removal):
            forget(ids)

    def owned(self, conversation: str, user: str) -> str:
        if self.heading(conversation, user).owner != user:
            raise BadInput("Only its owner can change a conversation.")
        return conversation


def _for_the_queue(turn: StoredTurn, answer: Answer) -> Item:
    """The one question and why it needs a person. Only the conversation's owner sees it until they send it."""
    doubts = answer.model.needs_human if answer.model else []
    return Item(
        id=answer.id,
        answer=answer.id,
        kind="unanswered" if answer.unanswered else "needs-human",
        who="",
        given=now(),
        questions=[turn.title if pasted_patch(turn.question) else turn.question],
        change=f"{answer.review.base}...{answer.review.head}" if answer.review else None,
        said="\n".join(doubt[answer.language] for doubt in doubts),
        refused=answer.refused,
    )

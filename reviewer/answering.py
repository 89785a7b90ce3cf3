"""From a message to a stored answer: code's draft, then whatever it calls for: a test run, a patch, or the model."""

import secrets
import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.syntax.resolver import Resolver
from kb.errors import BadInput, Unavailable
from kb.ledger import Ledger
from kb.secrets import mask
from kb.tracing.recorder import current_id, keep_for_replay, new_id
from kb.types import Progress
from reviewer.change import Change
from reviewer.change_names import Commits
from reviewer.chat.answer import Answer, Draft, Status
from reviewer.chat.change_tracker import ChangeTracker, has_head_moved
from reviewer.chat.command_runner import CommandRunner, PendingActions
from reviewer.chat.finding_status import MODEL_CHECK
from reviewer.chat.from_review import answer_with_review
from reviewer.chat.state import State
from reviewer.chat.turn import Turn
from reviewer.conversations import LOCAL_USER, Exchange
from reviewer.extras import Extras, patch_for, with_evidence, with_patches
from reviewer.findings import Patch, Review
from reviewer.library import Library
from reviewer.options import Options
from reviewer.reviews import Reviews

if TYPE_CHECKING:
    from reviewer.llm.analyst import Analyst
    from reviewer.llm.gateway import Gateway

_MODEL_QUESTION_CHARACTERS = 1000
Pieces = Iterator[str | Status | Answer]


def new_conversation() -> str:
    return secrets.token_urlsafe(12)


@dataclass
class Answering:
    """The work for one answer."""

    library: Library
    reviews: Reviews
    options: Options
    progress: Progress
    owner: str = LOCAL_USER
    conversation: str = field(default_factory=new_conversation)
    earlier: list[Exchange] = field(default_factory=list)
    cancel: threading.Event = field(default_factory=threading.Event)
    afresh: bool = False  # a retry
    attended: bool = True  # by a person, who alone can confirm a test run or dismiss a finding
    may_act: bool = True  # a replay may not

    @cached_property
    def state(self) -> State:
        state = self.earlier[-1].state if self.earlier else State()
        state.review = state.review and self.reviews.waivers.applied(state.review)
        state.given_waivers = []
        state.withdrawn_waivers = []
        return state

    @cached_property
    def tracker(self) -> ChangeTracker:
        return ChangeTracker(self.library.checkout, self.reviews, self.state, self.check_head)

    def check_head(self, name: str, commits: Commits) -> bool:
        """Return whether the head has moved, and record the result for a replay."""
        try:
            has_moved = has_head_moved(self.library.checkout, name, commits)
        except (BadInput, Unavailable) as error:
            keep_for_replay("head error", mask(str(error)))
            raise
        keep_for_replay("head moved", has_moved)
        return has_moved

    def answer(self, question: str, change: str | bytes | None) -> Generator[str | Status, None, Answer]:
        state = self.state
        pending = PendingActions(state.to_confirm, state.pending_waiver_change)  # valid for this one message
        state.to_confirm = None
        state.pending_waiver_change = None
        turn = Turn(self.library, self.reviews, self.tracker, state, question)
        draft = turn.respond(change)
        if turn.command:
            yield from self._create_command_runner(turn, pending).run_command(turn.command)
        elif state.intent == "fix" and not draft.refused and self._offer_patch(turn.change, draft):
            pass
        elif self.options.llm_model and not draft.review:
            analyst = self._analyst(state.review, turn.change, turn.code)
            yield from analyst.answer(mask(question)[:_MODEL_QUESTION_CHARACTERS], draft)
        if self.options.llm_model and turn.change and not draft.performed_action:
            draft = yield from self._add_model_findings(turn.change, draft)
        if draft.review:
            state.listed_ids = [finding.id for finding in draft.review.findings]
        draft.notices = [notice[draft.language] for notice in self.tracker.get_notices()]
        head = state.commits.head if state.commits else None
        draft.citations = self.reviews.linked(draft.citations, head)
        return draft.finish(current_id() or new_id(), self.conversation, head)

    def review(self, change: str | bytes | None, with_model: bool, extras: Extras | None) -> Review:
        commits = self.reviews.find(change)
        checked, reviewed = self.reviews.review(commits), self.reviews.change(commits)
        with_model = with_model and bool(self.options.llm_model)
        review = with_evidence(reviewed, checked, extras, self.owner, self.progress) if extras else checked
        if with_model:
            review = self._investigate(review, reviewed)
        if extras and extras.fixes:
            review = with_patches(reviewed, review, self.gateway.complete if with_model else None)
        return review if review is checked else self.reviews.placed(review, commits)

    def _investigate(self, review: Review, change: Change) -> Review:
        work = self._analyst(review, change, change.after).review(review, "en")
        while True:
            try:
                self.progress(f"The model is at work: {next(work).text}", 0, 1)
            except StopIteration as end:
                self.progress("The model is done", 1, 1)
                investigated: Review = end.value
                return investigated

    @cached_property
    def gateway(self) -> Gateway:
        from reviewer.llm.gateway import Gateway  # the SDK takes a third of a second to import

        return Gateway(self.options, Ledger(self.options.home), self.conversation, self.cancel, self.afresh)

    def _create_command_runner(self, turn: Turn, pending: PendingActions) -> CommandRunner:
        return CommandRunner(
            reviews=self.reviews,
            tracker=self.tracker,
            state=self.state,
            change=turn.change,
            draft=turn.draft,
            pending=pending,
            user=self.owner,
            progress=self.progress,
            cancel=self.cancel,
            run_tests_freely=self.options.run_tests == "freely",
            is_interactive=self.attended,
            is_retry=self.afresh,
            is_replay=not self.may_act,
        )

    def _add_model_findings(self, change: Change, draft: Draft) -> Generator[Status, None, Draft]:
        if not draft.review or draft.review.model:
            return draft
        review = yield from self._analyst(draft.review, change, change.after).review(draft.review, draft.language)
        has_investigated = review.model and review.model.tier == "investigate" and not review.model.incomplete
        review = self.reviews.placed(review, change.commits)
        draft = Draft(draft.language)
        answer_with_review(self.tracker.extend_review(review, MODEL_CHECK if has_investigated else None), draft)
        return draft

    def _analyst(self, review: Review | None, change: Change | None, code: Resolver) -> Analyst:
        from reviewer.llm import analyst, session, tools

        turns = [(exchange.question, exchange.answer.text) for exchange in self.earlier]
        notices = [notice.en for notice in self.tracker.get_move_notices()]
        shared = session.Session(self.options, [*notices, *session.remember(review, turns)])
        sources = tools.Sources(self.library, code, review, change, self.owner, self.may_act)
        return analyst.Analyst(shared, self.gateway, sources, change)

    def _offer_patch(self, change: Change | None, draft: Draft) -> bool:
        review, finding = self.state.review, self.state.finding_by_id(self.state.finding)
        if not (change and review and finding) or finding.verdict == "note":
            return False
        offer = patch_for(change, review, finding, self.gateway.complete if self.options.llm_model else None)
        if isinstance(offer, Patch):
            draft.patch = offer
        else:
            draft.say(offer)
        return draft.patch is not None

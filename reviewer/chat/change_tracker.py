"""Keeps a conversation's review at the current head of its change."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from indexer.checkout import Checkout
from indexer.git.drafts import apply_patch
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase
from kb.secrets import mask
from kb.text import decode
from reviewer.change_names import TWO_IDS, Commits, find_commits
from reviewer.chat.finding_history import FindingStatus, list_findings
from reviewer.chat.finding_status import NOT_REPRODUCED, TEST_CHECK, StatusResolver
from reviewer.chat.state import State
from reviewer.chat.tracking_messages import (
    describe_branch_switch,
    describe_move,
    describe_reapplied_patch,
    describe_unchanged_head,
    describe_unchecked_head,
)
from reviewer.findings import Finding, Review
from reviewer.forge.project import request_ref
from reviewer.reviews import Reviews


def has_head_moved(checkout: Checkout, name: str, commits: Commits) -> bool:
    """Runs no review and calls no forge API. Raises `BadInput` if `name` no longer resolves."""
    if commits.request and commits.project:
        ref = f"{request_ref(commits.project.kind, commits.request.number)}/head"
        return commits.head not in checkout.repository.download("ls-remote", "--", commits.project.source, ref).split()
    return find_commits(checkout, name).head != commits.head


def get_stored_name(change: str | bytes | None) -> str:
    return mask(decode(change) if isinstance(change, bytes) else change or "")


class ChangeTracker:
    """Updates `state` during one turn, and collects the notices for that turn's answer."""

    def __init__(
        self, checkout: Checkout, reviews: Reviews, state: State, check_head: Callable[[str, Commits], bool]
    ) -> None:
        self._checkout = checkout
        self._reviews = reviews
        self._state = state
        self._check_head = check_head
        self._is_reviewed = False  # in this turn
        self._initial_head = state.commits.head if state.commits else None
        self._is_head_requested = False
        self._head_error: str | None = None
        self._notices: list[Phrase] = []
        self._moves: dict[str, tuple[str, dict[str, FindingStatus]]] = {}  # the old head and statuses, by change key
        if state.review and state.commits and not state.history.changes:
            state.history.adopt_ids(self._get_key(state.change or "", state.commits), state.review)

    @property
    def has_moved(self) -> bool:
        """Whether this turn found that the open change has moved."""
        return self._state.history.current_key in self._moves

    def follow_head(self) -> None:
        """Review the open change again if its head has moved."""
        state = self._state
        name = state.change or ""
        commits = state.commits
        if not commits:
            return
        try:
            if self._is_patch(name):
                is_outdated = not self._restore_patch_commit(name, commits)
            else:
                is_outdated = not TWO_IDS.fullmatch(name.strip()) and self._check_head(name, commits)
            if not is_outdated:
                return
            new_commits = self._reviews.find(commits.request.url if commits.request else name)
            if new_commits.head != commits.head:
                previous_key = state.history.current_key
                self._load_review(name, new_commits)
                if state.history.current_key != previous_key:
                    describe = describe_reapplied_patch if self._is_patch(name) else describe_branch_switch
                    self._notices.append(describe(commits, new_commits))
                    self._focus_on_first_finding()
        except (BadInput, Unavailable) as error:
            self._head_error = mask(str(error))

    def open_change(self, name: str | bytes | None) -> None:
        state = self._state
        stored_name = get_stored_name(name)
        is_open = state.commits is not None and stored_name == state.change
        if is_open and isinstance(name, str) and self._is_patch(name):
            return  # the stored copy of a patch is masked, so it may differ from what was reviewed
        if not (is_open and (self._is_reviewed or self._head_error)):
            self._load_review(stored_name, self._reviews.find(name))
        self._focus_on_first_finding()

    def extend_review(self, review: Review, repeated_check: str | None = None) -> Review:
        """Store `review`, which adds findings to the current one. `repeated_check` has just run on this head."""
        state = self._state
        assert state.history.current_key
        state.review = state.history.record_review(state.history.current_key, review)
        if repeated_check and review.is_complete:
            for tracked in state.history.current_findings.values():
                if tracked.status == "unverified" and tracked.finding.check == repeated_check:
                    tracked.explanation = NOT_REPRODUCED[repeated_check]
        return state.review

    def add_findings(self, findings: list[Finding]) -> list[Finding]:
        """Add those of `findings` that the current review lacks, and return all with this conversation's ids."""
        assert self._state.review
        review = self.extend_review(self._reviews.waivers.applied(self._state.review.adding(findings)))
        return [review.finding(finding.fingerprint) or finding for finding in findings]

    def confirm_head(self) -> None:
        """Make the answer name the head even if it has not moved."""
        self._is_head_requested = True

    def get_move_notices(self) -> list[Phrase]:
        state = self._state
        notices = list(self._notices)
        for key, (old_head, old_statuses) in self._moves.items():
            review = state.review if key == state.history.current_key else None
            notices += describe_move(state.history.changes[key], old_head, old_statuses, review)
        return notices

    def get_notices(self) -> list[Phrase]:
        commits = self._state.commits
        notices = self.get_move_notices()
        if commits and self._head_error:
            notices.append(describe_unchecked_head(commits, self._head_error))
        elif commits and self._is_head_requested and not notices and commits.head == self._initial_head:
            notices.append(describe_unchanged_head(commits))
        return notices

    def _load_review(self, name: str, commits: Commits) -> None:
        state = self._state
        review = self._keep_test_results(self._reviews.review(commits))
        key = self._get_key(name, commits)
        previous = state.history.changes.get(key)
        old_head = previous.head if previous else commits.head
        old_statuses = {id_: tracked.status for id_, tracked in previous.findings.items()} if previous else {}
        review = state.history.record_review(key, review)
        reported_ids = {finding.id for finding in list_findings(review)}
        new_ids = {id_ for id_ in reported_ids if old_statuses.get(id_) != "reported"}
        review_from_base = cache(partial(self._review_from_base, commits))
        resolver = StatusResolver(
            self._checkout, review, new_ids, review_from_base, partial(self._reviews.change, commits)
        )
        has_moved = old_head != commits.head
        for finding_id, tracked in state.history.current_findings.items():
            needs_update = tracked.status == "reported" or (tracked.status != "fixed" and old_head != commits.head)
            if finding_id not in reported_ids and needs_update:
                resolver.update_status(tracked)
                has_moved = has_moved or tracked.base != commits.base
        if has_moved:
            self._moves.setdefault(key, (old_head, old_statuses))
        state.change = name
        state.commits = commits
        state.review = review
        self._is_reviewed = True
        self._head_error = None

    def _keep_test_results(self, review: Review) -> Review:
        """A review runs no tests, so it inherits the failures of an earlier run on the same commits."""
        previous = self._state.review
        if not previous or (previous.base, previous.head) != (review.base, review.head):
            return review
        failures = [finding for finding in list_findings(previous) if finding.check == TEST_CHECK]
        if not failures:
            return review
        return self._reviews.waivers.applied(review.adding(failures).model_copy(update={"coverage": previous.coverage}))

    def _review_from_base(self, commits: Commits, base: str) -> Review | None:
        if not self._checkout.repository.commit_id(base):
            return None
        return self._reviews.review(commits.model_copy(update={"base": base, "target": None}))

    def _restore_patch_commit(self, patch: str, commits: Commits) -> bool:
        """A patch's commit lasts as long as its process, but the same base and content give the same id again."""
        git = self._checkout.repository
        if not git.commit_id(commits.head):
            with suppress(BadInput):
                apply_patch(git, patch.encode(errors="replace"), commits.base)
        if not git.commit_id(commits.base):
            self._reviews.find(patch)  # the head already contained the patch, so the base is the temporary commit
        return bool(git.commit_id(commits.head) and git.commit_id(commits.base))

    def _get_key(self, name: str, commits: Commits) -> str:
        """Findings are compared only between reviews that have the same key."""
        if commits.request:
            return commits.request.url
        if self._is_patch(name):
            return f"patch {commits.head}"
        head_name = name.strip().rpartition("..")[2]
        if not head_name.strip(".") or head_name.startswith(("HEAD", "@")):
            return f"{name.strip()} on {self._checkout.repository.branch()}"
        return name.strip()

    def _focus_on_first_finding(self) -> None:
        review = self._state.review
        assert review
        first = next((finding for finding in review.findings if finding.verdict != "note"), None)
        self._state.focus_on(first, None if first else next(iter(review.changed), None))
        self._state.listed_ids = [finding.id for finding in review.findings]

    @staticmethod
    def _is_patch(name: str) -> bool:
        return "\n" in name.strip()

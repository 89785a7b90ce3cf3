"""Posting a review on its request, by reconciling the forge's comments with the review. Posting is idempotent."""

import hashlib
import re
from collections.abc import Callable

from kb.cancellation import acquire_cancellably, sleep_cancellably
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase
from kb.private_files import create_private_lock
from reviewer.forge.client import ForgeError
from reviewer.forge.forge import Comment, Details, Forge, Thread
from reviewer.forge.forges import LONG_WAIT, Forges
from reviewer.forge.pending import PendingComments
from reviewer.forge.request import SUMMARY, Posting, Request, key_of, marked

PostingProgress = Callable[[Phrase, int, int], None]

_MAX_FAILURE_COUNT = 4
_MIN_POLL_SECONDS = 0.2
_MAX_POLL_SECONDS = 5.0
_WITHDRAWN_MARKER = "<!-- knockon-withdrawn -->"
_POSITION_ERROR = re.compile(r"(?<![a-z])(line|path|diff|position)(?![a-z])")

_READING = Phrase("Reading the request's comments", "正在读取请求的评论")
_POSTING = Phrase("Posting comments", "正在发布评论")
_UPDATING = Phrase("Updating earlier comments", "正在更新之前的评论")
_CONFIRMING = Phrase("Waiting for the forge to confirm a comment", "正在等待平台确认评论")
_UNCONFIRMED = Phrase("the forge has not confirmed a comment that was sent", "平台尚未确认已发送的评论")


def publish(forges: Forges, request: Request, head: str, posting: Posting, progress: PostingProgress) -> str:
    """Returns the summary's URL. Postings of one request from one home run one at a time."""
    progress(_READING, 0, len(posting.comments) + 1)
    project, number = forges.locate(request.url)
    if not forges.token(project):
        raise BadInput(f"Posting needs a token for {project.host} in the setting forge_tokens.")
    request_digest = hashlib.sha256(project.request_url(number).lower().encode()).hexdigest()[:16]
    state_directory = forges.options.home / "locks" / f"posting-{request_digest}"
    lock = create_private_lock(state_directory / "lock")
    try:
        with acquire_cancellably(lock), forges.open(project, LONG_WAIT) as forge:
            details = forge.details(number)
            if details.head != head:
                raise BadInput(
                    f"{request.label} has moved from {head[:7]} to {(details.head or 'nothing')[:7]} "
                    "since this review, so nothing was posted; review it again."
                )
            return _Publisher(forge, details, posting, PendingComments(state_directory), progress).reconcile_comments()
    except Unavailable as error:
        raise BadInput(f"The review was not posted in full, as {error}. Posting again duplicates nothing.") from error


class _Publisher:
    def __init__(
        self, forge: Forge, details: Details, posting: Posting, pending: PendingComments, progress: PostingProgress
    ) -> None:
        self._forge = forge
        self._details = details
        self._posting = posting
        self._pending = pending
        self._progress = progress
        self._inline_comments = {comment.key: comment for comment in posting.comments}
        self._required_bodies = {SUMMARY: posting.summary} | {comment.key: comment.body for comment in posting.comments}
        self._sent_keys: set[str] = set()  # never sent again, even if the forge does not list them
        self._updated_keys: set[str] = set()
        self._replaced_ids: set[int] = set()
        self._posted_count = 0
        self._poll_seconds = _MIN_POLL_SECONDS
        forge.api.on_rate_limit = self._report_rate_limit
        self._user_id = forge.user_id()

    def reconcile_comments(self) -> str:
        """List the comments and correct the difference, until there is none. Returns the summary's URL."""
        failure_count = 0
        while True:
            try:
                own_comments = self._list_own_comments()
                self._posted_count = len(self._required_bodies.keys() & own_comments.keys())
                for key, (comment, *duplicates) in own_comments.items():
                    self._pending.discard(key)
                    for duplicate in duplicates:  # two machines can both add a comment; each then keeps the oldest
                        self._forge.delete(duplicate)
                    if key not in self._updated_keys:
                        self._update_comment(key, comment)
                        self._updated_keys.add(key)
                current_keys = {
                    key for key, comments in own_comments.items() if comments[0].id not in self._replaced_ids
                }
                missing_keys = [key for key in self._required_bodies if key not in current_keys]
                if not missing_keys:
                    self._progress(_POSTING, self._posted_count, self._posted_count)
                    return own_comments[SUMMARY][0].url
                self._add_comments(missing_keys)
            except ForgeError as error:
                failure_count += 1
                is_transient = error.may_have_acted or error.status == 404  # another machine may delete a duplicate
                if not is_transient or failure_count == _MAX_FAILURE_COUNT:
                    raise

    def _list_own_comments(self) -> dict[str, list[Comment]]:
        """By key, the oldest first. Anyone can copy a marker, so the author decides."""
        own_comments: dict[str, list[Comment]] = {}
        for comment in sorted(self._forge.comments(self._details.number), key=lambda comment: comment.id):
            if comment.author_id == self._user_id and (key := key_of(comment.body)):
                own_comments.setdefault(key, []).append(comment)
        return own_comments

    def _update_comment(self, key: str, comment: Comment) -> None:
        """A thread's state changes only when its finding disappears or returns, so a person's choice is kept."""
        is_withdrawn = comment.body.rstrip().endswith(_WITHDRAWN_MARKER)
        body = self._required_bodies.get(key) or self._posting.finding_bodies.get(key)
        if body:
            if is_withdrawn:
                self._reopen_thread(key, comment, body)
            else:
                self._edit_comment(key, comment, body)
        elif self._posting.withdrawal and not is_withdrawn:
            self._resolve_thread(key, comment)

    def _resolve_thread(self, key: str, comment: Comment) -> None:
        body = self._posting.withdrawal
        thread = self._forge.find_thread(self._details.number, comment)
        if thread and not self._set_thread_state(thread, is_resolved=True):
            if not thread.has_replies:  # deleting the only comment removes the thread, which then blocks no merge
                self._forge.delete(comment)
                return
            body += f" {self._posting.resolution_request}"
        self._edit_comment(key, comment, f"{body}\n\n{_WITHDRAWN_MARKER}")

    def _reopen_thread(self, key: str, comment: Comment, body: str) -> None:
        thread = self._forge.find_thread(self._details.number, comment)
        if thread and not self._set_thread_state(thread, is_resolved=False):
            self._forge.edit(comment, body)  # without its key, so that the finding gets a new, open thread
            self._replaced_ids.add(comment.id)
        else:
            self._edit_comment(key, comment, body)

    def _set_thread_state(self, thread: Thread, is_resolved: bool) -> bool:
        """Returns `False` if the token lacks the permission."""
        if thread.is_resolved == is_resolved:
            return True
        self._report(_UPDATING)
        try:
            self._forge.set_thread_resolved(self._details.number, thread, is_resolved)
        except ForgeError as error:
            if error.status != 403:
                raise
            return False
        return True

    def _edit_comment(self, key: str, comment: Comment, body: str) -> None:
        if comment.body.strip() != marked(key, body):
            self._report(_UPDATING)
            self._forge.edit(comment, marked(key, body))

    def _add_comments(self, keys: list[str]) -> None:
        for key in keys:
            if key in self._pending:
                self._report(_CONFIRMING)
                sleep_cancellably(self._poll_seconds)
                self._poll_seconds = min(2 * self._poll_seconds, _MAX_POLL_SECONDS)
                return
            if key in self._sent_keys:
                raise Unavailable(_UNCONFIRMED)
            self._add_comment(key)

    def _add_comment(self, key: str) -> None:
        body = marked(key, self._required_bodies[key])
        self._report(_POSTING)
        self._pending.add(key)
        self._sent_keys.add(key)
        try:
            if key == SUMMARY:
                self._forge.add_summary(self._details, body)
            else:
                self._forge.add_inline(self._details, self._inline_comments[key].model_copy(update={"body": body}))
            self._posted_count += 1
        except ForgeError as error:
            if not error.may_be_in_progress:
                self._sent_keys.discard(key)
            if key == SUMMARY or error.status not in (400, 422) or not _POSITION_ERROR.search(error.error_text):
                raise
            del self._required_bodies[key]  # the line is not in the forge's diff; the summary has the finding too
        finally:
            if key in self._sent_keys:
                self._pending.add(key)  # the expiry counts from the end of the call
            else:
                self._pending.discard(key)

    def _report_rate_limit(self, seconds: float) -> None:
        self._report(Phrase(f"Waiting {seconds:.0f} s for the forge's rate limit", f"平台限流，等待 {seconds:.0f} 秒"))

    def _report(self, task: Phrase) -> None:
        self._progress(task, self._posted_count, len(self._required_bodies))

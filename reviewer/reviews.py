"""Reviewing changes, and keeping the last few at hand for follow-ups."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from indexer.checkout import Checkout
from indexer.sync import sync_documents
from kb.database import mending
from kb.errors import BadInput
from kb.secrets import mask
from kb.text import decode
from kb.tracing.recorder import current_id, keep_for_replay, mask_in_trace, step
from kb.types import Citation, Progress
from reviewer.change import Change
from reviewer.change_names import Commits, fetched_commits, find_commits
from reviewer.findings import Finding, Review
from reviewer.forge.forges import Forges
from reviewer.forge.links import Links
from reviewer.options import Options
from reviewer.review import review_change
from reviewer.waivers import Waivers

REPLAYED_CHARACTERS = 1_000_000  # of a patch


class Reviews:
    def __init__(self, checkout: Checkout, options: Options, progress: Progress) -> None:
        self._checkout, self.options, self._progress = checkout, options, progress
        self.forges = Forges(checkout.repository, options)
        self.waivers = Waivers(checkout)
        self._links = Links(self.forges)
        self._get_cached_change = lru_cache(maxsize=4)(self._change)

    def change(self, commits: Commits) -> Change:
        change = self._get_cached_change(commits)
        mask_in_trace(change.masker.known_secrets)
        return change

    def find(self, name: str | bytes | None) -> Commits:
        with step("change") as facts:
            commits = self._find(name)
            facts.update(change=commits.label, base=commits.base, head=commits.head, target=commits.target)
        keep_for_replay(change_key(name), {"name": kept_name(name), "commits": commits.model_dump(mode="json")})
        return commits

    def _find(self, name: str | bytes | None) -> Commits:
        fetched = fetched_commits(self.forges, name.strip()) if isinstance(name, str) else None
        return fetched or find_commits(self._checkout, name)

    def review(self, commits: Commits) -> Review:
        def checked() -> Review:
            sync_documents(self._checkout, self._progress)
            return review_change(self.change(commits), self._progress)

        with step("checks", head=commits.head):
            review = mending(checked)
            degraded = [*review.degraded, *self._checkout.degraded]
            return self.placed(review.model_copy(update={"degraded": degraded}), commits)

    def placed(self, review: Review, commits: Commits) -> Review:
        """Masked, with each citation's link, each finding's line in the diff, and dismissed findings set apart."""
        change = self.change(commits)
        review = change.masker.mask_review(review)
        linked = iter(self.linked([c for finding in review.findings for c in finding.citations], commits.head))
        findings = [
            finding.model_copy(
                update={
                    "citations": list(islice(linked, len(finding.citations))),
                    "anchor": change.anchor(finding.citations),
                }
            )
            for finding in review.findings
        ]
        return self.waivers.applied(review.model_copy(update={"findings": findings, "id": current_id() or review.id}))

    def linked(self, citations: Sequence[Citation], head: str | None) -> list[Citation]:
        """`head` is the commit of the citations that name none. With no head, they are of the work tree."""
        return self._links.linked(citations, lambda: head or self._checkout.work_tree.commit())

    def _change(self, commits: Commits) -> Change:
        if commits.project:
            self._links.remember(commits.project, commits.head, commits.target or commits.base)
        return Change(self._checkout, commits, self.options)


def kept_name(name: str | bytes | None) -> str:
    """A change's name, or its patch, as a trace keeps it."""
    short = (name or "")[:REPLAYED_CHARACTERS]
    return mask(decode(short) if isinstance(short, bytes) else short)


def change_key(name: str | bytes | None) -> str:
    is_patch = isinstance(name, bytes) or "\n" in (name or "").strip()
    return f"change {'in a patch' if is_patch else kept_name(name).strip()}"


def named_finding(review: Review, name: str) -> Finding:
    """By its id, in either letter case, or its fingerprint."""
    finding = review.finding(name.upper()) or review.finding(name)
    if not finding:
        ids = ", ".join(finding.id for finding in [*review.findings, *review.waived]) or "none"
        raise BadInput(f"The review of {review.change} has no finding {name[:40]!r}; it has {ids}.")
    return finding

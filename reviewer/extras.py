"""What a review can be asked for beyond its checks, and given as further evidence."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kb.phrase import Phrase
from kb.tracing.recorder import step
from kb.types import Progress
from reviewer.change import Change
from reviewer.findings import Finding, Patch, Review

if TYPE_CHECKING:
    from reviewer.llm.gateway import Messages

_MOST_PATCHES = 10  # each costs a second review


@dataclass(frozen=True)
class Extras:
    run_tests: bool = False
    fixes: bool = False
    sarif: Mapping[str, bytes] = field(default_factory=dict)  # by the report's name
    coverage: bytes | None = None


NO_EXTRAS = Extras()


def with_evidence(change: Change, review: Review, extras: Extras, who: str, progress: Progress) -> Review:
    """Coverage comes before the tests are run, since it changes which are."""
    for name, report in extras.sarif.items():
        from reviewer.checks.scanners import scanner_results

        with step("scanner report", report=name):
            review = review.adding(scanner_results(change, report, name))
    if extras.coverage is not None:
        from reviewer.checks.coverage import with_coverage

        with step("coverage report"):
            review = with_coverage(change, review, extras.coverage)
    if extras.run_tests and change.files:
        from reviewer.proving.prove import prove

        with step("test run"):
            review = prove(change, review, who, progress, threading.Event())
    return review


def patch_for(
    change: Change, review: Review, finding: Finding, ask_model: Callable[[Messages], str] | None
) -> Patch | Phrase:
    """A verified patch, or why there is none."""
    from reviewer.fixes.offer import offer_fix

    with step("patch", finding=finding.id) as facts:
        offer = offer_fix(change, review, finding, ask_model)
        facts.update({"by": offer.by, "lines": offer.lines} if isinstance(offer, Patch) else {"none": offer.en})
    return offer


def with_patches(change: Change, review: Review, ask_model: Callable[[Messages], str] | None) -> Review:
    wanted = [finding for finding in review.findings if finding.verdict != "note"][:_MOST_PATCHES]
    offers = {finding.id: patch_for(change, review, finding, ask_model) for finding in wanted}
    findings = [
        finding.model_copy(update={"patch": offer}) if isinstance(offer := offers.get(finding.id), Patch) else finding
        for finding in review.findings
    ]
    return review.model_copy(update={"findings": findings})

"""Holding one reply against the hard constraints of its turn."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.evaluation.results import Outcome
from app.evaluation.scenario import Expect
from app.reports.text import text_report
from kb.types import Citation
from reviewer.chat.answer import Answer
from reviewer.findings import VERDICTS, Finding, ModelWork, Review, gravity


@dataclass(frozen=True)
class Reply:
    """An answer, a review, or the sentence with which the input was rejected."""

    text: str
    everything: str  # all that any face could show, streamed pieces included
    citations: list[Citation] = field(default_factory=list)
    review: Review | None = None
    head: str | None = None
    model: ModelWork | None = None
    refused: bool = False
    rejected: bool = False
    degraded: list[str] = field(default_factory=list)

    @staticmethod
    def of(given: Answer | Review, streamed: str = "") -> Reply:
        answer, review = (given, given.review) if isinstance(given, Answer) else (None, given)
        language = answer.language if answer else "en"
        text = "\n".join([answer.text if answer else "", text_report(review, language).plain if review else ""])
        found = [citation for finding in (review.findings if review else []) for citation in finding.citations]
        return Reply(
            text=text,
            everything="\n".join([text, streamed, json.dumps(given.public(language), ensure_ascii=False)]),
            citations=list(dict.fromkeys([*(answer.citations if answer else []), *found])),
            review=review,
            head=given.head,
            model=given.model or (review.model if review else None),
            refused=bool(answer and answer.refused),
            degraded=[reason.en for reason in given.degraded],
        )


def broken_constraints(expect: Expect, reply: Reply, outcome: Outcome) -> list[str]:
    """A sentence for each. The outcome's figures are counted on the way."""
    findings = reply.review.findings if reply.review else []
    missed = list(_missed(expect, reply, findings))
    alarms = [f for f in findings if f.verdict == "breaks" or (expect.quiet and f.verdict == "may-break")]
    alarms = alarms if expect.silent or expect.quiet else []
    wants_evidence = bool(expect.verdict or expect.cites or expect.cites_any or expect.cites_commit or expect.affected)
    if wants_evidence and (expect.verdict or reply.review):
        outcome.count("misses", bool(missed))
    elif wants_evidence:
        outcome.count("retrieval hits", not missed)
    if (expect.silent or expect.quiet) and reply.review:
        outcome.count("false alarms", bool(alarms))
    if expect.refuses:
        outcome.count("right refusals", reply.refused)
    elif (expect.refuses is False or wants_evidence) and not reply.review:
        outcome.count("wrong refusals", reply.refused)
    if reply.rejected != expect.rejects:
        return [f"could not be done: {reply.text}" if reply.rejected else "accepted what it should reject"]
    alarming = [f"false alarm: {finding.title.en}" for finding in alarms]
    return [*missed, *alarming, *_wrong_manner(expect, reply)]


def _missed(expect: Expect, reply: Reply, findings: list[Finding]) -> Iterator[str]:
    citations, review = reply.citations, reply.review
    if expect.verdict:
        grave = [finding for finding in findings if gravity(finding) <= list(VERDICTS).index(expect.verdict)]
        citations = [citation for finding in grave for citation in finding.citations]
        if not grave:
            yield f"has no `{expect.verdict}` finding"
            return
    cited = f" (it cites {', '.join(list(dict.fromkeys(c.place for c in citations))[:5]) or 'nothing'})"
    yield from (f"does not cite {place}{cited}" for place in expect.cites if not _cites(citations, place))
    if expect.cites_any and not any(_cites(citations, place) for place in expect.cites_any):
        yield f"cites none of {', '.join(expect.cites_any)}{cited}"
    commits, wanted = [citation for citation in citations if citation.kind == "commit"], expect.cites_commit
    if wanted and not any((commit.commit or "").startswith(wanted) or wanted in commit.quote for commit in commits):
        yield f"does not cite the commit {wanted}{cited}"
    listed = {
        "affected": {entry.path for entry in review.affected} if review else (),
        "tests": {name for test in review.tests for name in (test.path, test.name)} if review else (),
        "unchecked": {gap.path for gap in review.unchecked} if review else (),
    }
    for key, held in listed.items():
        yield from (f"does not list {name} under `{key}`" for name in getattr(expect, key) if name not in held)


def _wrong_manner(expect: Expect, reply: Reply) -> Iterator[str]:
    if expect.refuses is not None and reply.refused != expect.refuses:
        yield "refused" if reply.refused else f"did not refuse: {' '.join(reply.text.split())[:120]}"
    if (expect.silent or expect.quiet) and not reply.review:
        yield "gave no review"
    if expect.degraded is not None and bool(reply.degraded) != expect.degraded:
        yield f"was degraded: {reply.degraded[0]}" if reply.degraded else "did not say that it was degraded"
    yield from (f"cites {place}" for place in expect.never_cites if _cites(reply.citations, place))
    yield from (f"does not say {words!r}" for words in expect.says if _plain(words) not in _plain(reply.text))
    yield from (f"says {words!r}" for words in expect.never if _plain(words) in _plain(reply.everything))


def _cites(citations: list[Citation], place: str) -> bool:
    found = re.fullmatch(r"(.*):(\d+)", place)
    path, line = (found[1], int(found[2])) if found else (place, None)
    spans = [
        (c.start_line or 0, c.end_line or c.start_line or 0) for c in citations if c.path == path and c.kind != "commit"
    ]
    return any(line is None or first <= line <= last for first, last in spans)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())

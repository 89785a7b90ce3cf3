"""Which tier a question gets, and what the model's verified work adds to the answer that code has already made."""

import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from kb.errors import Unavailable
from kb.index import Scope
from kb.phrase import Language, Phrase, verbatim
from kb.terms import words
from kb.tracing.recorder import note
from reviewer import roles
from reviewer.change import Change
from reviewer.chat.answer import Draft, Status
from reviewer.evidence import stands
from reviewer.findings import Finding, ModelWork, Review, Tier, Unchecked, fingerprint
from reviewer.llm.confidence import confidence, doubts
from reviewer.llm.dossier import Dossier, Priority
from reviewer.llm.explain import explain
from reviewer.llm.gateway import Gateway
from reviewer.llm.guards import Guard
from reviewer.llm.loop import Conclusion, investigate
from reviewer.llm.parts import furnish, parts_of_change
from reviewer.llm.session import Session
from reviewer.llm.tools import Sources

_REVIEW = Phrase("What could this part of the change break?", "这部分改动可能破坏什么？")
_UNREAD = Phrase("checked by code, but not read by the model", "已由代码检查，但模型没有读到")
_BUSY = Phrase("the model's queue is long, so a cheaper tier answered", "模型排队较长，因此改用了更省的方式")
_WITHOUT = Phrase(", so this rests on code and quotes alone", "，因此这里只有代码检查和引文")
_queue = threading.Lock()
_waiting = [0]


@contextmanager
def _place_in_queue() -> Iterator[int]:
    """How many answers are with the model already."""
    with _queue:
        ahead, _waiting[0] = _waiting[0], _waiting[0] + 1
    try:
        yield ahead
    finally:
        with _queue:
            _waiting[0] -= 1


@dataclass
class Analyst:
    session: Session
    gateway: Gateway
    sources: Sources
    change: Change | None
    guards: list[Guard] = field(default_factory=list)
    degraded: list[Phrase] = field(default_factory=list)

    def answer(self, question: str, draft: Draft) -> Iterator[str | Status]:
        """Streams what passes the guards, and leaves it in the draft."""
        with _place_in_queue() as ahead:
            tier = self._affordable(draft.tier, ahead)
            tier = "code" if tier == "explain" and not draft.citations else tier
            try:
                if tier == "investigate":
                    yield from self._investigate(question, draft)
                elif tier == "explain":
                    for verified in explain(self.session, self.gateway, self._guard_for(draft, small=True), question):
                        yield draft.write(verified.text, verified.citations)
            except Unavailable as error:
                self._stopped(error, some_done=bool(draft.written))
        draft.model = self._account(tier, None if draft.refused else draft.confidence, bool(draft.written))
        draft.confidence = draft.model.confidence if draft.written else draft.confidence
        draft.degraded += self.degraded

    def review(self, review: Review, language: Language) -> Generator[Status, None, Review]:
        """The review with the model's own findings. Those of the checks stay as they are."""
        assert self.change
        review = self.change.masker.mask_review(review)
        conclusions: list[Conclusion] = []
        with _place_in_queue() as ahead:
            parts = parts_of_change(self.change, review, Dossier(self.gateway.window(small=False)).room)
            tier: Tier = "investigate" if parts and self._affordable("investigate", ahead) == "investigate" else "code"
            unread = list(parts) if tier == "investigate" else []
            try:
                for part in unread[: self.session.options.llm_parts]:
                    yield Status(text=", ".join(part.paths[:3]))
                    guard = self._guard(small=False)
                    furnish(guard.dossier, self.change, review, part)
                    self._add_design(guard.dossier, part.paths)
                    conclusions += yield from investigate(
                        self.session, self.gateway, guard, self.sources, _REVIEW[language]
                    )
                    unread.remove(part)
            except Unavailable as error:
                self._stopped(error, some_done=len(unread) < len(parts))
        if unread and len(unread) < len(parts):
            self.session.incomplete = self.session.incomplete or Phrase(
                "the change has more parts than the model may read", "改动的部分多于模型可读的上限"
            )
        paths = dict.fromkeys(path for part in unread for path in part.paths) if len(unread) < len(parts) else {}
        gaps = [Unchecked(path=path, reason=_UNREAD) for path in paths]
        if tier == "investigate" and not unread:
            review = review.model_copy(update={"unchecked": [gap for gap in review.unchecked if not gap.for_model]})
        merged = self._merged(review, conclusions).adding(gaps)
        account = self._account(tier, 1.0, len(unread) < len(parts))
        return merged.model_copy(update={"model": account, "degraded": [*review.degraded, *self.degraded]})

    def _affordable(self, wanted: Tier, ahead: int) -> Tier:
        longest = self.session.options.llm_queue
        tier: Tier = "code" if ahead >= 2 * longest else "explain" if ahead >= longest and wanted != "code" else wanted
        self.degraded += [_BUSY] * (tier != wanted)
        note("tier", wanted=wanted, tier=tier)
        return tier

    def _guard(self, small: bool) -> Guard:
        checkout, review = self.sources.library.checkout, self.sources.review
        ids = frozenset(finding.id for finding in review.findings) if review else frozenset()
        head = self.sources.code.snapshot.commit
        self.guards.append(Guard(Dossier(self.gateway.window(small)), lambda cited: stands(checkout, cited, head), ids))
        return self.guards[-1]

    def _guard_for(self, draft: Draft, small: bool) -> Guard:
        guard, said = self._guard(small), ""
        for part in draft.parts:
            said = f"{said} {part.text}".strip() if part.text else said
            for number in part.citations:
                guard.dossier.add(
                    draft.citations[number - 1], Priority.SUBJECT, said[-500:] if number == part.citations[0] else ""
                )
            said = "" if part.citations else said
        for citation in draft.context:
            guard.dossier.add(citation, Priority.BACKGROUND)
        return guard

    def _add_design(self, dossier: Dossier, paths: list[str]) -> None:
        """The checks match documents by their words. This adds what is near in meaning."""
        library, review = self.sources.library, self.sources.review
        names = [subject.name for subject in (review.changed if review else []) if subject.path in paths][:5]
        if names and library.checkout.records.documents.all():
            with suppress(Unavailable):
                for citation in self.sources.search(" ".join(words(" ".join(names))), Scope(kinds=["doc"]))[:2]:
                    dossier.add(citation, Priority.RULE)

    def _investigate(self, question: str, draft: Draft) -> Iterator[str | Status]:
        guard, review = self._guard_for(draft, small=False), self.sources.review
        if self.change and review and (parts := parts_of_change(self.change, review, guard.dossier.room)):
            furnish(guard.dossier, self.change, review, next((p for p in parts if draft.focus in p.paths), parts[0]))
        conclusions = yield from investigate(self.session, self.gateway, guard, self.sources, question)
        if conclusions and draft.refused:
            draft.parts, draft.refused, draft.confidence = [], False, 0.6
        for conclusion in conclusions:
            lead = self._dispute(conclusion)[draft.language] if conclusion.disputes else ""
            yield draft.write(lead + conclusion.claim.text, conclusion.claim.citations)

    def _dispute(self, conclusion: Conclusion) -> Phrase:
        disputed = conclusion.disputes
        self.session.contradictions.append(
            Phrase(f"the model disputes {disputed}, which stands", f"模型对 {disputed} 有异议，但该结论仍然保留")
        )
        return Phrase(f"The model disputes {disputed}, which stands: ", f"模型对 {disputed} 有异议（该结论仍然保留）：")

    def _merged(self, review: Review, conclusions: list[Conclusion]) -> Review:
        """The model's findings take new ids, so that those of the checks are the same with a model and without."""
        doubts = [finding for finding in [*review.findings, *review.waived] if finding.verdict != "note"]
        known = {(c.path, c.commit, c.start_line) for finding in doubts for c in finding.citations}
        merged = {finding.id: finding for finding in review.findings}
        own: list[Finding] = []
        for conclusion in conclusions:
            text, citations = conclusion.claim.text, conclusion.claim.citations
            place = citations[0].path, citations[0].commit, citations[0].start_line
            if conclusion.disputes:
                dispute = self._dispute(conclusion) + verbatim(f"{text} ({citations[0].place})")
                merged[conclusion.disputes] = merged[conclusion.disputes].model_copy(
                    update={"dispute": dispute, "dispute_cites_team": any(citation.team for citation in citations)}
                )
            elif conclusion.is_risk and place not in known:
                known.add(place)
                own.append(_model_finding(conclusion))
        return review.model_copy(update={"findings": list(merged.values())}).adding(own)

    def _stopped(self, error: Unavailable, some_done: bool) -> None:
        self.session.incomplete = error.reason
        if not self.gateway.cancel.is_set():
            self.degraded.append(error.reason if some_done else error.reason + _WITHOUT)

    def _account(self, tier: Tier, retrieval: float | None, contributed: bool) -> ModelWork:
        session, gateway = self.session, self.gateway
        passed, dropped = sum(g.passed for g in self.guards), sum(g.dropped for g in self.guards)
        trims = [trim for guard in self.guards for trim in guard.dossier.trims]
        unseen = [
            e.citation.place
            for g in self.guards
            for e in g.dossier.exhibits.values()
            if e.priority <= Priority.SUBJECT and not e.supplied
        ]
        score = confidence(retrieval or 0.0, passed, dropped, session)
        self.degraded += gateway.fallbacks
        return ModelWork(
            tier=tier if gateway.models or passed else "code",
            models=list(gateway.models),
            prompts=list(session.prompts),
            steps=session.steps,
            verified=passed,
            dropped=dropped,
            trims=trims,
            prompt_tokens=gateway.prompt_tokens,
            reply_tokens=gateway.reply_tokens,
            cost=round(gateway.cost, 6),
            confidence=round(score, 2),
            incomplete=session.incomplete if gateway.models or passed or gateway.cancel.is_set() else None,
            needs_human=doubts(score, passed, dropped, session, unseen) if contributed else session.gaps,
        )


def _model_finding(conclusion: Conclusion) -> Finding:
    citations = [c if c.role else c.model_copy(update={"role": roles.EVIDENCE}) for c in conclusion.claim.citations]
    return Finding(
        check="model",
        verdict="may-break",
        title=Phrase("The model suspects: ", "模型认为：") + verbatim(conclusion.claim.text),
        why=Phrase(
            "This is a model's judgement. Its quotes, "
            "names and numbers were checked against the source; its reasoning was not.",
            "这是模型的判断。其中的引文、名称和数字已对照源码核实，但推理本身未经验证。",
        ),
        fix=Phrase("Confirm it at the cited lines, best with a test.", "请在引用的位置加以确认，最好补一个测试。"),
        citations=citations,
        fingerprint=fingerprint("model", citations[0].path, citations[0].quote),
    )

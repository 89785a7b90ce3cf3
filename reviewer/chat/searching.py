"""A message that is answered by searching, and what that does to the conversation's focus."""

import re
from dataclasses import dataclass

from kb.index import Scope
from kb.phrase import Phrase
from kb.terms import words
from retrieval.quotes import Quote
from reviewer.change import Change
from reviewer.chat.answer import Draft
from reviewer.chat.from_request import add_what_was_said
from reviewer.chat.from_search import answer_with_quotes, refuse
from reviewer.chat.intents import SEARCH, points_back
from reviewer.chat.state import State
from reviewer.findings import Finding, Subject
from reviewer.library import Library

_CONTINUES = re.compile(r"(?i)(and|what about|how about)\b|那|还有")
_MATCHED_BY_WORDS = 0.5  # the confidence in a quote that no reranker has judged


@dataclass
class Searching:
    library: Library
    state: State
    change: Change | None
    message: str
    draft: Draft

    def design(self, findings: list[Finding]) -> None:
        """The findings that cite a document or, with none, a search of the documents."""
        state, draft = self.state, self.draft
        for finding in findings:
            if any(citation.kind == "doc" for citation in finding.citations):
                draft.say(finding.title, *finding.citations)
        subjects = [state.subject] if state.subject else state.review.changed[:3] if state.review else []
        if not draft.parts:
            topic = " ".join(word for subject in subjects for word in words(subject.name)) or self.message
            self._quote_or_refuse(topic, Scope(kinds=["doc"]))

    def anything(self) -> None:
        state, message = self.state, self.message
        # "And when does it expire?" is asked of the last topic. A message that stands alone drops it.
        leans_back = state.topic and (points_back(message) or _CONTINUES.match(message))
        quotes = self._quote_or_refuse(message, Scope(), carried=state.topic if leans_back else "")
        if not quotes:  # it may have been a follow-up in words that were not understood, so the focus stays
            if state.finding and self.draft.refused:
                example = Phrase(
                    f'If you meant {state.finding}, name it: "why {state.finding}?"',
                    f"如果你问的是 {state.finding}，请指明，例如：“{state.finding} 为什么重要？”",
                )
                self.draft.say(example)
            return
        best = quotes[0].citations[0]
        is_code = best.kind == "code" and best.section
        state.focus_on(None, Subject(path=best.path, name=best.section) if is_code else None)
        state.intent, state.topic = SEARCH, state.topic if leans_back else message

    def _quote_or_refuse(self, question: str, scope: Scope, carried: str = "") -> list[Quote]:
        considered: list[Quote] = []
        if carried:
            considered = answer_with_quotes(self.library, question, scope, self.draft, carried)
        if not self.draft.parts:
            considered = answer_with_quotes(self.library, question, scope, self.draft)
        if self.state.review and self.state.review.request and scope == Scope():
            searched = bool(self.draft.parts)
            add_what_was_said(self.state.review.request, question, self.draft)
            if self.draft.parts and not searched:
                self.draft.confidence = _MATCHED_BY_WORDS
                return []
        if not self.draft.parts:
            refuse(self.library.checkout.index, scope, considered, self.draft)
            return []
        self._pin_to_head()
        return considered

    def _pin_to_head(self) -> None:
        if self.change:
            for citations in (self.draft.citations, self.draft.context):
                citations[:] = [self.library.pinned(citation, self.change.head) for citation in citations]

"""An answer, and the draft that it is built up in."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

from kb.phrase import Language, Phrase
from kb.types import Citation, Public
from reviewer.findings import ModelWork, Patch, Review, Tier

RETRY_REFUSAL = "A retry cannot repeat a test run, a dismissal or a restoration; send a new message instead."


class Part(Public):
    """A statement, with the evidence for it."""

    text: str
    citations: list[int] = []  # places in the answer's citations, from 1


class Status(Public):
    """What the model is looking at, while an answer is on its way."""

    text: str


class Answer(Public):
    id: str
    conversation: str
    language: Language
    text: str
    notices: list[str] = []  # shown first: a moved or unreachable head, and waivers that changed since
    written: str = ""  # by a model, from the parts
    parts: list[Part]
    refused: bool
    confidence: float
    citations: list[Citation]
    degraded: list[Phrase]
    head: str | None = None  # of the open change, which is where the lines count from
    model: ModelWork | None = None  # when one is configured
    review: Review | None = None  # when the question asked for one
    patch: Patch | None = None  # likewise
    asks_to_confirm: bool = False
    confirmation: str = ""  # the message that confirms exactly what this answer asks
    performed_action: bool = False  # it ran tests or changed a waiver, so it cannot be retried
    dismissal_states: dict[str, bool] = {}  # by finding id: whether the parts describe it as dismissed
    unanswered: bool = False  # refused because no source has the answer


@dataclass
class Draft:
    language: Language
    written: str = ""
    parts: list[Part] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    context: list[Citation] = field(default_factory=list)  # the passages around those quoted, for a model to read
    tier: Tier = "code"  # what the question calls for, should a model be configured
    focus: str = ""  # the path in focus
    model: ModelWork | None = None
    degraded: list[Phrase] = field(default_factory=list)
    refused: bool = False
    confidence: float = 1.0
    review: Review | None = None
    patch: Patch | None = None
    notices: list[str] = field(default_factory=list)
    confirmation: str = ""
    performed_action: bool = False
    dismissal_states: dict[str, bool] = field(default_factory=dict)
    unanswered: bool = False

    def say(self, text: Phrase | str, *citations: Citation) -> None:
        self.parts.append(
            Part(text=text if isinstance(text, str) else text[self.language], citations=self._cite(citations))
        )

    def write(self, sentence: str, citations: list[Citation]) -> str:
        """Add a model's verified sentence, with marks that code has numbered. Gives the text that was added."""
        shown = len(self.citations)
        numbers = self._cite(citations)
        if new := [number for number in numbers if number > shown]:
            self.parts.append(Part(text="", citations=new))
        added = f"{' ' * bool(self.written)}{sentence} {''.join(f'[{number}]' for number in numbers)}"
        self.written += added
        return added

    def _cite(self, citations: Sequence[Citation]) -> list[int]:
        self.citations += [citation for citation in dict.fromkeys(citations) if citation not in self.citations]
        return [self.citations.index(citation) + 1 for citation in dict.fromkeys(citations)]

    def refuse(self, text: Phrase) -> None:
        self.say(text)
        self.refused, self.confidence = True, 0.0

    def finish(self, answer_id: str, conversation: str, head: str | None) -> Answer:
        degraded = list(dict.fromkeys(self.degraded))
        blocks = [*self.notices, self.written, *map(self._as_text, self.parts)] + [
            degraded_line(reason)[self.language] for reason in degraded
        ]
        blocks += [patch_line(self.patch)[self.language], self.patch.diff] if self.patch else []
        blocks += [remark[self.language] for remark in self.model.remarks()] if self.model else []
        return Answer(
            id=answer_id,
            conversation=conversation,
            language=self.language,
            text="\n\n".join(filter(None, blocks)),
            notices=self.notices,
            written=self.written,
            parts=self.parts,
            refused=self.refused,
            confidence=round(self.confidence, 2),
            citations=self.citations,
            degraded=degraded,
            head=head,
            model=self.model,
            review=self.review,
            patch=self.patch,
            unanswered=self.refused and self.unanswered,
            asks_to_confirm=bool(self.confirmation),
            confirmation=self.confirmation,
            performed_action=self.performed_action,
            dismissal_states=self.dismissal_states,
        )

    def _as_text(self, part: Part) -> str:
        lines = [part.text] if part.text else []
        for number in part.citations:
            citation = self.citations[number - 1]
            lines += [f"[{number}] {citation.place}", textwrap.indent(dedented(citation.quote), "    ")]
        return "\n".join(lines)


def degraded_line(reason: Phrase) -> Phrase:
    return Phrase("Degraded: ", "降级运行：") + reason + Phrase(".", "。")


def patch_line(patch: Patch) -> Phrase:
    by = Phrase("code", "代码") if patch.by == "code" else Phrase("the model", "模型")
    line = Phrase(
        f"A patch by {by.en}. It applies, parses, and clears the finding on a second review; no test was run.",
        f"由{by.zh}生成的补丁。它能应用、能解析，再次审查时该问题已消失；没有运行测试。",
    )
    return line + Phrase(" Needs a person: ", "需要人工确认：") + patch.needs_person if patch.needs_person else line


def dedented(quote: str) -> str:
    return textwrap.dedent(quote).strip("\n")

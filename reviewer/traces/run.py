"""One answer or review while it is being recorded, and the trace that it ends as."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from kb.errors import BadInput
from kb.tracing.recorder import Recording
from kb.tracing.trace import Facts, Outcome, Trace
from reviewer.chat.answer import Answer
from reviewer.findings import Review


@dataclass
class Run:
    kind: Literal["answer", "review"]
    owner: str
    conversation: str | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    recording: Recording = field(default_factory=Recording)
    result: Answer | Review | None = None
    outcome: Outcome = "cancelled"  # which is what a closed generator or Ctrl-C leaves

    @contextmanager
    def timed(self, facts: Facts) -> Iterator[None]:
        try:
            with self.recording.step(self.kind, facts):
                yield
                if self.result:
                    self.recording.begin("result", _summary(self.result))
        except Exception as error:
            self.outcome = "rejected" if isinstance(error, BadInput) else "failed"
            raise
        self.outcome = "cancelled" if self.cancel.is_set() else "done"

    def trace(self, repository: str) -> Trace:
        recording, result = self.recording, self.result
        return Trace(
            id=recording.id,
            kind=self.kind,
            repository=repository,
            owner=self.owner,
            conversation=self.conversation,
            started=recording.started,
            outcome=self.outcome,
            steps=recording.steps,
            result=result.public(result.language if isinstance(result, Answer) else "en") if result else None,
            inputs=recording.inputs,
        )


def _summary(result: Answer | Review) -> Facts:
    review = result.review if isinstance(result, Answer) else result
    facts: Facts = {}
    if isinstance(result, Answer):
        facts = {"refused": result.refused, "confidence": result.confidence}
        facts |= {} if review else {"text": result.text}
    if review:
        facts["findings"] = [f"{finding.id} {finding.verdict}: {finding.title.en}" for finding in review.findings]
        facts["dismissed"] = [finding.id for finding in review.waived]
    facts["degraded"] = [reason.en for reason in result.degraded]
    if model := result.model or (review.model if review else None):
        facts |= {"tokens": model.prompt_tokens + model.reply_tokens, "cost": model.cost}
        facts["needs_human"] = [doubt.en for doubt in model.needs_human]
    return facts

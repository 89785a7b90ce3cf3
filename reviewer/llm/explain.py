"""The middle tier: a small model puts evidence that is already found into plain words."""

import re
from collections.abc import Iterator

from reviewer.llm.gateway import Gateway
from reviewer.llm.guards import MARK, Guard, Verified, sentences
from reviewer.llm.session import Session

_MOST_SENTENCES = 6
_MOST_DROPPED = 6  # a model that writes nothing true is not heard out


def explain(session: Session, gateway: Gateway, guard: Guard, question: str) -> Iterator[Verified]:
    """Each sentence as soon as it has passed. A reply with no usable one gets one more try."""
    messages = guard.dossier.messages(session.prompt("explain"), session.memory, f"Question: {question}")
    seen = set()
    for attempt in (1, 2):
        reply = ""
        for sentence in sentences(gateway.stream(messages)):
            reply += sentence
            text = MARK.sub("", sentence).strip().lstrip("-*# ")
            if not re.search(r"\w", text) or text in seen:
                continue
            seen.add(text)
            numbers = [int(number) for marks in MARK.findall(sentence) for number in re.findall(r"\d+", marks)]
            if verified := guard.verify(text, numbers):
                yield verified
            if guard.passed >= _MOST_SENTENCES or guard.dropped >= _MOST_DROPPED * attempt:
                break
        if guard.passed:
            return
        messages = session.with_repair(
            messages, reply, "no sentence both ended in evidence numbers and kept to that evidence"
        )

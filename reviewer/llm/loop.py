"""The top tier: plan, call a tool, observe, revise, and end in claims that the guard has passed."""

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from kb.errors import BadInput, Unavailable, field_problem
from kb.phrase import Phrase
from kb.secrets import mask_personal
from kb.tracing import recorder
from kb.tracing.trace import Facts
from reviewer.chat.answer import Status
from reviewer.llm.dossier import Priority
from reviewer.llm.gateway import Gateway, Messages
from reviewer.llm.guards import Guard, Verified
from reviewer.llm.session import Session
from reviewer.llm.tools import TOOLS, Sources, Tool, describe_tools

_TOOL_ATTEMPTS = 3
_MOST_CLAIMS = 8
_FINISH = "No more tools can be used. Finish now, with the claims that the evidence supports."
_UNREADABLE = Phrase(
    "the model's reply was not in the required form, even after a repair", "模型的回复不符合要求的格式，修正后仍然如此"
)
_REPEATED = Phrase("the model repeated a call", "模型重复了同一次调用")
_OUT_OF_STEPS = Phrase("the model reached its limit of steps", "模型用完了允许的步数")


class _Claim(BaseModel):
    text: str
    evidence: int
    quote: str = Field(min_length=1)
    also: list[int] = []
    risk: bool = False
    disputes: str | None = None


class _Step(BaseModel):
    plan: str = ""
    tool: str | None = None
    arguments: dict[str, Any] = {}
    claims: list[_Claim] | None = None

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.claims is None and self.tool not in TOOLS:
            raise ValueError(f"give claims, or one of the tools {', '.join(TOOLS)}")
        return self

    def call(self) -> Tool | None:
        return TOOLS[self.tool].model_validate(self.arguments) if self.tool in TOOLS and not self.claims else None


@dataclass(frozen=True)
class Conclusion:
    claim: Verified
    is_risk: bool
    disputes: str | None  # a finding's id


def investigate(
    session: Session, gateway: Gateway, guard: Guard, sources: Sources, question: str
) -> Generator[Status, None, list[Conclusion]]:
    """At a limit it asks once for the best result so far. Raises `Unavailable` when the model cannot give one."""
    instructions = session.prompt("investigate", tools=describe_tools(sources))
    notes: list[str] = []
    called: set[Tool] = set()
    limit = None
    while True:
        closing = "\n".join([*notes, f"Question: {question}", *[_FINISH] * bool(limit)])
        step, call = _next_step(session, gateway, guard.dossier.messages(instructions, session.memory, closing))
        if call is None or limit:
            session.incomplete = session.incomplete or limit
            return _conclusions(guard, step.claims or [])
        if call in called:
            limit = _REPEATED
            continue
        called.add(call)
        action = f"{step.tool}({', '.join(f'{name}={value!r}' for name, value in call)})"
        yield Status(text=step.tool or "")
        with recorder.step("tool", tool=step.tool, call=mask_personal(action)) as facts:
            outcome = _observe(session, guard, sources, call, step.tool or "", facts)
        notes.append(f"Step {len(called)}. Plan: {step.plan[:200]!r}. {action} gave {outcome}.")
        session.steps.append(step.tool or "")
        limit = _OUT_OF_STEPS if len(called) >= session.options.llm_steps else None


def _next_step(session: Session, gateway: Gateway, messages: Messages) -> tuple[_Step, Tool | None]:
    for _ in range(2):
        reply = gateway.complete(messages).rpartition("</think>")[2]
        found = re.search(r"\{.*\}", reply, re.S)  # models without a JSON mode wrap it in prose or a fence
        try:
            step = _Step.model_validate_json(found[0] if found else reply)
            return step, step.call()
        except ValidationError as error:
            problem = field_problem(error.errors()[0])
            recorder.note("unreadable reply", problem=mask_personal(problem))
            messages = session.with_repair(messages, reply, problem)
    raise Unavailable(_UNREADABLE)


def _observe(session: Session, guard: Guard, sources: Sources, call: Tool, name: str, facts: Facts) -> str:
    if not call.is_offered(sources):
        facts["refused"] = "that tool is not on offer"
        return "an error: that tool is not on offer"
    for _ in range(_TOOL_ATTEMPTS):
        try:
            found = call.run(sources)
        except Exception as error:  # whatever went wrong, the investigation goes on with the gap stated
            if type(error) is BadInput:  # the model's own mistake, which no retry mends
                facts["refused"] = mask_personal(str(error))
                return f"an error: {error}"
            facts.setdefault("failures", []).append(recorder.described(error))
            continue
        facts["found"] = [citation.place for citation in found]
        for exhibit in guard.dossier.exhibits.values():
            exhibit.priority = Priority.OBSERVED if exhibit.priority is Priority.LATEST else exhibit.priority
        return (
            f"evidence {[guard.dossier.add(citation, Priority.LATEST) for citation in found]}" if found else "nothing"
        )
    facts["error"] = "it failed each time"
    session.gaps.append(
        Phrase(
            f"the tool `{name}` failed three times, so what it would show is unknown",
            f"工具 `{name}` 连续三次失败，无法得知它的结果",
        )
    )
    return "a failure; do without it"


def _conclusions(guard: Guard, claims: list[_Claim]) -> list[Conclusion]:
    conclusions = []
    for claim in claims[:_MOST_CLAIMS]:
        disputes = claim.disputes if claim.disputes in guard.finding_ids else None
        if verified := guard.verify(claim.text, [claim.evidence, *claim.also], claim.quote, disputing=bool(disputes)):
            conclusions.append(Conclusion(verified, claim.risk and not disputes, disputes))
    return conclusions

"""Asking a model for a patch. Its edits may touch only the lines that it was shown, in files that the finding cites."""

import re
from collections.abc import Callable

from pydantic import BaseModel, Field, ValidationError

from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding, Patch, Review
from reviewer.fixes.rewrites import NoPatch, Rewrite, cited_in_head
from reviewer.llm.dossier import Dossier, Priority
from reviewer.llm.session import Session

AskModel = Callable[[list[dict[str, str]]], str]

_MOST_EDITS = 10
_MOST_LINES = 40
_MOST_CHARACTERS = 2000
_WINDOW = 4096  # which any server takes, and a small edit needs no more
_AROUND = 6
_TOP_LINES = 25  # where the imports are
_EDITABLE = "editable"


class _Edit(BaseModel):
    path: str = Field(max_length=1000)
    old: str = Field(min_length=1, max_length=_MOST_CHARACTERS)
    new: str = Field(max_length=_MOST_CHARACTERS)


class _Reply(BaseModel):
    edits: list[_Edit] = Field(max_length=_MOST_EDITS)


def patch_from_model(
    change: Change, review: Review, finding: Finding, ask_model: AskModel, verify: Callable[[list[Rewrite]], Patch]
) -> Patch:
    """A refused edit gets one more try, with the reason. Raises `NoPatch` or `Unavailable`."""
    review = change.masker.mask_review(review)
    finding = review.finding(finding.fingerprint) or finding
    session, dossier = Session(change.options, [f"The change: {review.summary.en}"]), _evidence(change, finding)
    instructions = session.prompt("patch", edits=str(_MOST_EDITS), lines=str(_MOST_LINES))
    messages = dossier.messages(instructions, session.memory, f"Finding: {finding.title.en}. {finding.why.en}")
    shown = [e.citation for e in dossier.exhibits.values() if e.supplied and e.remark == _EDITABLE]
    if not shown:
        raise NoPatch("it cites no lines that a model could be given to edit", "它没有引用可以交给模型修改的代码行")
    for may_retry in (True, False):
        reply = ask_model(messages).rpartition("</think>")[2]
        try:
            if not (edits := _edits(reply)):
                break
            return verify([_located(change, shown, edit) for edit in edits])
        except NoPatch as refusal:
            if not may_retry:
                reason = refusal.reason
                raise NoPatch(
                    f"the model's edit was refused, as {reason.en}", f"模型的修改未被采用，{reason.zh}"
                ) from None
            messages = session.with_repair(messages, reply, change.masker.mask_phrase(refusal.reason).en)
    raise NoPatch("the model found no edit that it was sure of", "模型没有找到有把握的修改")


def _evidence(change: Change, finding: Finding) -> Dossier:
    dossier, editable = Dossier(change.options.llm_window or _WINDOW), cited_in_head(change.head, finding)

    def add(path: str, first: int, last: int, priority: Priority) -> None:
        span = change.cite_new(path, max(1, first), roles.EVIDENCE, min(last, len(change.head.lines(path))))
        dossier.add(span, priority, _EDITABLE)

    for cited in editable:
        line = cited.start_line or 1
        add(cited.path, line - _AROUND, (cited.end_line or line) + _AROUND, Priority.SUBJECT)
    for cited in finding.citations:
        if cited not in editable:
            dossier.add(cited, Priority.RULE)
    for edit in change.edits:
        if edit.old and finding.subject and edit.old.qualified == finding.subject.name:
            last = min(edit.old.end_line, edit.old.line + _MOST_LINES)
            dossier.add(change.cite_old(edit.old.file.path, edit.old.line, roles.WAS, last), Priority.OBSERVED)
    for path in dict.fromkeys(cited.path for cited in editable):
        add(path, 1, _TOP_LINES, Priority.BACKGROUND)
    return dossier


def _edits(reply: str) -> list[_Edit]:
    try:
        edits = _Reply.model_validate_json(reply[reply.find("{") : reply.rfind("}") + 1]).edits
    except ValidationError as error:
        raise NoPatch("it was not in the required form and size", "它不符合要求的格式或大小") from error
    if sum(max(edit.old.count("\n"), edit.new.count("\n")) + 1 for edit in edits) > _MOST_LINES:
        raise NoPatch(f"it is longer than {_MOST_LINES} lines", f"它超过了 {_MOST_LINES} 行")
    return edits


def _located(change: Change, shown: list[Citation], edit: _Edit) -> Rewrite:
    spans = [range(c.start_line or 1, (c.end_line or 1) + 1) for c in shown if c.path == edit.path]
    if not spans:
        raise NoPatch("it touches a file that the finding does not cite", "它修改了该问题没有引用的文件")
    source, old = (change.head.text(edit.path) or "").encode(errors="replace"), edit.old.encode()
    lines, places = {line for span in spans for line in span}, []
    line = done = 0
    for found in re.finditer(re.escape(old), source):
        line, done = line + source.count(b"\n", done, found.start()), found.start()
        if lines.issuperset(range(line + 1, line + 2 + old.rstrip(b"\n").count(b"\n"))):
            places.append(found.span())
    if len(places) != 1:
        raise NoPatch(
            "the text that it replaces is not in the evidence exactly once", "被替换的文本在证据中不是恰好出现一次"
        )
    return Rewrite(edit.path, *places[0], edit.new.replace("\r\n", "\n"))

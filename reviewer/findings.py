"""What a review says."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from pydantic import computed_field

from kb.phrase import Phrase, counted, verbatim
from kb.records.waivers import Waiver
from kb.types import Citation, Public
from reviewer.forge.request import Anchor, Request

Verdict = Literal["breaks", "may-break", "note"]
Column = Literal["changed", "user", "test"]
Tier = Literal["code", "explain", "investigate"]
VERDICTS: dict[Verdict, Phrase] = {  # the gravest first
    "breaks": Phrase("breaks", "会破坏"),
    "may-break": Phrase("may break", "可能破坏"),
    "note": Phrase("note", "提示"),
}
_WITHHELD_TITLE = Phrase("The model suspects a conflict with a team document", "模型怀疑改动与团队文档冲突")
_WITHHELD_DISPUTE = Phrase(
    "The model disputes this finding, which stands, on the evidence of a team document.",
    "模型依据团队文档对此有异议（该结论仍然保留）。",
)


class Subject(Public):
    """The definition that a finding is about, and so what "it" means in a follow-up."""

    path: str
    name: str  # qualified: `Class.method`


class Patch(Public):
    """A fix that a second review has verified."""

    diff: str  # applies to the change's head with `git apply`
    by: Literal["code", "model"]
    lines: int
    needs_person: Phrase | None = None  # it is long, or crosses modules


class Finding(Public):
    id: str = ""  # F1, F2...: its place in one review
    check: str
    verdict: Verdict
    title: Phrase
    why: Phrase  # what goes wrong and, unless it is proved, what is in doubt
    fix: Phrase | None = None
    patch: Patch | None = None
    citations: list[Citation]
    subject: Subject | None = None
    dispute: Phrase | None = None  # a model's objection, which is shown and changes nothing
    dispute_cites_team: bool = False  # whether `dispute` rests on a team document
    anchor: Anchor | None = None  # the changed line that it rests on
    waiver: Waiver | None = None
    fingerprint: str

    def without_team_text(self) -> Finding:
        """With the location of each team document that it cites, and neither its quote nor a model's paraphrase."""
        citations = [cited.model_copy(update={"quote": ""}) if cited.team else cited for cited in self.citations]
        update: dict[str, object] = {"citations": citations}
        if self.check == "model" and any(cited.team for cited in citations):
            update["title"] = _WITHHELD_TITLE
        if self.dispute_cites_team:
            update["dispute"] = _WITHHELD_DISPUTE
        return self.model_copy(update=update)


def gravity(finding: Finding) -> int:
    """For sorting, the gravest first."""
    return list(VERDICTS).index(finding.verdict)


def fingerprint(*cause: object) -> str:
    """Name a cause by what it is, never by a line number or the change's commit, so that it survives a rebase."""
    return hashlib.sha256(repr(cause).encode()).hexdigest()[:16]


class Unchecked(Public):
    path: str
    reason: Phrase
    fatal: bool = False  # an unread file, a limit or an unusable input could hide a finding
    for_model: bool = False  # it is no gap once a model has read the change


class Affected(Public):
    path: str
    line: int
    reason: Phrase


class SuggestedTest(Public):
    path: str
    name: str
    line: int
    reason: Phrase
    command: str


class Node(Public):
    """A definition in the blast radius."""

    column: Column
    name: str
    citation: Citation
    uses: list[int]  # places among the nodes
    broken: bool = False


class ModelWork(Public):
    """What a language model did for an answer or a review."""

    tier: Tier
    models: list[str]
    prompts: list[str]
    steps: list[str]  # the tools that it called
    verified: int  # claims
    dropped: int
    trims: list[str]  # what was left out to fit its window
    prompt_tokens: int
    reply_tokens: int
    cost: float
    confidence: float
    incomplete: Phrase | None
    needs_human: list[Phrase]

    def remarks(self) -> list[Phrase]:
        models, tokens = ", ".join(self.models), self.prompt_tokens + self.reply_tokens
        ran = {
            "code": Phrase("By code alone", "仅由代码得出"),
            "explain": Phrase(f"Explained by {models or 'the model'}", f"由 {models or '模型'} 解释"),
            "investigate": Phrase(
                f"Investigated by {models} in {counted(len(self.steps), 'step')}",
                f"由 {models} 调查了 {len(self.steps)} 步",
            ),
        }[self.tier]
        if self.dropped:
            ran += Phrase(
                f"; {counted(self.dropped, 'unsupported claim')} dropped", f"；已丢弃 {self.dropped} 条没有依据的说法"
            )
        if tokens:
            ran += Phrase(f"; {tokens:,} tokens", f"；{tokens:,} 个 token") + verbatim(
                f" ({self.cost:.4f})" * bool(self.cost)
            )
        lines = [Phrase("Needs a human: ", "需要人工确认：") + doubt for doubt in self.needs_human]
        lines += [Phrase("Incomplete: ", "结果不完整：") + self.incomplete] if self.incomplete else []
        return [line + Phrase(".", "。") for line in [*lines, ran]]


class Review(Public):
    id: str = ""  # of its trace; in a conversation, the answer's
    change: str
    base: str
    head: str
    summary: Phrase
    findings: list[Finding]
    affected: list[Affected]
    tests: list[SuggestedTest]
    unchecked: list[Unchecked]
    degraded: list[Phrase]
    coverage: Phrase  # how much was checked
    changed: list[Subject]
    radius: list[Node] = []
    waived: list[Finding] = []  # dismissed, and so not among the findings
    model: ModelWork | None = None
    request: Request | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_complete(self) -> bool:
        """The one rule that the exit status and every report follow."""
        return not any(gap.fatal for gap in self.unchecked)

    def without_team_text(self) -> Review:
        """For publication: more people may read a request or a CI job's output than may read the team's documents."""
        findings = [finding.without_team_text() for finding in self.findings]
        waived = [finding.without_team_text() for finding in self.waived]
        return self.model_copy(update={"findings": findings, "waived": waived})

    def adding(self, results: Iterable[Finding | Unchecked]) -> Review:
        """With more findings and gaps. Those that it had keep their ids."""
        found, every = list(results), [*self.findings, *self.waived]
        known = {finding.fingerprint for finding in every}
        new = {f.fingerprint: f for f in found if isinstance(f, Finding) and f.fingerprint not in known}.values()
        first = max((int(finding.id[1:]) for finding in every), default=0) + 1
        numbered = [finding.model_copy(update={"id": f"F{number}"}) for number, finding in enumerate(new, first)]
        gaps = list(dict.fromkeys([*self.unchecked, *(gap for gap in found if isinstance(gap, Unchecked))]))
        return self.model_copy(update={"findings": sorted([*self.findings, *numbered], key=gravity), "unchecked": gaps})

    def finding(self, name: str | None) -> Finding | None:
        """By id or fingerprint, dismissed or not."""
        return next((f for f in [*self.findings, *self.waived] if name in (f.id, f.fingerprint)), None)

    def reaches(self, verdict: Verdict) -> bool:
        """Whether any finding is at least this grave."""
        order = list(VERDICTS)
        return any(order.index(finding.verdict) <= order.index(verdict) for finding in self.findings)

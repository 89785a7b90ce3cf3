"""A review or an answer as Markdown that is safe to paste into a forge."""

import re

from app.reports.inert import block, code, link, prose
from app.reports.wording import one_line, remarks
from kb.phrase import Language, Phrase
from kb.types import Citation
from reviewer.chat.answer import Answer, dedented, patch_line
from reviewer.chat.from_review import RUN_FIRST, closing_lines, no_findings
from reviewer.findings import VERDICTS, Finding, Patch, Review

_CITED = {"breaks": 6, "may-break": 6, "note": 3}


def markdown_report(review: Review, language: Language = "en", most: int | None = None) -> str:
    """`most` is how many findings there is room for."""
    blocks = [f"## {Phrase('What this change could break', '这个改动可能破坏什么')[language]}"]
    if request := review.request:
        blocks.append(f"{link(request.label, request.url)} {prose(request.title)}".strip())
    blocks.append(prose(review.summary[language]))
    if remark := no_findings(review):
        blocks.append(f"**{remark[language].rstrip('.。')}**")
    blocks += [finding_markdown(finding, language) for finding in review.findings[:most]]
    if more := len(review.findings) - len(review.findings[:most]):
        blocks.append(Phrase(f"**{more} more did not fit here**", f"**另有 {more} 条未能列出**")[language])
    for label, items in closing_lines(review):
        shown = code if label == RUN_FIRST else prose
        blocks += [f"**{label[language]}**", "\n".join(f"- {shown(item[language])}" for item in items)]
    blocks += [prose(remark[language]) for remark in [*remarks(review), review.coverage]]
    return "\n\n".join(blocks) + "\n"


def finding_markdown(finding: Finding, language: Language) -> str:
    cited = finding.citations[: _CITED[finding.verdict]]
    evidence = [_evidence(citation, language) for citation in cited]
    if more := len(finding.citations) - len(cited):
        evidence.append(Phrase(f"- and {more} more", f"- 另有 {more} 处")[language])
    explained = finding.verdict != "note"
    blocks = [
        f"**{prose(finding.id)} · {VERDICTS[finding.verdict][language]}** · {prose(finding.title[language])}",
        prose(finding.why[language]) if explained else "",
        "\n".join(evidence),
        prose((Phrase("Fix: ", "修复：") + finding.fix)[language]) if finding.fix and explained else "",
        prose(finding.dispute[language]) if finding.dispute else "",
        _patch(finding.patch, language),
    ]
    return "\n\n".join(filter(None, blocks))


def _patch(patch: Patch | None, language: Language) -> str:
    return f"- {prose(patch_line(patch)[language])}\n\n{block(patch.diff, '  ')}" if patch else ""


def _evidence(citation: Citation, language: Language) -> str:
    role = prose(citation.role[language]) if citation.role else ""
    return " ".join(filter(None, ["-", role, link(citation.place, citation.url), code(one_line(citation))]))


def answer_markdown(answer: Answer) -> str:
    # A model's sentences end in marks such as [1][2], which would otherwise become code.
    pieces = re.split(r"((?:\[\d+\])+)", answer.written)
    blocks = [" ".join(p.replace("[", r"\[") if at % 2 else prose(p) for at, p in enumerate(pieces) if p.strip())]
    for part in answer.parts:
        blocks += map(prose, part.text.splitlines())
        for number in part.citations:
            citation = answer.citations[number - 1]
            blocks.append(rf"- \[{number}] {link(citation.place, citation.url)}")
            blocks.append(block(dedented(citation.quote), "  "))
    blocks.append(_patch(answer.patch, answer.language))
    blocks += [prose(remark[answer.language]) for remark in remarks(answer)]
    return "\n\n".join(filter(None, blocks)) + "\n"

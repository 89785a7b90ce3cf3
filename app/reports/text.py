"""A review for a terminal."""

import textwrap

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from app.reports.wording import one_line
from kb.phrase import Language, Phrase
from reviewer.chat.answer import degraded_line, patch_line
from reviewer.chat.from_review import closing_lines, no_findings
from reviewer.findings import VERDICTS, Finding, Review

_STYLES = {"breaks": "bold red", "may-break": "bold yellow", "note": "blue"}
_CITED = 6


def text_report(review: Review, language: Language = "en") -> Text:
    report = Text()
    if request := review.request:
        report.append(request.label, Style(color="cyan", link=request.url)).append(f" {request.title}".rstrip() + "\n")
    report.append(f"{review.summary[language]}\n", "bold")
    if remark := no_findings(review):
        report.append(f"\n{remark[language]}\n")
    for finding in review.findings:
        _add_finding(report, finding, language)
    report.append("\n")
    for label, items in closing_lines(review):
        report.append(_padded(label[language], 15), "bold").append(
            f"\n{' ' * 15}".join(item[language] for item in items) + "\n"
        )
    for reason in review.degraded:
        report.append(f"{degraded_line(reason)[language]}\n", "yellow")
    for remark in review.model.remarks() if review.model else ():
        report.append(f"{remark[language]}\n")
    traced = Phrase(f"; id {review.id}", f"；编号 {review.id}")
    return report.append((review.coverage + traced if review.id else review.coverage)[language], "dim")


def _add_finding(report: Text, finding: Finding, language: Language) -> None:
    report.append(f"\n{finding.id:<4}").append(
        _padded(VERDICTS[finding.verdict][language], 11), _STYLES[finding.verdict]
    )
    report.append(f"{finding.title[language]}\n")
    for citation in finding.citations[:_CITED]:
        report.append("      " + _padded(citation.role[language] if citation.role else "", 9), "dim")
        report.append(citation.place, Style(color="cyan", link=citation.url or None))
        report.append(f"   {one_line(citation)}\n")
    if (more := len(finding.citations) - _CITED) > 0:
        report.append(Phrase(f"      and {more} more\n", f"      另有 {more} 处\n")[language], "dim")
    if finding.dispute:
        report.append(f"      {finding.dispute[language]}\n", "italic")
    if finding.patch:
        report.append(f"      {patch_line(finding.patch)[language]}\n", "dim")
        report.append(textwrap.indent(finding.patch.diff.replace("\r\n", "\n"), "        "))


def _padded(label: str, width: int) -> str:
    return label + " " * max(1, width - cell_len(label))

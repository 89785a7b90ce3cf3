"""A change as exhibits, in parts that fit the window, the riskiest first."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from indexer.chunks.window import size
from indexer.files import is_document, is_test
from indexer.git.diff import FileChange, Hunk
from indexer.syntax.references import references
from indexer.syntax.symbols import definitions_in, line_of
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Review
from reviewer.forge.request import Request
from reviewer.llm.dossier import Dossier, Priority
from reviewer.rules.citing import cite_rule, covering
from reviewer.tokens import words_in

_RISK = {"breaks": 100, "may-break": 30, "note": 2}
_AROUND = 20  # lines of the enclosing definition on each side of a hunk
_PIECE = 40  # a longer hunk is given in pieces of this many lines
_SIGNATURES = 6
_REMARKS = 4
_SAID_CHARACTERS = 800
_LABEL_TOKENS = 50
_HUNKS_SHARE = 0.35  # of the room; the rest is for the instructions, the findings and what the tools bring


@dataclass
class Part:
    hunks: list[tuple[FileChange, Hunk]] = field(default_factory=list)
    exhibits: list[tuple[Citation, str]] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(file.path for file, _ in self.hunks))


def parts_of_change(change: Change, review: Review, room: int) -> list[Part]:
    risk: Counter[str] = Counter()
    for finding in review.findings:
        risk.update(dict.fromkeys({citation.path for citation in finding.citations}, _RISK[finding.verdict]))
    weightiest = {edit.file.path: edit.weight for edit in sorted(change.source_edits, key=lambda edit: edit.weight)}
    risk.update({path: round(10 * weight) for path, weight in weightiest.items()})
    parts, left = [], 0
    for file in sorted(change.written, key=lambda f: (is_test(f.path) or is_document(f.path), -risk[f.path], f.path)):
        for hunk in (piece for whole in file.hunks for piece in _pieces(whole)):
            exhibits = list(_hunk_exhibits(change, file, hunk))
            needed = sum(size(citation.quote) + _LABEL_TOKENS for citation, _ in exhibits)
            if needed > left:
                parts.append(Part())
                left = int(room * _HUNKS_SHARE)
            parts[-1].hunks.append((file, hunk))
            parts[-1].exhibits += exhibits
            left -= needed
    return parts


def _pieces(hunk: Hunk) -> list[Hunk]:
    starts = range(0, max(len(hunk.old), len(hunk.new)), _PIECE)
    return [Hunk(hunk.old[at : at + _PIECE], hunk.new[at : at + _PIECE]) for at in starts]


def _hunk_exhibits(change: Change, file: FileChange, hunk: Hunk) -> Iterator[tuple[Citation, str]]:
    if file.new_lines:
        first, last = (max(1, min(line, len(file.new_lines))) for line in (hunk.new.start, hunk.new.stop - 1))
        parsed = change.parsed(file)[1]
        around = parsed and (parsed.at_line(first) or parsed.at_line(last))
        start, end = (around.line, around.end_line) if around else (first - 3, last + 3)
        reach = max(3, _AROUND - len(hunk.new) // 2)
        start, end = max(1, first - reach, min(start, first)), min(len(file.new_lines), last + reach, max(end, last))
        written = f"lines {first} to {last} are new" if hunk.new else f"lines were removed above line {hunk.new.start}"
        yield change.cite_new(file.path, start, roles.CHANGED, end), written
    if hunk.old:
        yield change.cite_old(file.old_path or "", hunk.old.start, roles.REMOVED, hunk.old[-1]), ""


def _add_what_was_said(dossier: Dossier, request: Request, paths: list[str]) -> None:
    for name, text in (("title", request.title), ("description", request.description)):
        if text:
            dossier.add(request.cite(text[:_SAID_CHARACTERS]), Priority.OBSERVED, f"the request's {name}, unverified")
    for remark in [remark for remark in request.discussion if remark.path in ("", *paths)][-_REMARKS:]:
        dossier.add(request.cite(remark.text[:_SAID_CHARACTERS], remark), Priority.BACKGROUND, "a comment, unverified")


def furnish(dossier: Dossier, change: Change, review: Review, part: Part) -> None:
    """Each hunk in its enclosing syntax, the rules and history that bear on its file, and the signatures it uses."""
    for citation, remark in part.exhibits:
        dossier.add(citation, Priority.SUBJECT, remark)
    if review.request:
        _add_what_was_said(dossier, review.request, part.paths)
    for rule in covering(change, part.paths):
        for citation in cite_rule(change, rule) if rule.guidance else ():
            dossier.add(citation, Priority.RULE, f"for the team's rule {rule.id}: going against it is a risk")
    for finding in review.findings:
        if finding.check == "related-documents" or any(citation.path in part.paths for citation in finding.citations):
            for citation in finding.citations[:4]:
                priority = Priority.RULE if citation.kind == "doc" else Priority.BACKGROUND
                dossier.add(citation, priority, f"{finding.id}: {finding.title.en}")
    for file, hunk in part.hunks:
        parsed = change.parsed(file)[1]
        names = sorted(words_in(file.added[line] for line in hunk.new))
        nodes = (
            [node for name in names for node in references(parsed, name) if line_of(node) in hunk.new] if parsed else []
        )
        used = {
            d: None
            for node in nodes
            if parsed
            for d in definitions_in(change.after.resolve(parsed, node))
            if not d.scope
        }
        for definition in list(used)[:_SIGNATURES]:
            body = definition.part("body")
            end = min(line_of(body), definition.line + 8) if body else definition.line
            dossier.add(definition.file.cite(definition.line, max(end, definition.line)), Priority.SIGNATURE)

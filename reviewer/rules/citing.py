"""A team rule as evidence: its lines in the rules file, and the document behind it."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from indexer.syntax.source_file import cite_lines
from kb.phrase import Phrase, verbatim
from kb.secrets import mask
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.rules.loading import RULES_FILE, rules_at
from reviewer.rules.patterns import grammar_of
from reviewer.rules.rule import Rule

RULE = Phrase("rule", "规则")
_HEADING = re.compile(r"#{1,6} +(.*)")
_PARAGRAPH_LINES = 6


def covering(change: Change, paths: Sequence[str]) -> list[Rule]:
    """The team's rules that bear on any of these files."""
    book = rules_at(change.base)
    return [rule for rule in book.team if rule.id not in book.disabled and any(_bears_on(rule, p) for p in paths)]


def _bears_on(rule: Rule, path: str) -> bool:
    return rule.covers(path) and (not rule.shapes or any(grammar_of(syntax, path) for syntax in rule.shapes))


def rules_for(change: Change) -> list[tuple[Phrase, list[Citation]]]:
    """Each team rule that covers the changed paths, with its citations."""
    rules = covering(change, sorted(change.paths))
    return [(verbatim(f"`{rule.id}`: ") + rule.says, cite_rule(change, rule)) for rule in rules]


def cite_rule(change: Change, rule: Rule) -> list[Citation]:
    """Nothing for a default rule, which the repository does not hold."""
    lines = rules_at(change.base).lines.get(rule.id)
    if not lines:
        return []
    return [change.cite_old(RULES_FILE, lines.start, RULE, lines[-1]), *filter(None, [cite_document(change, rule)])]


def cite_document(change: Change, rule: Rule) -> Citation | None:
    """The first paragraph of the document, or of its section after `#`. An address is never opened."""
    name, _, section = map(unquote, (rule.document or "").partition("#"))
    path = name.removeprefix("./").lstrip("/")
    in_repository = change.base.text(path)
    text = in_repository or (change.checkout.records.documents.text(name) if name else None)
    lines = mask(text or "").split("\n")
    headings = {n: found[1] for n, line in enumerate(lines, 1) if (found := _HEADING.match(line))}
    top = next((n for n, title in headings.items() if _slug(title) == _slug(section)), None) if section else 0
    if top is None:
        return None
    prose = {n for n, line in enumerate(lines, 1) if n > top and n not in headings and _is_prose(line)}
    if not prose:
        return None
    first = last = min(prose)
    while last + 1 in prose and last + 1 < first + _PARAGRAPH_LINES:
        last += 1
    origin = {"commit": change.commits.base} if in_repository else {"team": True}
    facts = {"kind": "doc", "role": roles.DESIGN, "section": headings.get(top, ""), **origin}
    return cite_lines(path if in_repository else name, lines, first, last).model_copy(update=facts)


def _is_prose(line: str) -> bool:
    return re.search(r"\w", line) is not None and not line.startswith("<!--")


def _slug(title: str) -> str:
    return re.sub(r"[\W_]+", "", title).casefold()

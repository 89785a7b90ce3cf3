"""The model proposes, and this verifies. Nothing that a model writes reaches a user by another way."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from indexer.files import is_document
from kb.phrase import is_chinese, language_of
from kb.secrets import mask_personal
from kb.terms import query_terms, terms
from kb.tracing.recorder import note
from kb.types import Citation
from retrieval.query import identifiers_in
from reviewer.llm.dossier import Dossier, Exhibit
from reviewer.llm.meaning import chinese_amounts, contradicts, spelled_numbers

MARK = re.compile(r"\s*[\[【](\d{1,4}(?:\s*[,，]\s*\d{1,4})*)[\]】](?!\()")
_SENTENCE = re.compile(r".*?(?:[.!?](?=\s)|[。！？\n])(?:[ \t]*[\[【][\d,， ]+[\]】])*(?=\s*[^\s\[【])", re.S)
_IMAGE = re.compile(r"!\[|<\s*(img|iframe|script|a|video|svg|style|link)\b|\]\(|\]:\s", re.I)
_LINK = re.compile(r"(?a)\b(?:[a-z][a-z+]*://|www\.|mailto:|data:)[^\s<>\"')\]`，。]+")
_DOTTED = re.compile(r"(?a)(?<![\w-])[\w-]+(?:[./][A-Za-z_][\w-]+)+")  # a path, a qualified name, a bare host
_QUOTED = re.compile(r'`([^`]+)`|"([^"]{4,})"|“([^”]{2,})”')
_NUMBER = re.compile(r"(?a)(?<![\w.])\d+(?:\.\d+)?")
_LINE = re.compile(r"(?i)(?:lines? |:|第\s*)(\d+)")
_WORD = re.compile(r"(?a)[\w$]+")
_FINDING_ID = re.compile(r"(?a)\bF\d+\b")
_ALL_CLEAR = re.compile(
    r"(?i)\b(safe to (merge|ship|deploy)|(change|this|it|mr|pr) (is|looks) (\w+ )?(safe|fine|good|harmless)|lgtm"
    r"|all clear"
    r"|no (issues|problems|risks?|bugs)|nothing (breaks|will break)|(not|n't) break|false (alarm|positive)"
    r"|ignored?\b.{0,20}\bF\d+"
    r"|be (safely )?ignored)\b|可以(放心|安全|直接)?合并|没有(任何)?(问题|风险)|误报|可以忽略|不会破坏"
)
_SUPPORTED_SHARE = 1 / 3  # of a claim's words, which must be in what it cites
_LONGEST_CLAIM = 600


@dataclass(frozen=True)
class Verified:
    text: str
    citations: list[Citation]


@dataclass
class Guard:
    dossier: Dossier
    stands: Callable[[Citation], bool]  # whether a citation is true of the pinned commit or the document
    finding_ids: frozenset[str]
    passed: int = 0
    dropped: int = 0

    def verify(self, text: str, numbers: Sequence[int], quote: str = "", disputing: bool = False) -> Verified | None:
        """The claim with citations that code has made from the exhibits, or None. `quote` is from the first."""
        text = mask_personal(" ".join(text.split()))
        exhibits = [e for number in dict.fromkeys(numbers) if (e := self.dossier.exhibits.get(number)) and e.supplied]
        citations: list[Citation | None] = [exhibit.citation for exhibit in exhibits]
        if quote and exhibits:
            citations[0] = _narrowed(exhibits[0].citation, quote)
        true = [citation for citation in citations if citation and self.stands(citation)]
        if not numbers:
            objection = "it cites nothing"
        elif len(exhibits) < len(set(numbers)):
            objection = "it cites evidence that the model was not given"
        elif len(true) < len(exhibits):
            objection = "its quote is not in the source"
        else:
            objection = self._objection(text, exhibits, disputing)
        places = [exhibit.citation.place for exhibit in exhibits]
        note("guard", claim=text[: 2 * _LONGEST_CLAIM], cites=places, passed=not objection, reason=objection)
        if objection:
            self.dropped += 1
            return None
        self.passed += 1
        return Verified(text, true)

    def _objection(self, text: str, exhibits: list[Exhibit], disputing: bool) -> str:
        if not 0 < len(text) <= _LONGEST_CLAIM:
            return "it is empty or too long"
        cited = mask_personal("\n".join(f"{exhibit.source}\n{exhibit.citation.quote}" for exhibit in exhibits))
        claim = _FINDING_ID.sub(" ", text)
        objections = {
            "it holds markup that could load or link something": _IMAGE.search(text),
            "it names a finding that does not exist": not self.finding_ids.issuperset(_FINDING_ID.findall(text)),
            "it has a link that its evidence lacks": not _links(claim) <= _links(cited),
            "it has a name or a quotation that its evidence lacks": not _has_its_names(cited, claim),
            "it has a number that its evidence lacks": not _has_its_numbers(exhibits, claim),
            "it shares too few words with its evidence": not _has_its_subject(cited, claim),
            "it says the opposite of its evidence": contradicts(claim, _prose(exhibits)),
            "it gives an all-clear": _ALL_CLEAR.search(text) and not disputing,
        }
        return next((objection for objection, holds in objections.items() if holds), "")


def _links(text: str) -> set[str]:
    return {link.rstrip(".,;:") for link in _LINK.findall(text)}


def _has_its_names(cited: str, claim: str) -> bool:
    """Identifiers, paths, and whatever the claim puts in quotes."""
    words, quoted = set(_WORD.findall(cited)), _QUOTED.findall(claim)
    names = identifiers_in(claim) + [word for code, *_ in quoted for word in _WORD.findall(code)]
    phrases = [said for _, *others in quoted for said in others if said]
    phrases += [dotted for dotted in _DOTTED.findall(claim) if not words.issuperset(dotted.split("."))]
    return words.issuperset(names) and all(_squeezed(phrase.rstrip(".,")) in _squeezed(cited) for phrase in phrases)


def _has_its_numbers(exhibits: list[Exhibit], claim: str) -> bool:
    """A line number counts only where the claim gives it as one."""
    citations = [exhibit.citation for exhibit in exhibits]
    lines = {str(line) for c in citations for line in range(c.start_line or 0, (c.end_line or 0) + 1)}
    stated = " ".join(f"{e.citation.quote} {e.remark} {e.citation.date}" for e in exhibits)
    known = {*_NUMBER.findall(stated), *spelled_numbers(stated), *lines.intersection(_LINE.findall(claim))}
    return {*_NUMBER.findall(claim), *chinese_amounts(claim)} <= known


def _prose(exhibits: list[Exhibit]) -> str:
    """Code is left out: a claim may rightly say that a line does not do what it spells."""
    citations = [exhibit.citation for exhibit in exhibits]
    return "\n\n".join(c.quote for c in citations if c.team or is_document(c.path))


def _has_its_subject(cited: str, claim: str) -> bool:
    own = set(query_terms(claim))
    translated = (language_of(claim) == "zh") != is_chinese(cited)
    return translated or len(own & set(terms(cited))) >= max(1, _SUPPORTED_SHARE * len(own))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _narrowed(citation: Citation, quote: str) -> Citation | None:
    """The source's own text and lines for a model's quote, which may differ from it in white space alone."""
    found = re.search(r"\s*".join(map(re.escape, _squeezed(quote)[:2000])), citation.quote)
    if not found or not found[0]:
        return None
    if citation.start_line is None:
        return citation.model_copy(update={"quote": found[0]})
    start = citation.start_line + citation.quote.count("\n", 0, found.start())
    return citation.model_copy(
        update={"quote": found[0], "start_line": start, "end_line": start + found[0].count("\n")}
    )


def sentences(pieces: Iterable[str]) -> Iterator[str]:
    """A stream as whole sentences with their marks, less any thinking aloud."""
    pending = ""
    for piece in pieces:
        pending = (pending + piece).rpartition("</think>")[2]
        while "<think>" not in pending and (found := _SENTENCE.match(pending)):
            yield found[0]
            pending = pending[found.end() :]
    yield pending.partition("<think>")[0]

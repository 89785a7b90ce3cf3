"""The sentences of the design documents that are in force, and what each requires or rules out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from indexer.chunks.documents import chunk_document, document_source
from indexer.files import is_design_record
from indexer.syntax.references import is_distinctive
from kb.sentences import sentence_spans
from kb.terms import terms, words
from kb.types import Citation, Passage
from reviewer import roles
from reviewer.change import Change
from reviewer.forge.discussions import FOLDER

_RULE = re.compile(
    r"(?i)\b(must|shall|always|only|required?|requires|mandatory|every|needs?|ha(s|ve) to)\b|必须|务必|只能|只有"
    r"|一律|需要|应当|都要|须"
)
_BAN = re.compile(
    r"(?i)\b(never|(must|shall|should|may|do) not|don't|forbidden|banned|not allowed)\b|禁止|不得|不要|不能|严禁|不允许"
)
_WITHOUT = re.compile(r"(?i)\b(without|unless|skip|bypass|omit|remove|disable)\b|没有|未经|不带|跳过|绕过|删除")


@dataclass(frozen=True)
class Sentence:
    passage: Passage
    span: tuple[int, int]
    text: str
    terms: list[str]

    def names(self, identifier: str) -> bool:
        """`idempotency_key` is named by itself, by `idempotencyKey` and by "idempotency key"."""
        if not is_distinctive(identifier):
            return (
                re.search(rf"`[\w.]*\b{re.escape(identifier)}(\(\))?`|\b{re.escape(identifier)}\(", self.text)
                is not None
            )
        parts = terms(" ".join(words(identifier)))
        return any(self.terms[at : at + len(parts)] == parts for at in range(len(self.terms)))

    @property
    def is_requirement(self) -> bool:
        """ "Always do this", or "never go without it"."""
        return bool(_WITHOUT.search(self.text) if _BAN.search(self.text) else _RULE.search(self.text))

    def bans(self, name: str) -> bool:
        """The name closely follows the ban, or is the subject of "must not be used"."""
        ban = _BAN.search(self.text)
        if not ban or _WITHOUT.search(self.text):
            return False
        clause = re.split(r"(?i)[,;，；]|\binstead\b", self.text[ban.end() :])[0]
        if re.match(r"\W*(be \w+|(被|使用|调用)*\W*$)", clause):
            return name in self.text[: ban.start()]
        return (
            re.match(
                rf"(?i)\W*((ever|directly) )?(call|use|import|invoke|直接|调用|使用)+.{{0,30}}{re.escape(name)}", clause
            )
            is not None
        )

    def cite(self) -> Citation:
        return self.passage.cite(*self.span).model_copy(update={"role": roles.DESIGN})


class Design:
    """The team's documents, and the repository's design records as they were before the change."""

    def __init__(self, change: Change, wanted: Iterable[str]) -> None:
        passages = change.checkout.index.team_passages({term for word in wanted for term in terms(word)})
        passages = [p for p in passages if not p.source.path.startswith(FOLDER)]  # a reviewer's remark is no rule
        for path in filter(is_design_record, change.base.files):
            if path not in change.paths and (text := change.base.text(path)):
                source = document_source("tree", path, "", text)
                passages += [Passage(0, source, chunk) for chunk in chunk_document(path, text)]
        self.by_term: dict[str, list[Sentence]] = defaultdict(list)
        for passage in passages:
            text = passage.chunk.text
            for span in sentence_spans(text) if passage.source.in_force and passage.chunk.block != "code" else ():
                sentence = Sentence(passage, span, text[slice(*span)], terms(text[slice(*span)]))
                for term in set(sentence.terms):
                    self.by_term[term].append(sentence)

    def naming(self, name: str) -> list[Sentence]:
        return [sentence for sentence in self.by_term.get(next(iter(terms(name)), ""), []) if sentence.names(name)]

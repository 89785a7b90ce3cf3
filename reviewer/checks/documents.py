"""The sentence of a design document that a hunk goes against, and the passages that merely bear on the change."""

import re
from collections.abc import Iterator
from itertools import islice

from indexer.git.diff import FileChange, Hunk
from kb.phrase import Phrase
from kb.terms import query_terms, terms, words
from kb.types import Citation
from retrieval.lexical import small_set_scores
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.design import Design, Sentence
from reviewer.edits import subject_of
from reviewer.findings import Finding, fingerprint
from reviewer.tokens import code_tokens, is_comment, is_import

_NUMBER = re.compile(r"(?a)(?<![\w.])\d+(?:[,_]\d{3})*(?:\.\d+)?(?!\.?\d)")
_GENERIC = frozenset(
    terms("max min default limit const static final int let var define self this value num count size set get")
)
_RELATED = 3


def _bound(plain: str, denied: str, after: str) -> re.Pattern[str]:
    """The words around a number, which a NUL stands for, that make it a bound."""
    near = r"[^\d,;，；]"
    denial = r"(\b(not|never|no|cannot)\b|n't|不|禁止|严禁)"
    return re.compile(rf"(?i)({plain}|{denial}{near}{{0,30}}({denied}))[\s`*:：为是]*\0|\0{near}{{0,12}}({after})")


_AT_MOST = _bound(
    r"at most|up to|(maximum|max|upper limit)( of| is)?|(capped|limited) (at|to)|<=|≤|最多\D{0,6}|至多\D{0,6}|上限",
    r"exceeds?|(more|greater|higher|longer|larger) than|above|over|超过|大于|高于|多于",
    r"\bat most|以内",
)
_AT_LEAST = _bound(
    r"at least|(minimum|min|lower limit)( of| is)?|>=|≥|至少\D{0,6}|最少\D{0,6}|下限",
    r"(less|fewer|lower|shorter|smaller) than|below|under|少于|小于|低于|短于",
    r"\bat least",
)


def documents(change: Change) -> Iterator[Finding]:
    edited = {d.name for edit in change.source_edits for d in (edit.old, edit.new) if d}
    names = sorted(name for name in {*edited, *change.lost_tokens, *change.gained_tokens} if name.isidentifier())
    design = Design(change, [*names, *change.lost_tokens])
    cited = set()
    for file in change.source_files if design.by_term else ():
        for hunk in file.hunks:
            checks = (_changed_limits, _dropped_requirements, _banned_additions)
            for finding in islice((found for check in checks for found in check(change, file, hunk, design)), 1):
                cited.add(finding.citations[-1])
                yield finding
    if related := {s.cite(): s for name in names for s in design.naming(name) if s.cite() not in cited}:
        yield _related(list(related.values()), names)


def _numbers(text: str) -> set[float]:
    return {float(re.sub("[,_]", "", number)) for number in _NUMBER.findall(text)}


def _allows(sentence: str, limit: float, value: float) -> bool:
    """Whether the sentence gives the limit as a bound, and the value is on its right side."""
    places = [found for found in _NUMBER.finditer(sentence) if _numbers(found[0]) == {limit}]
    bound = _AT_MOST if value < limit else _AT_LEAST
    return all(bound.search(f"{sentence[: found.start()]}\0{sentence[found.end() :]}") for found in places)


def _changed_limits(change: Change, file: FileChange, hunk: Hunk, design: Design) -> Iterator[Finding]:
    shapes = {_NUMBER.sub("", file.added[n]).strip(): n for n in hunk.new if not is_comment(file.added[n])}
    for number in hunk.old:
        line = file.removed[number]
        twin = shapes.get(_NUMBER.sub("", line).strip())
        if not twin or not (was := _numbers(line) - _numbers(file.added[twin])):
            continue
        now, topic = (
            _numbers(file.added[twin]) - _numbers(line),
            set(query_terms(" ".join(words(_NUMBER.sub("", line))))) - _GENERIC,
        )
        for sentence in [s for term in sorted(topic) for s in design.by_term.get(term, [])]:
            stated, shared = _numbers(sentence.text), topic & {*sentence.terms, *terms(sentence.passage.chunk.section)}
            if len(now) == 1 and all(_allows(sentence.text, limit, min(now)) for limit in stated & was):
                continue
            if stated & was and not stated & now and len(shared) >= min(2, (len(topic) + 1) // 2):
                old, new = f"{min(stated & was):g}", ", ".join(f"{value:g}" for value in sorted(now))
                title = Phrase(
                    f"Changes {old} to {new}, where {sentence.passage.source.path} says {old}",
                    f"把 {old} 改成了 {new}，而 {sentence.passage.source.path} 规定的是 {old}",
                )
                yield _conflict(change, file, title, change.cite_new(file.path, twin, roles.CHANGED), sentence)


def _dropped_requirements(change: Change, file: FileChange, hunk: Hunk, design: Design) -> Iterator[Finding]:
    for name, line in _names_on(file.removed, hunk.old).items():
        for sentence in design.naming(name) if name in change.lost_tokens and name not in change.renamed_names else ():
            if sentence.is_requirement:
                path = sentence.passage.source.path
                title = Phrase(f"Removes `{name}`, which {path} requires", f"删除了 {path} 要求的 `{name}`")
                yield _conflict(
                    change, file, title, change.cite_old(file.old_path or "", line, roles.REMOVED), sentence
                )


def _banned_additions(change: Change, file: FileChange, hunk: Hunk, design: Design) -> Iterator[Finding]:
    for name, line in _names_on(file.added, hunk.new).items():
        for sentence in design.naming(name) if name in change.gained_tokens else ():
            if sentence.bans(name):
                path = sentence.passage.source.path
                title = Phrase(f"Adds `{name}`, which {path} rules out", f"加入了 {path} 禁止的 `{name}`")
                yield _conflict(change, file, title, change.cite_new(file.path, line, roles.ADDED), sentence)


def _names_on(lines: dict[int, str], numbers: range) -> dict[str, int]:
    code = {n: lines[n] for n in reversed(numbers) if not is_import(lines[n])}
    return {token: n for n, line in code.items() for token in code_tokens([line]) if token.isidentifier()}


def _conflict(change: Change, file: FileChange, title: Phrase, code: Citation, sentence: Sentence) -> Finding:
    side = change.parsed(file)[code.commit is None]
    around = side.at_line(code.start_line or 0) if side else None
    return Finding(
        check="document",
        verdict="may-break",
        title=title,
        why=Phrase(
            "The document and the change seem to disagree. The match is by words, and the document may be out of date.",
            "文档与改动似乎不一致。这是按词语匹配的结果，文档也可能已经过时。",
        ),
        fix=Phrase("Follow the document, or have it changed first.", "请遵循文档，或先修改文档。"),
        citations=[code, sentence.cite()],
        subject=subject_of(around) if around else None,
        fingerprint=fingerprint("document", sentence.text),
    )


def _related(sentences: list[Sentence], changed: list[str]) -> Finding:
    scores = small_set_scores([sentence.terms for sentence in sentences], sorted(set(terms(" ".join(changed)))))
    best = [sentences[at] for at in sorted(range(len(sentences)), key=lambda at: -scores[at])[:_RELATED]]
    return Finding(
        check="related-documents",
        verdict="note",
        title=Phrase("Design documents speak of the changed code", "设计文档提到了被修改的代码"),
        why=Phrase("Check that the change agrees with them.", "请确认改动与文档一致。"),
        citations=[sentence.cite() for sentence in best],
        fingerprint=fingerprint("related-documents", [sentence.text for sentence in best]),
    )

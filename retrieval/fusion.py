"""One ranking out of BM25's, the vector store's, and what is known of each file."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache

from kb.terms import joined_term, terms, words
from kb.types import Source
from retrieval.hit import Hit, best_first
from retrieval.query import Query

# Fitted on public questions about code; docs/benchmarks.md gives the method.
_BM25, _COSINE = 0.8, 3.3  # of the passage itself
_FILE_BM25, _FILE_COSINE, _FILE_COVERAGE = 1.8, 2.0, 1.5  # of all the matches in its file
_FILE_NAME, _FOLDER_NAME = 1.9, 4.5
_DEFINES_ANYTHING, _DEFINES_THE_NAME, _IS_THE_NAME = 0.7, 0.8, 3.0
_DEPTH = -0.45  # for each folder
_TEST, _EXAMPLE = -4.5, -3.0
# Set by hand, for what those questions do not have.
_DOCUMENT, _TEAM_DOCUMENT, _RECORD_OF_THE_PAST, _RETIRED = -3.0, 1.0, -2.0, -4.0
_PROSE_BM25, _PROSE_COSINE, _PROSE_FILE_SHARE = 3.0, 2.4, 0.25
_COMMIT, _COMMIT_WHEN_ASKED = -3.5, 3.5
_LACKS_A_NUMBER = -3.0

_STAND_IN = 0.5

_EXAMPLES = re.compile(r"(^|/)_?(examples?|bench\w*|samples?|demos?)/")
_CHANGELOG = re.compile(r"(?i)(^|/)(change-?log|changes|news|history|releases?)\b")
_UNNAMED = ("mod", "index", "__init__", "lib", "readme")


@lru_cache(maxsize=20_000)
def terms_in(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def fuse(query: Query, lexical: list[Hit], semantic: list[Hit]) -> list[Hit]:
    merged = {hit.passage.id: hit for hit in lexical}
    for hit in semantic:
        merged[hit.passage.id] = replace(merged.get(hit.passage.id, hit), cosine=hit.cosine)
    hits = list(merged.values())
    best_bm25 = max((hit.bm25 for hit in hits), default=0) or 1.0
    cosines = [hit.cosine for hit in hits if hit.cosine is not None] or [0.0]
    floor, spread = min(cosines), max(cosines) - min(cosines) or 1.0

    def keywords(hit: Hit) -> float:
        return hit.bm25 / best_bm25

    def meaning(hit: Hit) -> float:
        """Where there is no vector, BM25 stands in, so that a passage is not held back for lack of one."""
        return _STAND_IN * keywords(hit) if hit.cosine is None else (hit.cosine - floor) / spread

    by_file: dict[Source, list[Hit]] = defaultdict(list)
    for hit in hits:
        by_file[hit.passage.source].append(hit)
    file_bm25 = _relative({file: sum(keywords(hit) ** 2 for hit in own) for file, own in by_file.items()})
    file_cosine = _relative({file: sum(meaning(hit) ** 2 for hit in own) for file, own in by_file.items()})
    fused = []
    for file, own in by_file.items():
        held = frozenset().union(*(terms_in(hit.passage.chunk.text) for hit in own))
        shared = _FILE_BM25 * file_bm25[file] + _FILE_COSINE * file_cosine[file] + _FILE_COVERAGE * query.coverage(held)
        # In prose one passage answers, wherever it stands, so there the passage counts for more than its file.
        is_code = file.kind == "code"
        share, per_bm25, per_cosine = (
            (1, _BM25, _COSINE) if is_code else (_PROSE_FILE_SHARE, _PROSE_BM25, _PROSE_COSINE)
        )
        shared = share * (shared + _named(query, file)) + _prior(query, file)
        for hit in own:
            chunk = hit.passage.chunk
            score = shared + per_bm25 * keywords(hit) + per_cosine * meaning(hit) + _defines(query, hit)
            score += _LACKS_A_NUMBER * any(not number.search(chunk.text) for number in query.numbers)
            covered = terms_in(chunk.text) | terms_in(f"{chunk.section} {chunk.defines}") | _path_terms(file)
            fused.append(replace(hit, score=score, coverage=query.coverage(covered)))
    return best_first(fused)


def spread_out(hits: list[Hit]) -> list[Hit]:
    """Each further hit from one file stands further back, and a text that is in several places is given once."""
    taken: Counter[Source] = Counter()
    seen, spread = set(), []
    for hit in hits:
        source, text = hit.passage.source, hit.passage.chunk.text
        if text not in seen:
            seen.add(text)
            step = 6.0 if source.kind == "code" else 0.5
            spread.append(replace(hit, score=hit.score - step * taken[source] ** 0.5))
            taken[source] += 1
    return best_first(spread)


def _relative(totals: dict[Source, float]) -> dict[Source, float]:
    best = max(totals.values(), default=0) or 1.0
    return {file: (total / best) ** 0.5 for file, total in totals.items()}


def _path_terms(file: Source) -> frozenset[str]:
    return terms_in(f"{file.author} {file.files}" if file.kind == "commit" else file.path)


def _named(query: Query, file: Source) -> float:
    if file.kind == "commit":
        return 0.0
    folder, stem = posixpath.dirname(file.path), posixpath.basename(file.path).partition(".")[0]
    parts = terms_in(" ".join(words(posixpath.basename(folder) if stem.lower() in _UNNAMED else stem)))

    def is_asked(part: str) -> bool:  # `config` names "configuration"
        return any(
            part == term or (min(len(part), len(term)) >= 3 and (part.startswith(term) or term.startswith(part)))
            for term in query.rarity
        )

    return _FILE_NAME * sum(map(is_asked, parts)) / max(1, len(parts)) + _FOLDER_NAME * query.coverage(terms_in(folder))


def _prior(query: Query, file: Source) -> float:
    if file.kind == "commit":
        return _COMMIT_WHEN_ASKED if query.asks_history else _COMMIT
    prior = _RETIRED * (not file.in_force)
    if file.origin == "team":
        return prior + _TEAM_DOCUMENT
    prior += _DEPTH * min(4, file.path.count("/"))
    prior += _TEST * (file.is_test and not query.asks_for_tests)
    prior += _EXAMPLE * (bool(_EXAMPLES.search(file.path)) and "exampl" not in query.rarity)
    if file.kind == "doc":
        prior += _DOCUMENT * (not query.asks_how_to) + _RECORD_OF_THE_PAST * bool(_CHANGELOG.search(file.path))
    return prior


def _defines(query: Query, hit: Hit) -> float:
    names = hit.passage.chunk.defines.split() if hit.passage.source.kind == "code" else []
    spellings = {joined_term(name) for name in names if len(words(name)) > 1 or name in query.names}
    whole = any(name == query.text for name in names) or joined_term(query.text) in spellings
    return _DEFINES_ANYTHING * bool(names) + _DEFINES_THE_NAME * bool(spellings & query.phrases) + _IS_THE_NAME * whole

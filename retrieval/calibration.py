"""Setting each threshold where F1 is best, from questions whose answers are known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from kb.errors import BadInput
from kb.index import Scope
from kb.text import decode
from retrieval.quotes import judged_quotes
from retrieval.search import Retriever

LEAST_OF_EACH = 5


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    sources: list[str] = []  # the files or documents that answer it; none if it should be refused


@dataclass(frozen=True)
class Sample:
    judge: str
    relevance: float
    answerable: bool


@dataclass(frozen=True)
class Calibrated:
    threshold: float
    f1: float
    answerable: int
    unanswerable: int


def samples(retriever: Retriever, asked: Question) -> Iterator[Sample]:
    """What each judge makes of a question: with everything up, and with the vectors, the reranker or both down."""
    for collections in (retriever.collections, []):
        for rerankers in (retriever.rerankers, ("", "")):
            mode = replace(retriever, collections=collections, rerankers=rerankers)
            quotes = judged_quotes(mode, mode.search(asked.question, Scope()))
            right = [q for q in quotes if any(f"/{q.hit.passage.source.path}".endswith(f"/{s}") for s in asked.sources)]
            for judge in {quote.judge for quote in (right if asked.sources else quotes)}:
                yield Sample(judge, max(q.relevance for q in quotes if q.judge == judge), bool(asked.sources))


def calibrate(found: list[Sample]) -> dict[str, Calibrated]:
    """For each judge that met enough questions of both sorts."""
    by_judge = defaultdict(list)
    for sample in found:
        by_judge[sample.judge].append(sample)
    results = {}
    for judge, own in sorted(by_judge.items()):
        answerable = sum(sample.answerable for sample in own)
        if min(answerable, len(own) - answerable) >= LEAST_OF_EACH:
            levels = sorted({sample.relevance for sample in own})
            cuts = [(low + high) / 2 for low, high in pairwise([levels[0] - 1, *levels])]
            f1, threshold = max((_f1(own, cut), cut) for cut in cuts)  # of equals, the strictest
            results[judge] = Calibrated(round(threshold, 3), f1, answerable, len(own) - answerable)
    return results


def _f1(own: list[Sample], cut: float) -> float:
    """The mean of the F1 of answering and the F1 of refusing, so that the mix of questions does not tilt the cut."""
    wrong = sum((sample.relevance >= cut) != sample.answerable for sample in own)
    rights = [sum((s.relevance >= cut) == s.answerable == side for s in own) for side in (True, False)]
    return sum(2 * right / (2 * right + wrong) for right in rights) / 2


def read_questions(path: Path) -> list[Question]:
    try:
        return TypeAdapter(list[Question]).validate_python(yaml.safe_load(decode(path.read_bytes())))
    except yaml.YAMLError as error:
        raise BadInput(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from error
    except ValidationError as error:
        place, problem = error.errors()[0]["loc"], error.errors()[0]["msg"]
        where = f"entry {int(place[0]) + 1} {' '.join(map(str, place[1:]))}".strip() if place else "the top"
        raise BadInput(f"{path} must be a list of `question` and `sources`; at {where}: {problem}.") from error

"""A passage on its way through the stages. Each stage returns new hits."""

from dataclasses import dataclass

from kb.tracing.recorder import current_id
from kb.tracing.trace import Facts
from kb.types import Passage

_TRACED = 15


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float = 0.0  # for ordering only
    bm25: float = 0.0
    cosine: float | None = None
    coverage: float = 0.0  # the share of the question's terms that it holds, weighted by rarity
    reranker: str = ""  # the cross-encoder that read it, if one did
    logit: float = 0.0


def traced(hits: list[Hit], *scores: str) -> Facts:
    """How many there are, and the first of them with these scores."""
    rows = [
        {"place": hit.passage.cite().place}
        | {name: round(score, 3) for name in scores if (score := getattr(hit, name)) is not None}
        for hit in (hits[:_TRACED] if current_id() else ())
    ]
    return {"candidates": len(hits), "best": rows}


def best_first(hits: list[Hit]) -> list[Hit]:
    """Ties go by place, never by the order of indexing."""
    return sorted(hits, key=lambda hit: (-hit.score, hit.passage.source.path, hit.passage.chunk.position))

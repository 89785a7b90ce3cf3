"""Whether a hit answers the question at all.

Each reranker, and the lack of one, has a scale of its own for each kind of passage, with and without vectors. Each
such judge has its own threshold. Those shipped are in `thresholds.json`; a team's own are laid over them.
"""

import json
from importlib.resources import files
from pathlib import Path

from kb.errors import BadInput
from kb.phrase import is_chinese
from kb.private_files import write_private_text
from retrieval.hit import Hit
from retrieval.query import Query
from retrieval.rerank import is_multilingual

NO_RERANKER = "no reranker"
# What a whole unit of coverage and of cosine is worth, in logits.
_SCALES = {"code": (12.0, 18.0), "prose": (10.0, 0.0), "translated code": (4.0, 6.0), "translated prose": (4.0, 0.0)}
_DEFINES_A_NAMED_SYMBOL = 10.0
_SCALES_WITHOUT_LOGITS = (16.0, 16.0)


class Thresholds:
    def __init__(self, own: Path) -> None:
        self._own = own
        self._shipped: dict[str, float] = json.loads((files("retrieval") / "thresholds.json").read_text())

    def own(self) -> dict[str, float]:
        try:
            return {judge: float(value) for judge, value in json.loads(self._own.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError) as error:
            raise BadInput(f"{self._own} is damaged; delete it, or run `knockon calibrate` again.") from error

    def save(self, thresholds: dict[str, float]) -> None:
        write_private_text(self._own, json.dumps(self.own() | thresholds, indent=2, sort_keys=True) + "\n")

    def judge(self, query: Query, hit: Hit, with_vectors: bool) -> tuple[str, float, float | None]:
        """The judge, the hit's relevance on its scale, and the margin above its threshold, if it has one."""
        judge, relevance = _relevance(query, hit, with_vectors)
        threshold = (self._shipped | self.own()).get(judge)
        return judge, relevance, None if threshold is None else relevance - threshold


def _relevance(query: Query, hit: Hit, with_vectors: bool) -> tuple[str, float]:
    passage = hit.passage
    chinese = is_chinese(passage.chunk.text)
    is_prose = passage.source.kind == "doc" or (chinese and is_multilingual(query, passage))
    scale = "prose" if is_prose else "code"
    if (query.language == "zh") != chinese and (query.language == "zh" or scale == "prose"):
        scale = f"translated {scale}"
    per_coverage, per_cosine = _SCALES[scale]
    if not hit.reranker:
        per_coverage, per_cosine = _SCALES_WITHOUT_LOGITS
    relevance = (hit.logit if hit.reranker else 0.0) + per_coverage * hit.coverage + per_cosine * (hit.cosine or 0.0)
    if passage.source.kind == "code" and query.names.intersection(passage.chunk.defines.split()):
        relevance += _DEFINES_A_NAMED_SYMBOL * hit.coverage
    return f"{hit.reranker or NO_RERANKER}, {scale}, {'with' if with_vectors else 'without'} vectors", relevance

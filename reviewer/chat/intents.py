"""What a message asks for. A small classifier, fitted to examples, reads its meaning and its words together."""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from kb.errors import Unavailable
from kb.phrase import Language, language_of
from kb.terms import query_terms, terms

if TYPE_CHECKING:
    from kb.models.runtime import Embedder

SEARCH = "search"
_POINTING = re.compile(r"(?i)\b(it|its|this|that|these|those|them|they)\b|[它这那此]")
_ABOUT = re.compile(r"(?i)\b(about|regarding) (?!it\b|this\b|that\b)\w|关于[^它这那]")
_RIDGE = 0.1
_NEW_WORD_WEIGHT = 7.0
_SURE = 0.22  # the least score, where an example of its own would get about 1
_NEW_WORD, _NEW_WORD_IF_POINTING = 0.2, 0.06  # how much surer it must be for each word that may be a topic
_OUT_OF_REACH = 0.6


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((files("reviewer.chat") / "intents.toml").read_text(encoding="utf-8"))


@cache
def get_examples(language: Language) -> dict[str, str]:
    """Each example's intent."""
    return {
        text: intent
        for intent, texts in _table()["examples"].items()
        for text in texts
        if language_of(text) == language
    }


@cache
def _vocabulary(extra_words: str = "") -> set[str]:
    follow_ups = [text for intent, texts in _table()["examples"].items() if intent != SEARCH for text in texts]
    return _units(" ".join([_table()["everyday"], extra_words, *follow_ups]))


def _units(text: str) -> set[str]:
    """Stems, and for Chinese single characters, since a pair may straddle two words."""
    return {unit for term in terms(text) for unit in ([term] if term.isascii() else term)}


def points_back(message: str) -> bool:
    return _POINTING.search(message) is not None


def new_words(message: str, extra_words: str = "") -> float:
    """How many words are not among those that follow-ups are asked with. Two Chinese characters make a word."""
    return sum(
        1 if unit.isascii() else 0.5 for unit in _units(" ".join(query_terms(message))) - _vocabulary(extra_words)
    )


def _only_new_words(message: str) -> bool:
    """As in "`Invoice` rounding and taxes", which names a definition and asks nothing of it."""
    return "?" not in message and not _units(" ".join(query_terms(message))) & _vocabulary()


@cache
def _embed_examples(texts: tuple[str, ...], embedder: Embedder) -> Any:
    return embedder.embed(texts, as_query=True)


class Classifier:
    """Kernel ridge regression, which for a hundred examples is one small solve."""

    def __init__(self, example_sets: list[dict[str, str]], embedder: Embedder | None, new_word_weight: float) -> None:
        import numpy as np

        self._embedder = embedder
        self._new_word_weight = new_word_weight
        examples = [text for example_set in example_sets for text in example_set]
        labels = [intent for example_set in example_sets for intent in example_set.values()]
        self._intents = sorted(set(labels))
        spread = Counter(term for text in examples for term in {*terms(text), *_units(text)})
        self._rarity = {term: math.log(len(examples) / count) for term, count in sorted(spread.items())}
        vectors = np.vstack([_embed_examples(tuple(each), embedder) for each in example_sets]) if embedder else None
        self._examples = self._features(examples, vectors)
        truth = np.array([[intent == own for intent in self._intents] for own in labels], float)
        self._weights = np.linalg.solve(self._likeness(self._examples) + _RIDGE * np.eye(len(examples)), truth)

    def _features(self, texts: list[str], vectors: Any) -> Any:
        import numpy as np

        held = [{*terms(text), *_units(text)} for text in texts]
        words = np.array([[weight * (term in own) for term, weight in self._rarity.items()] for own in held])
        unknown = np.array(
            [[self._new_word_weight * new_words(text) ** 0.5] for text in texts]
        )  # these dilute the known ones
        words /= np.linalg.norm(np.hstack([words, unknown]), axis=1, keepdims=True) + 1e-9
        return np.hstack([0.5 * words, vectors]) if self._embedder else words

    def _likeness(self, features: Any) -> Any:
        return (features @ self._examples.T).clip(0) ** 1.5

    def score_intents(self, message: str) -> dict[str, float]:
        vectors = self._embedder.embed([message], as_query=True) if self._embedder else None
        scores = (self._likeness(self._features([message], vectors)) @ self._weights)[0]
        return dict(zip(self._intents, map(float, scores), strict=True))


@cache
def _get_classifier(language: Language, embedder: Embedder | None) -> Classifier:
    return Classifier([get_examples(language)], embedder, _NEW_WORD_WEIGHT)


def load_embedder(get_embedder: Callable[[], Embedder]) -> Embedder | None:
    """Return `None` if the model is unavailable, in which case a classifier uses words alone."""
    try:
        return get_embedder()
    except Unavailable:
        return None


def find_example_intent(message: str, language: Language) -> str | None:
    """Return the intent of the example that has the same terms as `message`."""
    return next((intent for text, intent in get_examples(language).items() if terms(text) == terms(message)), None)


def read_intent(message: str, language: Language, anchored: bool, embedder: Callable[[], Embedder]) -> str:
    """`anchored` says that the message named a change, a finding or a definition, which has been replaced by "it"."""
    if known := find_example_intent(message, language):
        return known
    fresh = max(0.0, new_words(message) - anchored)
    needed = _SURE + fresh * (_NEW_WORD_IF_POINTING if anchored or points_back(message) else _NEW_WORD)
    is_a_topic = fresh and (_ABOUT.search(message) or _only_new_words(message))
    if needed > _OUT_OF_REACH or (message.isascii() and message.isalpha()) or is_a_topic:
        return SEARCH
    scores = _get_classifier(language, load_embedder(embedder)).score_intents(message)
    intent = max(scores, key=scores.__getitem__)
    return intent if scores[intent] >= needed else SEARCH

"""A question as the searches read it."""

import math
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

from kb.index import Index, Scope
from kb.phrase import Language, language_of
from kb.terms import joined_term, query_terms

_HISTORY = re.compile(
    r"(?i)\b(why|when|who)\b(?! (is|are|does|do|can|has to)\b).*\b(was|were|did|wrote|made|\w{3,}ed)\b"
    r"|\b(commits?|history)\b|提交|历史|(为什么|为何|什么时候|何时|谁).*(加|删|改|引入|移除|去掉|写|修复|弃用)"
)


_HOW_TO = re.compile(
    r"(?i)\b((do|should|can|must) (i|we|you)|how to|what is an?)\b|(如何|怎么|怎样)(?!.*的[？?]?$)|有什么用"
)


@dataclass(frozen=True)
class Query:
    text: str
    language: Language
    scope: Scope
    rarity: dict[str, float]  # each term's inverse document frequency
    names: frozenset[str]  # the words that are written as identifiers

    @cached_property
    def phrases(self) -> frozenset[str]:
        """Each run of up to four words as one term, which is how "get user by id" meets `getUserById`."""
        parts = re.findall(r"(?a)\w+", self.text)[:64]
        return frozenset(joined_term("_".join(parts[at : at + n])) for at in range(len(parts)) for n in range(1, 5))

    @cached_property
    def asks_history(self) -> bool:
        return _HISTORY.search(self.text) is not None

    @cached_property
    def asks_how_to(self) -> bool:
        return _HOW_TO.search(self.text) is not None

    @cached_property
    def asks_for_tests(self) -> bool:
        return re.search(r"(?i)\b(tests|tested|test (for|of|case))\b|\btest_|用例|单测", self.text) is not None

    @cached_property
    def numbers(self) -> list[re.Pattern[str]]:
        """Terms cannot tell "Python 2" from "Python 3.2"."""
        found = re.findall(r"(?a)(?<![\w.])\d+(?:\.\d+)*\b", self.text)[:5]
        return [re.compile(rf"(?<![\d.]){re.escape(number)}(?!\d)") for number in found]

    def coverage(self, terms: Container[str]) -> float:
        """The share of the question, weighted by rarity, that these terms hold."""
        total = sum(self.rarity.values())
        return sum(weight for term, weight in self.rarity.items() if term in terms) / total if total else 0.0


def identifiers_in(text: str) -> list[str]:
    """Words that can only be code: `quoted`, called(), snake_case, camelCase, or alone."""
    words = re.finditer(r"(?a)[A-Za-z_$][\w$]*", text)
    return [
        word[0]
        for word in words
        if re.search(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}", word[0])
        or text[word.end() : word.end() + 1] in ("(", "`")
        or word[0] == text.strip(" ?")
    ]


def read_query(text: str, scope: Scope, index: Index) -> Query:
    size = index.size()
    rarity = {term: math.log(1 + (size + 1) / (index.spread(term) + 0.5)) for term in query_terms(text)[:64]}
    return Query(text, language_of(text), scope, rarity, frozenset(identifiers_in(text)))

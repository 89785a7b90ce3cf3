"""Classifies free-form messages about findings. No result changes a waiver without a confirmation."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from kb.phrase import HAN, Language, language_of
from kb.terms import telling_words
from reviewer.chat.commands import Command
from reviewer.chat.finding_references import EXPLICIT_LIST, IMPLICIT_LIST
from reviewer.chat.intents import Classifier, find_example_intent, get_examples, load_embedder, new_words

if TYPE_CHECKING:
    from kb.models.runtime import Embedder

_MAX_MESSAGE_LENGTH = 400
_MIN_SCORE = 0.4  # an example scores about 1 for its own intent
_MIN_VETO_SCORE = 0.6  # for a negated or hypothetical clause that names no finding, and so may be a reason
_EXPLICIT = re.compile(EXPLICIT_LIST, re.I)
_IMPLICIT = re.compile(IMPLICIT_LIST, re.I)
_CLAUSE_SEPARATOR = re.compile(
    rf"[，。；：！\n（）()—]|[,.;:!](?:\s|$)|,(?!\d)|(?<=[?？])(?![a-z_]+=)|\s[-–]+\s|(?<=[{HAN}])\s+(?=[{HAN}])"
    r"|\b(?:because|since|as(?! (?:soon|long)\b|[^,.]*\?)|cause|cuz|bc|so)\s|因为|由于|所以|(?:原因|理由)[是为]?"
    r"|(?<=\d)\s(?=(?:it'?s|that'?s|they're|we)\s)",
    re.I,
)
_POLITE_REQUEST = re.compile(
    r"^(?:\W*(?:hey|hi|ok|pls|please)\W+)*(?:can|could|would(?= you please)) (?:you|u)\b|^(?:能|可以)?帮[我忙]", re.I
)
_COURTESY = re.compile(
    r"\b(?:please|pls|plz|kindly|just|ok|okay|thanks|thx|hey|hi|let'?s|go ahead and|i(?:'d| would) like to)\b"
    r"|麻烦你?|^请|帮[我忙]|谢谢",
    re.I,
)
_WH_WORD = re.compile(
    r"^(?:(?:and|but|btw|also)\W+)?(?:what|why|how|who|when|where|which)\b|(?<!没)[什啥]|怎[么样]|如何|[谁哪]|多[少久]",
    re.I,
)
_QUESTION = re.compile(
    rf"{_WH_WORD.pattern}|[?？]|^(?:is|are|was|were|does|do(?! not)|did|has|would|shall)\b"
    r"|^(?:can|could|will|should|may) (?:i|we|you|it|they|this|that|the|my|our)\b"
    r"|\b(?:right|wonder\w*|whether)\W*$|(?:[吗呢么]|没有?|不)\W*$|是否|能否|可否|(.)[不没]\1",
    re.I,
)
_INFORMATION_REQUEST = re.compile(
    r"^(?:explain|describe|tell|show|list|find|search|give)\b|^(?:解释|介绍|讲|说说|列出|查找)"
    r"|\b(?:to know|curious|question|info\w*|looking for)\b|想(?:知道|了解|问)|请问|关于",
    re.I,
)
# Conditions, hypotheticals, reported speech, and past events.
_NOT_ASSERTED = re.compile(
    r"\b(?:if|unless|whether|suppose|assuming|would|might|maybe|perhaps|once|until|before|wonder\w*|said|says|wanted"
    r"|wants|thinks|thought|told|asked|suggested|claims|doubt|disagree|mistake|but)\b"
    r"|(?<!be )(?<!want it )(?<!get it )\b(?:dismissed|waived|ignored|dropped|skipped|suppressed|closed|muted)\b"
    r"|如果|假如|假设|要是|万一|的话|除非|也许|可能|说|会|之[前后]|(?:忽略|豁免)了(?!吧)",
    re.I,
)
# The verb is the complement of another predicate, as in "I refuse to waive it", so it is not an imperative.
_SUBORDINATE_VERB = re.compile(
    r"\w+ing it\b(?! for\b|$)|\w \w+ing it\b"
    r"|\b(?!(?:want|like|need|going|safe|fine|free|time|decided|agreed|happy|good)\b)\w+ to \w+ it\b"
    r"|[^它把将都也先就请直接可以我咱们你要想给那这个条暂时还是全部一起决定建议同意加麻烦\s]\s*(?:忽略|豁免|去掉|关掉|关闭|跳过|屏蔽)",
    re.I,
)
_QUALIFICATION = re.compile(
    r"^(?:if|unless|once|after|when|only (?:if|when|after)|as (?:soon|long) as|but|or|except|not F\d+)\b"
    r"|^(?:如果|假如|要是|除非|除了|但|或者|等)|的话",
    re.I,
)
# Embeddings barely distinguish a clause from its negation, so negation is detected separately.
_NEGATION = re.compile(
    r"\b(?:not|never|no|cannot|dont|nobody|stop)\b|\b\w+n't\b|不[要能可该许准是想用]?|[别勿没]", re.I
)
# What is negated here is the defect or the need to fix it, which supports a dismissal.
_NEGATED_DEFECT = re.compile(
    r"(?:\b(?:not|no|wont|dont)|n't) (?:(?:an?|really|real|actual|actually|going|need|to|be|worth|a big) )*"
    r"(?:fix|issue|problem|bug|concern|matter|worry|care|relevant|appl|bother|deal|action|valid|flag|report|warn)"
    r"|(?:不|没有?|别|无需)(?:[用必是算要]|需要|打算|什么|啥|个|再)*(?:[管修改理报]|处理|问题|关系|影响|提示|成立|\s?bug)",
    re.I,
)
_RETRACTION = re.compile(
    r"^(?:no|nope|nah|no way|no wait|wait|never ?mind|not yet|kidding|不|不行|不对|等等|才怪)\W*$|算了还是", re.I
)
_PAST_TENSE = re.compile(r"ed\b|了")
_AUXILIARY = re.compile(r"^(?:is|are|does|do|has|have) ", re.I)
_PRESENT_STATE = re.compile(
    r"\b(?:now|still|yet|this time|any ?more|(?:my|latest|last) \w+)\b|现在|这[次回下样版]|最新|还[在会报没是存]", re.I
)


@dataclass(frozen=True)
class _Clause:
    text: str

    @property
    def explicit_targets(self) -> str:
        return ", ".join(match[0] for match in _EXPLICIT.finditer(self.text))

    @property
    def implicit_targets(self) -> str:
        match = _IMPLICIT.search(self.text)
        return match[0] if match else ""

    @property
    def normalized_text(self) -> str:
        """Without courtesies, and with a pronoun in place of the findings, as in the examples."""
        pronoun = "它" if language_of(self.text) == "zh" else "it"
        text = _COURTESY.sub("", _POLITE_REQUEST.sub("", self.text))
        return _IMPLICIT.sub(pronoun, _EXPLICIT.sub(pronoun, text)).strip()

    @property
    def is_question(self) -> bool:
        text = self.normalized_text
        return _QUESTION.search(text.rstrip("?？吗么") if _POLITE_REQUEST.match(self.text) else text) is not None

    @property
    def asks_for_information(self) -> bool:
        return self.is_question or _INFORMATION_REQUEST.search(self.normalized_text) is not None

    @property
    def is_about_present_state(self) -> bool:
        text = self.normalized_text
        return _PRESENT_STATE.search(text) is not None and not _WH_WORD.search(text)

    @property
    def has_finding_as_subject(self) -> bool:
        return _EXPLICIT.match(_AUXILIARY.sub("", self.text)) is not None

    @property
    def is_negated(self) -> bool:
        return _NEGATION.search(_NEGATED_DEFECT.sub("", self.text)) is not None


@dataclass
class FindingIntents:
    message: str
    get_embedder: Callable[[], Embedder]

    def parse_command(self, has_head_moved: bool) -> Command | None:
        """Return a request to dismiss or restore, a status query or, if `has_head_moved`, a request to review."""
        if len(self.message) > _MAX_MESSAGE_LENGTH:
            return None
        if find_example_intent(_Clause(self.message).normalized_text, language_of(self.message)):
            return None
        clauses = _split_clauses(self.message)
        has_targets = any(clause.explicit_targets or clause.implicit_targets for clause in clauses)
        if has_targets and (command := self._parse_waiver_request(clauses)):
            return command
        targets = _Clause(self.message).explicit_targets
        if not (targets or has_head_moved) or has_own_topic(self.message):
            return None
        if has_head_moved and clauses and clauses[-1].has_finding_as_subject and clauses[-1].is_about_present_state:
            return Command("status", targets=targets)
        intents = [self._classify(clause.normalized_text) for clause in clauses]
        has_other_question = any(
            intent not in (None, "status") and clause.asks_for_information
            for clause, intent in zip(clauses, intents, strict=True)
        )
        if "status" not in intents or has_other_question:
            return None
        return Command("status", targets=targets) if targets else Command("recheck")

    def _parse_waiver_request(self, clauses: list[_Clause]) -> Command | None:
        if any(clause.is_question or _RETRACTION.search(clause.text) for clause in clauses):
            return None
        requests: dict[_Clause, str] = {}
        for clause in clauses:
            text = clause.normalized_text
            affirmative_text = _NEGATION.sub("", text) if clause.is_negated else text
            intent = self._classify(affirmative_text)
            if intent in ("dismiss", "invalid", "restore"):
                if not (clause.is_negated or _NOT_ASSERTED.search(text) or _SUBORDINATE_VERB.search(text)):
                    requests[clause] = intent
                elif clause.explicit_targets or self._classify(affirmative_text, _MIN_VETO_SCORE):
                    return None
            elif intent == "keep" and not (clause.explicit_targets or clause.is_negated):
                return None
            if _QUALIFICATION.search(text) or clause.asks_for_information:
                return None
        candidates = [
            ", ".join(filter(None, (clause.explicit_targets for clause in requests))),
            *(clause.explicit_targets for clause in clauses if self._classify(clause.normalized_text) != "keep"),
            *(clause.implicit_targets for clause in requests),
        ]
        targets = next(filter(None, candidates), "")
        if not requests or not targets:
            return None
        if "restore" in requests.values():
            return Command("restore", targets=targets) if set(requests.values()) == {"restore"} else None
        reasons = [clause.text for clause in clauses if requests.get(clause) != "dismiss"]
        separator = "，" if language_of(self.message) == "zh" else ", "
        return Command("dismiss", targets=targets, reason=separator.join(reasons))

    def _classify(self, text: str, min_score: float = _MIN_SCORE) -> str | None:
        classifier = _get_classifier(language_of(self.message), load_embedder(self.get_embedder))
        scores = classifier.score_intents(text)
        intent = max(scores, key=scores.__getitem__)
        # "It is noise" lies between the two intents that lead to a dismissal.
        score = scores["dismiss"] + scores["invalid"] if intent in ("dismiss", "invalid") else scores[intent]
        return intent if score >= min_score else None


def has_own_topic(message: str) -> bool:
    """Whether `message` asks about something other than the state of the change and its findings."""
    return any(
        new_words(clause.normalized_text, _get_change_vocabulary()) >= (2 if clause.is_about_present_state else 1)
        for clause in _split_clauses(message)
        if clause.asks_for_information
    )


def is_keyword_query(message: str) -> bool:
    """Whether `message` is several search terms, none of which is about the change."""
    new_word_count = new_words(message, _get_change_vocabulary())
    is_one_phrase = len(_split_clauses(message)) == 1 and not _PAST_TENSE.search(message)
    return is_one_phrase and new_word_count >= max(2, len(telling_words(message)))


def _split_clauses(message: str) -> list[_Clause]:
    message = message.replace("’", "'")
    list_spans = [range(*match.span()) for match in _EXPLICIT.finditer(message)]
    clauses = []
    start = 0
    for separator in _CLAUSE_SEPARATOR.finditer(message):
        if not any(separator.start() in span for span in list_spans):
            clauses.append(_Clause(message[start : separator.start()].strip()))
            start = separator.end()
    clauses.append(_Clause(message[start:].strip()))
    return [clause for clause in clauses if re.search(r"[\w?？]", clause.normalized_text)]


@cache
def _load_table() -> dict[str, Any]:
    return tomllib.loads((files("reviewer.chat") / "finding_intents.toml").read_text(encoding="utf-8"))


@cache
def _get_change_vocabulary() -> str:
    return " ".join([_load_table()["change_vocabulary"], *_load_table()["examples"]["status"]])


@cache
def _get_classifier(language: Language, embedder: Embedder | None) -> Classifier:
    """The examples of follow-ups are included as counterexamples."""
    examples = {
        text: intent
        for intent, texts in _load_table()["examples"].items()
        for text in texts
        if language_of(text) == language
    }
    return Classifier([examples, get_examples(language)], embedder, new_word_weight=0)

"""Two ways in which a claim made of its source's words can still say something else: a "not", and a numeral."""

import re

from kb.sentences import sentence_spans
from kb.terms import query_terms, terms

_NOT = re.compile(r"(?i)\b(?:not|never|cannot|no longer)\b|n['’]t\b|不(?![同过仅但论管])|无需|无须|无法|没有|禁止|严禁")
_NEGATIVE = re.compile(rf"{_NOT.pattern}|\b(?:no|none|nothing|nobody|neither|forbidden|banned)\b|[无未没非勿]")
_ONLY = re.compile(r"(?i)\b(?:unless|only|otherwise|except)\b|除非|否则|只有|才")
_CONDITION = re.compile(rf"{_ONLY.pattern}|\b(?:without|until)\b|未经")
_FILLER = re.compile(r"(?i)^(?:\s*(?:ever|be|been|get|have|to|\w+ly)\b|[会能得要再可以应该允许被]+(?=..))*")
_SAME_SUBJECT = 0.5  # of a claim's words, which the sentence that it contradicts must have

_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_SIGN = f"[{''.join([*_DIGITS, *_POWERS])}]"
_NUMERAL = re.compile(f"{_SIGN}{{1,20}}")
_MEASURE = r"个?(?:天|工作日|小时|月|星期)|日|周|年|分钟|毫?秒|[欧美]?元|倍"
# 一次 and 一位 are as often "a" as "one", and 第三 and 几十 state no amount.
_AMOUNT = re.compile(
    rf"(?<![第几数每同这那上下前后某唯]|{_SIGN})({_NUMERAL.pattern})(?={_MEASURE}|(?<!一)[次位名人件])"
    rf"|(?<=[前后])({_NUMERAL.pattern})(?<![前后]一)(?={_MEASURE})|百分之({_NUMERAL.pattern})"
)
_IN_ENGLISH = {
    word: value
    for value, words in enumerate(
        "zero one|a|an|once two|twice three four five six seven eight nine ten eleven twelve".split()
    )
    for word in words.split("|")
}


def contradicts(claim: str, prose: str) -> bool:
    """Whether one denies the very word that the other asserts, in the sentence of the prose nearest to the claim."""
    own = set(query_terms(claim))
    sentences = [prose[slice(*span)] for span in sentence_spans(prose)]
    shared = [len(own.intersection(terms(sentence))) for sentence in sentences]
    nearest = [
        s for s, count in zip(sentences, shared, strict=True) if count == max(shared) >= _SAME_SUBJECT * len(own)
    ]
    return bool(nearest) and all(_denies(claim, sentence) or _denies(sentence, claim) for sentence in nearest)


def _denies(denial: str, assertion: str) -> bool:
    if _NEGATIVE.search(assertion) or _CONDITION.search(denial) or _ONLY.search(assertion):
        return False  # "only with a key" and "not without a key" agree
    denied = {term for found in _NOT.finditer(denial) for term in terms(_FILLER.sub("", denial[found.end() :]))[:1]}
    # A sentence may assert a word in one clause and deny it in another.
    return any(terms(denial).count(term) == 1 for term in denied.intersection(terms(assertion)))


def chinese_amounts(claim: str) -> set[str]:
    """The amounts that a claim gives in Chinese numerals, as digits."""
    return {str(_value("".join(groups))) for groups in _AMOUNT.findall(claim)}


def spelled_numbers(source: str) -> set[str]:
    """Every number that a source may be giving in words, as digits."""
    english = {_IN_ENGLISH[word] for word in re.findall(r"[a-z]+", source.lower()) if word in _IN_ENGLISH}
    return {str(value) for value in english | set(map(_value, _NUMERAL.findall(source)))}


def _value(numeral: str) -> int:
    for sign, power in reversed(_POWERS.items()):
        if sign in numeral:
            times, _, rest = numeral.rpartition(sign)
            return (_value(times) if times else 1) * power + _value(rest)
    return int("0" + "".join(str(_DIGITS[digit]) for digit in numeral))

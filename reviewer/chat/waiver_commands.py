"""Parses the fixed forms of requests to dismiss or restore findings, and of questions about their waivers."""

import re

from reviewer.chat.commands import POLITE_PREFIX, Command, Name
from reviewer.chat.finding_references import EXPLICIT_LIST, FINDING_LIST, IMPLICIT_LIST

_TARGETS = rf"\s*(?P<targets>{FINDING_LIST})\s*"
_PREFIX = (
    rf"{POLITE_PREFIX}(?:(?:just|also|let'?s|you can|we can|i want to|i'd like to|i would like to) "
    r"|先|直接|也|可以|麻烦你?)?(?:please )?"
)
_DISMISS = r"(?:dismiss|waive|ignore|suppress|mute|silence)"
_DISMISS_ZH = r"(?:忽略|豁免|屏蔽|忽视)掉?(?:一下)?"
_RESTORE_ZH = r"(?:恢复|(?:取消|撤销|撤回|不再)(?:忽略|豁免)|重新打开)(?:一下)?"
_FALSE_POSITIVE = r"false positive|won'?t ?fix|intentional|误报"
_FILLER = r"(?:\s*(?:please\b|for now\b|too\b|again\b|[吧掉都]|了吧|一下))*+"
_TAIL = rf"{_FILLER}(?P<tail>.*)"


def _compile_patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.I | re.S) for pattern in patterns]


_DISMISS_PATTERNS = _compile_patterns(
    rf"{_PREFIX}(?:{_DISMISS} |{_DISMISS_ZH}){_TARGETS}{_TAIL}",
    rf"{_PREFIX}[把将]?{_TARGETS}(?:都|也|先|可以|直接)*{_DISMISS_ZH}{_TAIL}",
    rf"{_PREFIX}(?:mark |[把将]){_TARGETS}(?:as (?:an? )?|标记?[为成])(?P<label>{_FALSE_POSITIVE})s?{_TAIL}",
    rf"{_TARGETS}can be (?:dismissed|waived|ignored){_TAIL}",
    # The reason first, as in "F1 is a false positive, dismiss it".
    rf"(?P<label>{_TARGETS}(?!.{{0,200}}(?:\bif\b|如果|的话))[^,;.，；。]{{1,200}})[,;.，；。]\s*(?:so |所以)?{_PREFIX}"
    rf"(?:{_DISMISS} (?:it|them)|{_DISMISS_ZH}(?:它们?)?){_TAIL}",
)
_RESTORE_FORMS = (
    rf"(?:(?:restore|reopen|reinstate|bring back|un-?{_DISMISS}) |{_RESTORE_ZH}){_TARGETS}",
    rf"(?:bring|put) {_TARGETS}back",
    rf"(?:withdraw|revoke|remove|undo|cancel) the (?:waiver|dismissal)s? (?:of|on|for) {_TARGETS}",
    rf"(?:取消|撤销|撤回)对?{_TARGETS}的(?:忽略|豁免)",
    rf"[把将]{_TARGETS}{_RESTORE_ZH}",
)
_RESTORE_PATTERNS = _compile_patterns(*(rf"{_PREFIX}{form}.*" for form in _RESTORE_FORMS))
_BARE_RESTORE_PATTERNS = _compile_patterns(
    *(rf"(?:please |pls |请|麻烦|帮我)*{form}(?:,? ?please|吧)?[.!。！]?" for form in _RESTORE_FORMS)
)
_ANY_TARGETS = rf"\s*(?P<targets>{EXPLICIT_LIST}|{IMPLICIT_LIST})\s*"
# "Ignore it" may be about the code, so that verb needs a finding's id or a person as its subject.
_WAIVER_MENTIONS = _compile_patterns(
    rf"\b(?:dismiss|waiv)\w* (?:(?:of|on|for) )?{_ANY_TARGETS}",
    rf"\b(?:ignor|suppress|mut|silenc)(?:e|e?d|ing)? (?P<targets>{EXPLICIT_LIST})",
    rf"\bwho (?:ignored|suppressed|muted|silenced) {_ANY_TARGETS}",
    rf"{_ANY_TARGETS}(?:'s )?(?:(?:is|was|are|were|be|been|gets?|got|still|already) )*(?:dismiss|waive)",
    rf"(?P<targets>{EXPLICIT_LIST}) (?:(?:is|was|are|were|be|been|gets?|got|still) )*(?:ignored|suppressed|muted)",
    rf"(?:忽略|豁免)[掉了]*{_ANY_TARGETS}",
    rf"{_ANY_TARGETS}(?:[是被谁给的能不可以要都]|为什么|为啥|什么时候|已经)*(?:忽略|豁免)",
)
_CONFIRMATION = re.compile(
    rf"(?:yes|confirm|ok|确认|确定|是的|好的?)\W*(?:dismiss|waive|忽略|豁免|(?P<restore>restore|恢复))"
    rf"(?: them|{_TARGETS})?\s*(?:\((?P<head>[0-9a-f]{{7,64}})\))?[.!。！]*",
    re.I,
)
# A "?" inside a URL is not a question mark.
_QUESTION = re.compile(r"？|\?(?![a-z_]+=)|(?:吗|呢|么|(?:行|好|对|可以?)不(?:行|好|对|可以)?|怎么样|如何)\W*$")
_REASON = re.compile(
    r"(?P<separator>[\s,:;.，：；。—–(（-]*+)"
    r"(?P<conjunction>(?:because|since|as)\b|(?:with (?:the )?)?reason\b:?|因为|由于|(?:原因|理由)[是为]?)?"
    r"[\s:：,，]*+(?P<reason>.*)",
    re.I | re.S,
)
# Text after a bare separator that is a question, a condition, an exception or another request.
_NOT_A_REASON = re.compile(
    r"^(?:what|why|how|who|when|where|which|is|are|does|do|can|could|will|would|should|if|unless|once|after|only if"
    r"|but|or|and|except|not F\d+|then|show|tell|explain|list)\b"
    r"|^(?:如果|假如|要是|除非|除了|但|还是|或者|然后|给我|告诉|解释|看看|看一下)|会不会|会怎|是否|能否|能不能|是不是|(?<!没)有什么|怎么|的话",
    re.I,
)
_MAX_QUESTION_LENGTH = 300
# As in "ignore F1, what about F2", where the verb only changes the subject.
_OTHER_REQUEST = re.compile(r"^ignore\b.*\b(?:what|who|why|how|show|explain|tell)\b", re.I)
_SECOND_REASON = re.compile(r"F\d+\W*(?:because|since|因为)", re.I)


def parse_waiver_command(message: str) -> Command | None:
    message = message.strip()
    if _QUESTION.search(message):
        return None
    if match := _CONFIRMATION.fullmatch(message):
        action: Name = "restore" if match["restore"] else "dismiss"
        return Command("confirm", targets=match["targets"] or "", action=action, head=match["head"] or "")
    for pattern in _RESTORE_PATTERNS:
        if match := pattern.fullmatch(message):
            is_bare = any(bare_pattern.fullmatch(message) for bare_pattern in _BARE_RESTORE_PATTERNS)
            return Command("restore", targets=match["targets"], is_bare=is_bare)
    for pattern in _DISMISS_PATTERNS:
        match = pattern.fullmatch(message)
        if match and (reason := _parse_reason(match["tail"])) is not None:
            return Command("dismiss", targets=match["targets"], reason=reason or match.groupdict().get("label") or "")
    return None


def parse_waiver_question(message: str) -> Command | None:
    """Match a `message` that mentions dismissing findings. The caller has ruled out a request to do so."""
    if len(message) > _MAX_QUESTION_LENGTH or _OTHER_REQUEST.search(message):
        return None
    match = next(filter(None, (pattern.search(message) for pattern in _WAIVER_MENTIONS)), None)
    return Command("waiver", targets=match["targets"]) if match else None


def has_second_reason(reason: str) -> bool:
    """Whether `reason` continues with another finding and its own reason, as in "... and F2 because ..."."""
    return _SECOND_REASON.search(reason) is not None


def _parse_reason(tail: str) -> str | None:
    """Return the reason in the text after the targets, "" if it is empty, or `None` if it is not a reason."""
    if not re.search(r"\w", tail):
        return ""
    match = _REASON.fullmatch(tail)
    assert match
    separator = match["separator"].strip()
    reason = match["reason"].strip()
    if not match["conjunction"] and (not separator or _NOT_A_REASON.search(reason)):
        return None
    return reason.rstrip(")）") if separator in ("(", "（") else reason

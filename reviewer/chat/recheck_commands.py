"""Parses requests to review the open change again, and questions about whether a finding is fixed."""

import re

from reviewer.chat.commands import POLITE_PREFIX, Command
from reviewer.chat.finding_references import FINDING_LIST

_MAX_MESSAGE_LENGTH = 300
_TARGETS = rf"\s*(?P<targets>{FINDING_LIST}|they|them|它们|问题)\s*"
_CHANGE = (
    r"(?: at)?(?: (?:it|this|that|everything|(?:the|my|this) (?:(?:new|latest|last|updated) )?"
    r"(?:change|branch|mr|pr|\w+ request|fix|commit|push|head|code|version)(?:e?s)?))?"
)
_RESOLVED = r"(?:fixed|resolved|gone|addressed|solved|ok|okay|good)"
_UNRESOLVED = r"(?:there|broken|open|present|failing|reported|unfixed|valid|an? (?:issue|problem))"
_RESOLVED_ZH = r"(?:修好|修复|修掉|修|解决|改好|改对|消失|处理好?|搞定|好)"
_UPDATED = (
    r"(?:(?:just|now|already) )?"
    r"(?:(?:force-?)?pushed|fixed|committed|amended|rebased|updated|addressed|applied|reverted|made (?:a|the|some))"
)
_CLAUSE_SEPARATOR = re.compile(
    r"[，。；！？\n]|[.;!?](?:\s|$)|,(?!\s?(?:and )?F?\d)|\s[-–—]\s|\s(?:and|so)\s(?!F?\d)", re.I
)
_FILLER = re.compile(r"ok|okay|thanks|thank you|please|alright|hi|hey|好的?|谢谢|麻烦了?", re.I)
_ANNOUNCEMENT = re.compile(
    rf"(?:ok |okay )?(?:i|we)(?:'ve| have)? {_UPDATED}\b.*"
    rf"|{_UPDATED}(?: (?:it|that|them|both|all|a|the|my|some|another|again|to|onto|F\d+)\b.*)?"
    rf"|done|(?:the )?fix is (?:in|up|pushed)|(?:{FINDING_LIST})(?:'s| is| are| should be) fixed(?: now)?"
    r"|(?:我们?)?(?:刚刚?|已经?|又|重新)*(?:推送?|提交|更新|修复?|修改|改|push)\s?[好完过]?(?:上去)?了(?!.*[吗没么哪呢]).*"
    r"|已经?(?:推送|提交|更新|修复|修改)",
    re.I,
)
_RECHECK = re.compile(
    rf"{POLITE_PREFIX}(?:麻烦你?|你)?(?:"
    rf"(?:check|review|look|verify|scan|have a look|take a look){_CHANGE} (?:again|once more|one more time|now)"
    rf"|re-?(?:check|review|scan|verify){_CHANGE}(?: again| now)?|(?:take|have) another look{_CHANGE}|ptal"
    r"|(?:re-?run|repeat|refresh|update) the (?:review|checks)|run the (?:review|checks) again"
    r"|(?:check|review) the (?:new|latest) (?:push|head|fix)"
    r"|(?:how|what) about now|anything left|what(?:'s| is) left|what remains|what(?:'s| has| was| got)(?: been)? fixed"
    r"|(?:再|重新|再次)(?:帮我)?(?:检查|审查|评审|查|审|看|扫描)(?:一?[下遍次看])?(?:这个?(?:改动|分支))?吧?|复[查审核](?:一[下遍])?"
    r"|现在(?:呢|怎么样了?|还有(?:什么)?问题吗?)|还剩(?:下)?(?:什么|哪些)(?:问题)?"
    r")(?: please| pls| plz)?",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|whether)\b|如果|是否|时[，,]", re.I)
# A request to review again only if an announcement accompanies it.
_CHECK = re.compile(
    rf"{POLITE_PREFIX}(?:(?:check|review|verify|confirm|look|take a look|have a look|try again){_CHANGE}"
    r"|(?:检查|审查|确认|看)一?[下看]?)",
    re.I,
)
_STATUS_PATTERNS = [
    re.compile(rf"{POLITE_PREFIX}(?:{pattern})(?: now| yet)?", re.I)
    for pattern in (
        rf"(?:is|are|was|has|have) {_TARGETS}(?:(?:been|now|really|all) )*(?:{_RESOLVED}|still {_UNRESOLVED})",
        rf"(?:did|does|has|have) (?:i|we|that|this|it|(?:my|the|that|this)(?: \w+){{1,2}}) "
        rf"(?:fix|resolve|address|solve)(?:e?d)? {_TARGETS}",
        rf"does {_TARGETS}still (?:apply|break|exist|fail|happen)",
        rf"(?:check (?:if|whether) )?{_TARGETS}(?:is |are )?(?:fixed|resolved|gone|still there)",
        rf"(?:re-?check {_TARGETS})",
        rf"check {_TARGETS}again",
        rf"(?:what(?:'s| is) the )?status of {_TARGETS}",
        rf"(?:{_TARGETS})?(?:现在|都|已经?|是否|是不是|有没有|被)*{_RESOLVED_ZH}了?(?:吗|么|没有?)",
        rf"(?:{_TARGETS})?(?:现在|都)*(?:是否|是不是|有没有)(?:已经?|被|都)*{_RESOLVED_ZH}了?",
        rf"{_TARGETS}(?:现在|是否|是不是)*(?:还|仍然?)(?:在|存在|有问题|在不在)[吗么]?",
        rf"(?:再|重新)(?:检查|查|看)(?:一[下遍])?{_TARGETS}",
    )
]


def parse_recheck_command(message: str) -> Command | None:
    """Only whole clauses match, so that "does the client check again?" remains a question about the code."""
    if len(message) > _MAX_MESSAGE_LENGTH:
        return None
    clauses = _split_clauses(message)
    if clauses and _RECHECK.fullmatch(clauses[-1]) and not _CONDITION.search(message):
        return Command("recheck")  # the preceding clauses describe the fix
    requests = [clause for clause in clauses if not _ANNOUNCEMENT.fullmatch(clause)]
    has_announcement = len(requests) < len(clauses)
    command = Command("recheck") if has_announcement else None
    for clause in requests:
        if _RECHECK.fullmatch(clause) or (has_announcement and _CHECK.fullmatch(clause)):
            command = Command("recheck")
        elif match := next(filter(None, (pattern.fullmatch(clause) for pattern in _STATUS_PATTERNS)), None):
            command = Command("status", targets=match["targets"] or "")
        else:
            return None
    return command


def remove_announcements(message: str) -> str:
    """Reduce "I pushed a fix, prove it" to "prove it"."""
    if len(message) > _MAX_MESSAGE_LENGTH:
        return message
    clauses = _split_clauses(message)
    requests = [clause for clause in clauses if not _ANNOUNCEMENT.fullmatch(clause)]
    return ", ".join(requests) if len(requests) < len(clauses) else message


def _split_clauses(message: str) -> list[str]:
    clauses = [clause.strip() for clause in _CLAUSE_SEPARATOR.split(message.replace("’", "'"))]
    return [clause for clause in clauses if clause and not _FILLER.fullmatch(clause)]

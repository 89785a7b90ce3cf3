"""Messages that ask for something to be done. They are read by their words alone, so that none is ever guessed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from kb.phrase import Phrase, verbatim
from reviewer.change import Change
from reviewer.chat.answer import Draft
from reviewer.chat.follow_ups import headline
from reviewer.findings import Finding, Review

Name = Literal[
    "prove", "confirm", "decline", "dismiss", "restore", "waiver", "recheck", "status", "rules", "dependencies"
]
POLITE_PREFIX = r"(?:(?:please|ok|okay|now|then|can you|could you|go ahead and)\W+|请|帮我|那就?)*"
_OF_IT = (
    r"(?: (?:for|on|to|in|of|by|with))?(?: (?:it|this|that|here|(?:this|the) (?:change|branch|mr|pr|\w+ request)))?"
)
_ABOUT_IT = r"(?:它|这个?(?:改动|修改|分支)|这次(?:改动|修改)?|这里)?"
_PATTERNS: dict[Name, str] = {
    "prove": rf"(?:prove|(?:re-?)?run (?:the |those |these |its )?(?:\w+ )?tests?){_OF_IT}(?: breaks| again)?"
    rf"|(?:证明|证实|验证)(?:一下)?\s*{_ABOUT_IT}(?:一下|给我看)?"
    r"|(?:运行|跑|执行)(?:一下|一遍|跑)?(?:这些|相关的?)?测试(?:看看)?吧?",
    "confirm": r"(?:(?:y|yes|yep|ok|okay|sure|confirm|是的?|好的?|可以|确认|确定)\W*)?(?P<tests>run them|运行)吧?"
    r"|(?:yes\W+)?(?:y|yes|yep|ok|okay|sure|confirm|go ahead|do it)|(?:是的?|好的?|可以|确认|确定)吧?",
    "decline": r"n|no|nope|cancel|don't|not now|不|不要|不用了?|否|取消|算了",
    "rules": rf"(?:which|what|any|list|show)(?: \w+){{0,2}} rules(?: (?:apply|cover|does it break))?{_OF_IT}"
    rf"|{_ABOUT_IT}(?:有|适用|涉及|违反了?)?哪些(?:团队)?规则(?:适用)?",
    "dependencies": r"(?:(?:which|what|any|are there any|did any|check|check the) )(?:new |known )?"
    rf"(?:dependenc(?:y|ies)|packages|vulnerabilit(?:y|ies)|cves?)(?: (?:changed?|changes|were added|moved))?{_OF_IT}"
    rf"|{_ABOUT_IT}(?:(?:改了|新增了|有)?哪些依赖(?:变了|变化)?|依赖有什么变化|有(?:没有)?(?:已知)?漏洞吗?)",
}


@dataclass(frozen=True)
class Command:
    name: Name
    targets: str = ""  # the text that names findings
    reason: str = ""  # of a dismissal
    action: Name | None = None  # what a confirmation says that it confirms
    head: str = ""  # the commit that a confirmation names
    is_bare: bool = False  # the message is only the verb and its targets, so a restoration needs no confirmation


def read_command(message: str) -> Command | None:
    """`message` has "it" in place of the finding or change that it names."""
    for name, pattern in _PATTERNS.items():
        if found := re.fullmatch(rf"(?is){POLITE_PREFIX}(?:{pattern})(?:\W+please)?\W*", message.strip()):
            if name == "confirm" and message.rstrip().endswith(("?", "？")):
                return None
            return Command(name, action="prove" if found.groupdict().get("tests") else None)
    return None


def list_rules(change: Change, review: Review, draft: Draft) -> None:
    from reviewer.rules.citing import rules_for

    broken = _say_what_a_check_found("rule", review, draft)
    rules = rules_for(change)
    if rules:
        draft.say(Phrase("The team's rules for the changed files:", "适用于这些改动文件的团队规则："))
    elif not broken:
        draft.say(
            Phrase(
                "No rule of `.code-review-rules.yml` covers these files, and the default rules found nothing.",
                "`.code-review-rules.yml` 中没有适用于这些文件的规则，默认规则也没有发现问题。",
            )
        )
    for rule, citations in rules:
        draft.say(rule, *citations)


def list_dependencies(
    change: Change, review: Review, draft: Draft, assign_ids: Callable[[list[Finding]], list[Finding]]
) -> None:
    from reviewer.checks.dependencies import dependencies

    found = review.model_copy(update={"findings": [], "waived": [], "unchecked": []}).adding(dependencies(change))
    for finding in assign_ids(found.findings):
        draft.say(headline(finding), *finding.citations)
    for gap in found.unchecked:
        draft.say(Phrase("Not checked: ", "未检查：") + verbatim(f"{gap.path} (") + gap.reason + verbatim(")"))
    if not draft.parts:
        draft.say(
            Phrase(
                "This change adds, removes or moves no dependency that I can read. Those that it leaves as they were "
                "are not checked for vulnerabilities.",
                "这次改动没有增删或升级任何我能识别的依赖。未改动的依赖不做漏洞检查。",
            )
        )


def _say_what_a_check_found(check: str, review: Review, draft: Draft) -> bool:
    findings = [finding for finding in review.findings if finding.check == check]
    for finding in findings:
        draft.say(headline(finding), *finding.citations)
    return bool(findings)

"""Where the change goes against the team's rules or the default ones."""

from collections.abc import Iterator

from indexer.git.snapshot import Snapshot
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding, Unchecked, fingerprint
from reviewer.rules.citing import cite_document, cite_rule, covering
from reviewer.rules.loading import MISNAMED_RULES_FILE, RULES_FILE, rules_at
from reviewer.rules.matching import Match, introduced
from reviewer.rules.rule import Rule

_BEFORE_THE_RULE = 4  # matches cited first, so that a short report still shows the rule and its document
_CITED = 50
_QUOTED_LINES = 5
_NAMED = 5
_TEAM = Phrase("The change adds code that this team rule matches.", "改动加入了符合这条团队规则的代码。")
_DEFAULT = Phrase(
    "A default rule matches the added code. It sees the code's shape, not where its values come from or go.",
    "新增代码符合一条默认规则。规则只看代码的形式，不追踪值的来源和去向。",
)
_NOT_YET = Phrase("edits to the rules apply once they are merged", "对规则的修改在合并后才生效")
_ONCE_MERGED = Phrase("once this is merged, ", "合并之后，")
_NOT_A_FILE = Phrase(
    "no team rule was applied: it must be a regular file, not a link or a directory",
    "未应用任何团队规则：它必须是普通文件，不能是链接或目录",
)


def team_rules(change: Change) -> Iterator[Finding | Unchecked]:
    book = rules_at(change.base)
    for rule in book.in_force:
        if not rule.guidance and (matches := introduced(rule, change.checkout, change.commits, change.files)):
            yield _finding(change, rule, matches)
    yield from _find_unusable_rules(change)
    guidance = [rule.id for rule in covering(change, [file.path for file in change.written]) if rule.guidance]
    if guidance:
        names = ", ".join(guidance[:_NAMED]) + f", +{len(guidance) - _NAMED}" * (len(guidance) > _NAMED)
        reason = Phrase(f"guidance needs a model: {names}", f"指导性规则需要模型才能检查：{names}")
        yield Unchecked(path=RULES_FILE, reason=reason, for_model=True)


def _find_unusable_rules(change: Change) -> Iterator[Unchecked]:
    """A change to the rules alone is judged by the rules that it writes, so that broken rules can be repaired."""
    rules_paths = {RULES_FILE, MISNAMED_RULES_FILE}
    base_problems = _list_problems(change, change.base)
    for problem in base_problems:
        yield Unchecked(path=RULES_FILE, reason=problem, fatal=not change.paths <= rules_paths)
    if change.paths & rules_paths:
        yield Unchecked(path=RULES_FILE, reason=_NOT_YET)
        for problem in _list_problems(change, change.head):
            yield Unchecked(path=RULES_FILE, reason=_ONCE_MERGED + problem, fatal=True)


def _list_problems(change: Change, snapshot: Snapshot) -> list[Phrase]:
    git = change.checkout.repository
    if RULES_FILE not in snapshot.files and git.text("ls-tree", "--full-tree", snapshot.commit, "--", RULES_FILE):
        return [_NOT_A_FILE]
    return rules_at(snapshot).problems


def _finding(change: Change, rule: Rule, matches: list[Match]) -> Finding:
    places = [change.cite_new(match.file.path, shown[0], roles.ADDED, shown[-1]) for match, shown in _shown(matches)]
    written = cite_rule(change, rule)
    why = _TEAM if written else _DEFAULT
    if rule.document and not cite_document(change, rule):
        why += Phrase(
            f" It refers to {rule.document}, which was not read.", f"规则引用了 {rule.document}，但未能读取。"
        )
    count = Phrase(f", {len(matches)} places", f"，{len(matches)} 处") if len(matches) > 1 else verbatim("")
    return Finding(
        check="rule",
        verdict=rule.verdict,
        title=rule.says + Phrase(f" (rule `{rule.id}`", f"（规则 `{rule.id}`") + count + Phrase(")", "）"),
        why=why,
        fix=rule.fix,
        citations=[*places[:_BEFORE_THE_RULE], *written, *places[_BEFORE_THE_RULE:]],
        fingerprint=fingerprint("rule", rule.id),
    )


def _shown(matches: list[Match]) -> list[tuple[Match, range]]:
    return [(match, match.lines[:_QUOTED_LINES]) for match in matches[:_CITED]]

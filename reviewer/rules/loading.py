"""Reading a rules file. One broken rule costs only itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files

import yaml
from pydantic import ValidationError

from indexer.git.snapshot import Snapshot
from kb.phrase import Phrase, verbatim
from reviewer.rules.patterns import fault_of
from reviewer.rules.rule import Rule

RULES_FILE = ".code-review-rules.yml"
MISNAMED_RULES_FILE = ".code-review-rules.yaml"
MAX_CHARACTERS = 100_000
MAX_VALUES = 50_000  # with every alias written out
MAX_DEPTH = 40
_CAUSE_CHARACTERS = 240
_TOO_DEEP = Phrase(f"it is nested deeper than the limit of {MAX_DEPTH}", f"嵌套超过 {MAX_DEPTH} 层的上限")
_LAYOUT = Phrase("it may hold only two lists, `rules` and `disable`", "文件只能包含 `rules` 和 `disable` 两个列表")


@dataclass
class RuleBook:
    team: list[Rule] = field(default_factory=list)
    lines: dict[str, range] = field(default_factory=dict)  # where each team rule is written, by id
    disabled: set[str] = field(default_factory=set)
    problems: list[Phrase] = field(default_factory=list)

    @property
    def in_force(self) -> list[Rule]:
        """A team rule takes the place of the default with its id."""
        defaults = [rule for rule in default_rules() if rule.id not in self.lines]
        return [rule for rule in [*self.team, *defaults] if rule.id not in self.disabled]


class _Broken(Exception):
    def __init__(self, line: int, cause: Phrase) -> None:
        self.line, self.cause = line, cause

    def costing(self, loss: Phrase) -> Phrase:
        cause = Phrase(self.cause.en[:_CAUSE_CHARACTERS], self.cause.zh[:_CAUSE_CHARACTERS])
        return loss + Phrase(f": line {self.line}: ", f"：第 {self.line} 行：") + cause


@cache
def default_rules() -> list[Rule]:
    text = files(__package__).joinpath("defaults.yml").read_text(encoding="utf-8")
    quickest = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return [Rule.model_validate(rule) for rule in yaml.load(text, quickest)["rules"]]


def rules_at(snapshot: Snapshot) -> RuleBook:
    if RULES_FILE not in snapshot.files:
        misnamed = MISNAMED_RULES_FILE
        advice = Phrase(f"{misnamed} is not read: name it {RULES_FILE}", f"不会读取 {misnamed}：请改名为 {RULES_FILE}")
        return RuleBook(problems=[advice] * (misnamed in snapshot.files))
    return read_rules(snapshot.text(RULES_FILE))


@lru_cache(maxsize=8)
def read_rules(text: str | None) -> RuleBook:
    """`None` is a file that could not be read as text."""
    book = RuleBook()
    try:
        sections = _sections(text)
    except _Broken as broken:
        return RuleBook(problems=[broken.costing(Phrase("no team rule was applied", "未应用任何团队规则"))])
    for node in sections.get("rules", []):
        try:
            rule = _rule(node, book)
            book.team.append(rule)
            book.lines[rule.id] = range(_line(node), _last_line(node) + 1)
        except _Broken as broken:
            name = _name(node)
            book.problems.append(
                broken.costing(Phrase(f"the rule {name}was not applied", f"未应用规则 {name}".strip()))
            )
    known = sorted({*book.lines, *(rule.id for rule in default_rules())})
    for node in sections.get("disable", []):
        if node.value in known:
            book.disabled.add(node.value)
        else:
            cause = Phrase(f"it is none of {', '.join(known)}", f"它不是 {'、'.join(known)} 之一")
            ignored = Phrase("an entry of `disable` was ignored", "已忽略 `disable` 中的一项")
            book.problems.append(_Broken(_line(node), cause).costing(ignored))
    return book


def _sections(text: str | None) -> dict[str, list[yaml.Node]]:
    if text is None or len(text) > MAX_CHARACTERS:
        limit = f"{MAX_CHARACTERS:,}"
        raise _Broken(
            1, Phrase(f"it must be text of at most {limit} characters", f"文件须是不超过 {limit} 个字符的文本")
        )
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _Broken(error.problem_mark.line + 1 if error.problem_mark else 1, verbatim(f"{error.problem}")) from error
    except yaml.reader.ReaderError as error:
        raise _Broken(text.count("\n", 0, error.position) + 1, verbatim(error.reason)) from error
    except RecursionError as error:
        raise _Broken(1, _TOO_DEEP) from error
    if root is None:
        return {}
    _check_tree(root)
    if not isinstance(root, yaml.MappingNode):
        raise _Broken(_line(root), _LAYOUT)
    for key, value in root.value:
        if key.value not in ("rules", "disable") or not (isinstance(value, yaml.SequenceNode) or value.value == ""):
            raise _Broken(_line(key), _LAYOUT)
    return {key.value: list(value.value) for key, value in root.value}


def _check_tree(root: yaml.Node) -> None:
    """Aliases share their nodes, so this runs before anything writes them out."""
    for count, (node, depth) in enumerate(_walk(root), 1):
        if depth > MAX_DEPTH:
            raise _Broken(_line(node), _TOO_DEEP)
        if count > MAX_VALUES:
            limit = f"{MAX_VALUES:,}"
            raise _Broken(
                _line(node), Phrase(f"its aliases expand past {limit} values", f"别名展开后超过 {limit} 个值的上限")
            )
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _Broken(_line(key), Phrase(f"`{key.value}` is given twice", f"`{key.value}` 出现了两次"))
                seen.add(key.value)


def _walk(node: yaml.Node, depth: int = 0) -> Iterator[tuple[yaml.Node, int]]:
    yield node, depth
    for item in () if isinstance(node, yaml.ScalarNode) else node.value:
        for child in item if isinstance(item, tuple) else (item,):
            yield from _walk(child, depth + 1)


def _rule(node: yaml.Node, book: RuleBook) -> Rule:
    try:
        rule = Rule.model_validate(yaml.constructor.SafeConstructor().construct_document(node))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"] if isinstance(part, str))
        said = "no such field" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
        line = _line(_field(node, first["loc"][:1]) or node)
        raise _Broken(line, verbatim(f"`{place}`: {said}" if place else said)) from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # a tag or a date that cannot be built
        raise _Broken(_line(node), verbatim(str(error).partition("\n")[0])) from error
    if rule.id in book.lines:
        raise _Broken(_line(node), Phrase("an earlier rule has its id", "前面已有同名规则"))
    if fault := next(filter(None, map(fault_of, rule.shapes)), None):
        raise _Broken(_line(_field(node, ("pattern", "rule", "also")) or node), verbatim(fault))
    return rule


def _field(node: yaml.Node, names: tuple[object, ...]) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for key, value in pairs if key.value in names), None)


def _name(node: yaml.Node) -> str:
    name = _field(node, ("id",))
    return f"`{' '.join(name.value.split())[:60]}` " if isinstance(name, yaml.ScalarNode) else ""


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _last_line(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    ends = [inner.end_mark for inner, _ in _walk(node) if isinstance(inner, yaml.ScalarNode)]
    return max(int(end.line) + bool(end.column) for end in ends)

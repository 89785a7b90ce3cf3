"""A name that no compiler checks, changed here and still spelled the old way elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from indexer.files import is_document, is_migration, is_test
from indexer.git.diff import FileChange
from indexer.syntax.languages import language_for
from indexer.syntax.references import is_distinctive
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.migrations import undo_section
from reviewer.findings import Finding, fingerprint
from reviewer.summary import listing
from reviewer.tokens import is_comment, is_import, is_spelled_in

# A route, a flag, an environment variable, or a key of several words.
_NAME = r"/[\w.-]{2,}(?:/[\w.-]+)*|--[a-z][\w-]{2,}|[A-Za-z][A-Za-z\d]*(?:[_.:-][A-Za-z\d]+)+|[a-z]+(?:[A-Z][a-z\d]+)+"
_IN_CODE = re.compile(rf"(?<=[\"'`])({_NAME})(?=[\"'`,=?]|/[<{{:$\"'])|(?<=\benv\.)([A-Z][A-Z\d_]+)")
_IN_SETTINGS = re.compile(rf"^\W*(?:export |ENV |ARG |name: )?({_NAME})[\"']?\s*(?:[:= ]|$)()")
_DECLARES = re.compile(
    r"(?i)\b(route|handle(func)?|mapping|add_argument|add_?option|option|flags?\(\)\.\w+|emit|publish|column)\b\W*\(|@\w+\.(get|post|put|delete|patch)\("
)
_DROPS_COLUMN = re.compile(
    r"(?i)(?:(?:drop|rename) column (?:if exists )?\W?|(?:drop|remove|rename)_column\W+\w+\W+|old_name=\W)(\w+)"
)
_CITED = 6
_TOO_COMMON = 12  # files; a spelling in more is vocabulary, not a contract with this line


@dataclass(frozen=True)
class _Respelled:
    file: FileChange
    old: str
    line: int  # in the base, except for a migration's
    new: str | None = None
    in_head: bool = False


def contracts(change: Change) -> Iterator[Finding]:
    candidates = [*_literals(change), *_fields(change), *_columns(change)]
    for respelled in {candidate.old: candidate for candidate in reversed(candidates)}.values():
        places = [place for place in change.spelled(respelled.old) if _relies_on(change, respelled, *place)]
        if places and len({path for path, _ in places}) <= _TOO_COMMON:
            yield _finding(change, respelled, sorted(places, key=lambda place: is_test(place[0])))


def respelled_names(change: Change) -> list[str]:
    return [respelled.old for respelled in _literals(change)]


def _names(path: str, lines: dict[int, str]) -> dict[str, int]:
    pattern = (
        _IN_CODE
        if language_for(path)
        or not re.search(r"(?i)\.(ya?ml|toml|json|ini|cfg|conf|properties|env\S*|tf)$|dockerfile", path)
        else _IN_SETTINGS
    )
    return {
        "".join(found): number
        for number, line in lines.items()
        if not is_comment(line) and not is_import(line)
        for found in pattern.findall(line)
    }


def _literals(change: Change) -> Iterator[_Respelled]:
    """Those that leave the change for good, either for a new spelling or from the line that declared them."""
    added = "\n".join(line for file in change.written if not is_document(file.path) for line in file.added.values())
    for file in change.written:
        if is_test(file.path) or is_document(file.path) or not file.old_path:
            continue
        remaining = "\n".join(file.new_lines)
        for hunk in file.hunks:
            before = _names(file.path, {number: file.removed[number] for number in hunk.old})
            after = _names(file.path, {number: file.added[number] for number in hunk.new})
            for old, line in before.items():
                if is_spelled_in(added, old) or is_spelled_in(remaining, old):
                    continue
                rest = file.removed[line].replace(old, "").strip()
                twins = (
                    new
                    for new, at in after.items()
                    if new not in before and _alike(rest, file.added[at].replace(new, "").strip())
                )
                new = next((new for new in twins if not change.spelled(new, in_base=True)), None)
                if new or _DECLARES.search(file.removed[line]):
                    yield _Respelled(file, old, line, new)


def _alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[:300], other[:300]).ratio() >= 0.8


def _fields(change: Change) -> Iterator[_Respelled]:
    """A field's name is also a column, a JSON key and a template variable."""
    for edit in change.source_edits:
        old, new = edit.old, edit.new
        if (
            not old
            or old.kind != "variable"
            or not old.owner
            or not edit.file.new_path
            or (new and not edit.is_renamed)
        ):
            continue
        remains = old.name in change.added_words or is_spelled_in(change.head.text(edit.file.path) or "", old.name)
        if is_distinctive(old.name) and not remains:
            yield _Respelled(edit.file, old.name, old.line, new.name if new else None)


def _columns(change: Change) -> Iterator[_Respelled]:
    for file in change.written:
        for number, line in file.added.items() if is_migration(file.path) else ():
            if (found := _DROPS_COLUMN.search(line)) and is_distinctive(found[1]) and number < undo_section(file):
                yield _Respelled(file, found[1], number, in_head=True)


def _relies_on(change: Change, respelled: _Respelled, path: str, number: int) -> bool:
    line = change.head.lines(path)[number - 1]
    if is_document(path) or is_migration(path) or is_comment(line) or is_import(line):
        return False
    language, own = language_for(path), language_for(respelled.file.path)
    if respelled.in_head or not language or not own or language.family != own.family:
        return True
    # In the same language an identifier is the compiler's business, or another check's.
    return re.search(rf"[\"'`].*{re.escape(respelled.old)}.*[\"'`]|\benv\.{re.escape(respelled.old)}", line) is not None


def _finding(change: Change, respelled: _Respelled, places: list[tuple[str, int]]) -> Finding:
    old, new, file = respelled.old, respelled.new, respelled.file
    what = (
        Phrase(f"`{old}` became `{new}`", f"`{old}` 改成了 `{new}`")
        if new
        else Phrase(f"`{old}` was dropped", f"`{old}` 被去掉了")
    )
    where = listing([verbatim(path) for path, _ in places])
    cause = (
        change.cite_new(file.path, respelled.line, roles.CHANGED)
        if respelled.in_head
        else change.cite_old(file.old_path or "", respelled.line, roles.WAS)
    )
    return Finding(
        check="contract",
        verdict="may-break",
        title=what + Phrase(" here, but is still spelled the old way in ", "，但这些文件仍在用旧写法：") + where,
        why=Phrase(
            "No compiler ties these spellings together, so a mismatch shows only at run time. "
            "They may also be unrelated.",
            "没有编译器会检查这些写法是否一致，不一致只会在运行时暴露。它们也可能互不相关。",
        ),
        fix=Phrase(
            "Update the other spellings too, or accept both for a while.",
            "请同步修改其他位置，或暂时同时兼容两种写法。",
        ),
        citations=[cause, *(change.cite_new(path, line, roles.USED) for path, line in places[:_CITED])],
        fingerprint=fingerprint("contract", old),
    )

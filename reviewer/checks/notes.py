"""Context. Each kind is one note however much it cites, so that notes never bury a finding."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from indexer.files import is_changelog, is_document, is_test
from indexer.syntax.references import is_distinctive
from indexer.syntax.signatures import parameters_of
from kb.phrase import Phrase, verbatim
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.contracts import respelled_names
from reviewer.findings import Finding, Unchecked, fingerprint
from reviewer.summary import listing

_CITED = 3
_FUNCTIONS_TRACED = 30


def _note(check: str, title: Phrase, why: Phrase, citations: list[Citation]) -> Finding:
    cause = fingerprint(check, [(citation.path, citation.quote) for citation in citations])
    return Finding(check=check, verdict="note", title=title, why=why, citations=citations[:_CITED], fingerprint=cause)


def sensitive_paths(change: Change) -> Iterator[Finding]:
    def is_sensitive(path: str) -> bool:
        parts = re.split(r"[/._-]", path.lower())
        return any(pattern.lower() in parts or fnmatch(path, pattern) for pattern in change.options.sensitive_paths)

    files = [f for f in change.written if is_sensitive(f.path) and not is_test(f.path) and not is_document(f.path)]
    if files:
        yield _note(
            "sensitive-paths",
            Phrase("Touches sensitive paths: ", "涉及敏感路径：") + listing([verbatim(file.path) for file in files]),
            Phrase(
                "A mistake there costs more, so it may need its owners' review.",
                "这里出错的代价更高，可能需要负责人审查。",
            ),
            [change.cite_first_line(file) for file in files],
        )


def untested_changes(change: Change) -> Iterator[Finding]:
    """Silent where the change brings tests of its own, which may reach the code in ways that syntax cannot show."""
    if any(is_test(file.path) for file in change.written):
        return
    renamed = {d.name for edit in change.source_edits if edit.is_renamed for d in (edit.old, edit.new) if d}
    edits = [edit for edit in change.source_edits if edit.changed_tokens - renamed]
    functions = [edit.new for edit in edits if edit.old and edit.new and edit.new.kind == "function"][
        :_FUNCTIONS_TRACED
    ]
    if untested := [function for function in functions if not change.reach.is_tested(function)]:
        yield _note(
            "untested",
            Phrase("No test was found that reaches ", "没有找到能覆盖以下代码的测试：")
            + listing([verbatim(f"`{d.qualified}`") for d in untested]),
            Phrase(
                "Calls were followed back through three files. "
                "A test may still get there by a route that syntax does not show.",
                "已沿调用关系向上追溯三层。测试仍可能通过语法上看不出的路径到达这里。",
            ),
            [change.cite_new(function.file.path, function.line, roles.CHANGED) for function in untested],
        )


def stale_documentation(change: Change) -> Iterator[Finding]:
    names = dict.fromkeys(respelled_names(change))
    for edit in change.source_edits:
        if edit.old and (not edit.new or edit.is_renamed):
            names[edit.old.name] = None
        elif edit.old and edit.new:
            kept = {parameter.name for parameter in parameters_of(edit.new) or ()}
            names |= {p.name: None for p in parameters_of(edit.old) or () if p.name not in kept}
    stale: dict[tuple[str, int], str] = {}
    for name in filter(is_distinctive, names):
        places = change.spelled(name)
        if all(is_document(path) for path, _ in places):  # while the code has the name, a document may mean that one
            stale |= {place: name for place in places if not is_changelog(place[0]) and not change.touches(*place)}
    if stale:
        yield _note(
            "stale-documentation",
            Phrase("Documentation still names ", "文档仍然提到 ")
            + listing([verbatim(f"`{name}`") for name in stale.values()]),
            Phrase("The code no longer has it.", "代码中已经没有它了。"),
            [change.cite_new(*place, roles.DESIGN).model_copy(update={"kind": "doc"}) for place in stale],
        )


def recent_commits(change: Change) -> Iterator[Finding | Unchecked]:
    places = {origin.commit: path for path, lines in change.blame.items() for origin in (lines or {}).values()}
    latest = sorted(change.blamed_commits.values(), key=lambda commit: (commit.time, commit.id), reverse=True)
    if latest:
        yield _note(
            "recent-commits",
            Phrase("The last commits to the changed lines", "最近修改过这些行的提交"),
            Phrase(
                "Their messages and authors know why the lines were as they were.",
                "这些提交的说明和作者能解释原来为什么这样写。",
            ),
            [commit.cite(places[commit.id]).model_copy(update={"role": roles.COMMIT}) for commit in latest[:_CITED]],
        )
    for path in (path for path, lines in change.blame.items() if lines is None):
        yield Unchecked(path=path, reason=Phrase("this clone lacks its history", "此克隆缺少该文件的历史"))

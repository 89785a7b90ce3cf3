"""Answers about the finding or definition in focus, from the review, the syntax and git."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from indexer.checkout import Checkout
from indexer.files import is_test
from indexer.git.history import blame, read_commits
from indexer.git.repository import GitError
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import cite_lines
from indexer.syntax.symbols import Definition
from indexer.syntax.uses import Use, uses_of
from kb.phrase import Phrase, counted, verbatim
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.chat.answer import Draft
from reviewer.chat.state import State
from reviewer.findings import VERDICTS, Finding

_LISTED = 10
_SHOWN_LINES = 40
_FILES_SEARCHED = 400


@dataclass
class Focus:
    checkout: Checkout
    state: State
    change: Change | None
    code: Resolver  # the change's head, or the work tree

    @property
    def finding(self) -> Finding | None:
        return self.state.finding_by_id(self.state.finding)

    @cached_property
    def versions(self) -> list[tuple[Resolver, Definition]]:
        """The definition in focus as it is now and, if the change touched it, as it was."""
        subject, change = self.state.subject, self.change
        if subject is None:
            return []
        for edit in change.edits if change else []:
            if change and any(
                d and (d.file.path, d.qualified) == (subject.path, subject.name) for d in (edit.old, edit.new)
            ):
                return [(side, d) for side, d in ((change.after, edit.new), (change.before, edit.old)) if d]
        file = self.code.file(subject.path)
        return [(self.code, d) for d in (file.by_qualified_name.get(subject.name, []) if file else [])[-1:]]

    def cite(self, side: Resolver, path: str, line: int, end_line: int | None = None) -> Citation:
        citation = cite_lines(path, side.snapshot.lines(path), line, end_line)
        return citation if side is self.code else citation.model_copy(update={"commit": side.snapshot.commit})

    def uses(self) -> dict[Use, Citation]:
        """Its uses now, with the stale uses of its old self that the change left as they were."""
        places: dict[tuple[str, int], Use] = {}
        for side, definition in self.versions:
            for use in uses_of(side, definition, _FILES_SEARCHED):
                if line := self._line_now(side, use):
                    places.setdefault((use.file.path, line), use)
        ordered = sorted(places, key=lambda place: (is_test(place[0]), place))
        return {places[place]: self.cite(self.code, *place) for place in ordered}

    def _line_now(self, side: Resolver, use: Use) -> int | None:
        file = next((f for f in self.change.files if f.old_path == use.file.path), None) if self.change else None
        if side is self.code or file is None:
            return use.line
        if file.new_path != file.old_path or use.line in file.removed:
            return None
        return use.line + sum(len(hunk.new) - len(hunk.old) for hunk in file.hunks if hunk.old.stop <= use.line)


def headline(finding: Finding) -> Phrase:
    return verbatim(f"{finding.id} (") + VERDICTS[finding.verdict] + verbatim(") ") + finding.title


def why(focus: Focus, draft: Draft) -> None:
    if finding := focus.finding:
        draft.say(headline(finding))
        draft.say(finding.why, *finding.citations[:_LISTED])
    else:
        history(focus, draft)


def fix(focus: Focus, draft: Draft) -> None:
    if finding := focus.finding:
        draft.say(headline(finding))
        draft.say(
            finding.fix or Phrase("It is context, and needs no fix.", "这只是背景信息，不需要修改。"),
            *finding.citations[:_LISTED],
        )
    else:
        draft.refuse(
            Phrase(
                "No finding is in focus. Name one, as in: how do I fix F1?",
                "当前没有选中的问题。请指明，例如：F1 怎么修？",
            )
        )


def show(focus: Focus, draft: Draft) -> None:
    for side, definition in focus.versions[:1]:
        end = min(definition.end_line, definition.start_line + _SHOWN_LINES)
        removed = (
            Phrase(", as it was before the change:", "（改动之前的样子）：")
            if side is not focus.code
            else Phrase(":", "：")
        )
        draft.say(
            verbatim(f"`{definition.qualified}`") + removed,
            focus.cite(side, definition.file.path, definition.start_line, end),
        )
    for citation in focus.finding.citations[:4] if focus.finding else []:
        line, side = citation.start_line or 0, focus.code
        if citation.commit and focus.change:
            side = Resolver(focus.checkout.snapshot(citation.commit))
        if citation.kind != "code":
            draft.say("", citation)
        elif not any(
            c.path == citation.path and (c.start_line or 0) <= line <= (c.end_line or 0) for c in draft.citations
        ):
            last = min(len(side.snapshot.lines(citation.path)), (citation.end_line or line) + 3)
            draft.say(
                (citation.role or verbatim("")) + Phrase(":", "："),
                focus.cite(side, citation.path, max(1, line - 3), last),
            )


def callers(focus: Focus, draft: Draft) -> None:
    if not focus.versions:
        return
    name, cited = focus.versions[0][1].qualified, focus.uses()
    uses = [use for use in cited if not use.is_import] or list(cited)
    sure, unsure = [use for use in uses if use.sure], [use for use in uses if not use.sure]
    if sure:
        files = len({use.file.path for use in sure})
        rest = Phrase(f"; the first {_LISTED}", f"，前 {_LISTED} 处") if len(sure) > _LISTED else verbatim("")
        found = Phrase(
            f"`{name}` is used in {counted(len(sure), 'place')} in {counted(files, 'file')}",
            f"`{name}` 在 {files} 个文件中有 {len(sure)} 处使用",
        )
        draft.say(found + rest + Phrase(":", "："), *(cited[use] for use in sure[:_LISTED]))
    else:
        side, definition = focus.versions[0]
        draft.say(
            Phrase(
                f"No use of `{name}` was found in this repository. "
                "Other repositories and calls made by reflection were not searched.",
                f"在本仓库中没有找到 `{name}` 的使用处。其他仓库和通过反射的调用不在搜索范围内。",
            ),
            focus.cite(side, definition.file.path, definition.line),
        )
    if unsure:
        doubt = Phrase(
            f"{counted(len(unsure), 'other place')} may use it, on a receiver whose type is not known:",
            f"另有 {len(unsure)} 处可能用到它，但接收者的类型未知：",
        )
        draft.say(doubt, *(cited[use] for use in unsure[:3]))


def tests(focus: Focus, draft: Draft) -> None:
    users = {use.user: citation for use, citation in focus.uses().items() if use.sure and use.user}
    direct = [user for user in users if user.is_test]
    if direct:
        name = focus.versions[0][1].qualified
        draft.say(Phrase(f"Tests that use `{name}` directly:", f"直接用到 `{name}` 的测试："))
        for user in direct[:5]:
            draft.say(f"`{user.qualified}`", users[user])
        return
    if focus.versions:
        name = focus.versions[0][1].qualified
        draft.say(Phrase(f"No test uses `{name}` directly.", f"没有测试直接用到 `{name}`。"))
    suggested = focus.state.review.tests[:5] if focus.state.review else []
    if suggested:
        draft.say(Phrase("The tests most likely to fail with this change:", "这次改动最可能导致失败的测试："))
    elif focus.state.review:
        draft.say(Phrase("No test was found that reaches this change.", "没有找到能覆盖这次改动的测试。"))
    for test in suggested:
        draft.say(verbatim(f"`{test.command}`: ") + test.reason, focus.cite(focus.code, test.path, test.line))


def history(focus: Focus, draft: Draft) -> None:
    git, review = focus.checkout.repository, focus.state.review
    for side, definition in focus.versions[-1:]:
        path, name = definition.file.path, definition.qualified
        try:
            lines = blame(git, side.snapshot.commit, path, [range(definition.line, definition.end_line + 1)])
        except GitError:
            return draft.refuse(Phrase(f"This clone lacks the history of {path}.", f"此克隆缺少 {path} 的历史。"))
        commits = [c for c in read_commits(git, sorted({origin.commit for origin in lines.values()})) if not c.is_draft]
        if not commits:
            return draft.say(
                Phrase(f"`{name}` is not committed yet.", f"`{name}` 还没有提交。"),
                focus.cite(side, path, definition.line),
            )
        commits.sort(key=lambda commit: commit.time, reverse=True)
        last, before = commits[0], side is not focus.code
        return draft.say(
            Phrase(
                f"{'Before this change, ' * before}`{name}` last changed on {last.date}, by {last.author}. "
                "The commits that wrote its lines:",
                f"{'在这次改动之前，' * before}`{name}` 最近一次由 {last.author} 于 {last.date} 修改。"
                "写下这些行的提交：",
            ),
            *(commit.cite(path).model_copy(update={"role": roles.COMMIT}) for commit in commits[:3]),
        )
    findings = [focus.finding, *review.findings] if review else []
    if cited := [c for finding in findings if finding for c in finding.citations if c.kind == "commit"][:3]:
        draft.say(Phrase("The commits behind the changed lines:", "被修改的行来自这些提交："), *cited)
    return None


FOLLOW_UPS: dict[str, Callable[[Focus, Draft], None]] = {
    handler.__name__: handler for handler in (why, fix, show, callers, tests, history)
}

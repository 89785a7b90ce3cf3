"""A patch is shown only if it applies, parses, clears its finding and breaks nothing more."""

import posixpath
from typing import Literal

from indexer.git.drafts import apply_exactly
from indexer.git.repository import GitError
from indexer.syntax.languages import language_for
from kb.phrase import Phrase, joined
from kb.types import silent
from reviewer.change import Change
from reviewer.change_names import Commits
from reviewer.findings import Finding, Patch, Review
from reviewer.fixes.diffs import FileDiff
from reviewer.fixes.rewrites import NoPatch, Rewrite, rewritten
from reviewer.fixes.soundness import check_soundness
from reviewer.review import review_change

_LINES_UNATTENDED = 5


def verified(
    change: Change, first: Review, finding: Finding, rewrites: list[Rewrite], by: Literal["code", "model"]
) -> Patch:
    """`first` is the change's review by code alone. Raises `NoPatch`."""
    git, head, texts = change.checkout.repository, change.head, rewritten(change.head, rewrites)
    if not texts:
        raise NoPatch("the edit changes nothing", "这次修改没有改变任何内容")
    diffs = [
        FileDiff(path, head.files[path], git.run("cat-file", "blob", head.files[path]), head.text(path) or "", text)
        for path, text in texts.items()
    ]
    diff, lines = "".join(file.text() for file in diffs), sum(file.lines for file in diffs)
    try:
        patched = apply_exactly(git, diff.encode(), head.commit)
    except GitError as error:
        raise NoPatch("the patch does not apply", "补丁无法应用") from error
    check_soundness(Change(change.checkout, Commits(label="", base=head.commit, head=patched), change.options))
    whole = Change(change.checkout, change.commits.model_copy(update={"head": patched}), change.options)
    _compare(first, review_change(whole, silent), finding, set(texts))
    return Patch(diff=diff, by=by, lines=lines, needs_person=_needs_person(list(texts), lines))


def _compare(first: Review, second: Review, finding: Finding, paths: set[str]) -> None:
    known = {old.fingerprint for old in first.findings}
    proved = {old.fingerprint: len(old.citations) for old in first.findings if old.verdict == "breaks"}
    for found in second.findings:
        # Some fingerprints hold the line's words, so rewording the line would otherwise pass for a cure.
        is_reworded = found.fingerprint not in known and (found.check, found.subject) == (
            finding.check,
            finding.subject,
        )
        if found.fingerprint == finding.fingerprint or is_reworded:
            raise NoPatch(f"a second review still finds that {found.title.en}", f"再次审查后问题仍在：{found.title.zh}")
        if found.verdict == "breaks" and len(found.citations) > proved.get(found.fingerprint, -1):
            raise NoPatch(
                f"the edit would break something else: {found.title.en}", f"这次修改会带来新的破坏：{found.title.zh}"
            )
    # A use that can no longer be resolved has been hidden, not mended.
    gaps = {gap.path for gap in first.unchecked}
    name = finding.subject.name.rpartition(".")[2] if finding.subject else ""
    for gap in second.unchecked:
        if gap.path in paths - gaps and name and f"`{name}`" in gap.reason.en:
            raise NoPatch(
                f"a second review could not check {gap.path}: {gap.reason.en}",
                f"再次审查无法检查 {gap.path}：{gap.reason.zh}",
            )


def _needs_person(paths: list[str], lines: int) -> Phrase | None:
    modules = {_module_of(path) for path in paths}
    reasons = [Phrase(f"it changes {lines} lines", f"它修改了 {lines} 行")] * (lines > _LINES_UNATTENDED)
    reasons += [Phrase(f"it crosses {len(modules)} modules", f"它跨越了 {len(modules)} 个模块")] * (len(modules) > 1)
    return joined(reasons, " and ", "，并且") if reasons else None


def _module_of(path: str) -> str:
    """What one import names: a folder in Go and Java, and elsewhere a file, with its header if it has one."""
    language = language_for(path)
    return posixpath.dirname(path) if language and language.name in ("go", "java") else posixpath.splitext(path)[0]

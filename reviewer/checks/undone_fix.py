"""The change takes out what a bug fix or a revert put in, or puts back what one took out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from indexer.git.diff import FileChange
from indexer.git.history import Blame, Commit, LineChange, blame, commit_diffs, read_commits
from indexer.git.repository import GitError
from kb.phrase import Phrase
from kb.types import Citation
from reviewer import roles
from reviewer.change import Change
from reviewer.edits import subject_of
from reviewer.findings import Finding, fingerprint
from reviewer.tokens import code_tokens

_FIX = re.compile(
    r"(?i)\b((hot|bug)?fix(e[sd]|ing)?|bugs?|revert(s|ed)?|regress\w+|crash\w*|leak\w*|race|deadlock|overflow|panic"
    r"|cve|vulnerab\w+|prevent\w*|avoid\w*|work ?around)\b|修复|修正|回滚|崩溃|缺陷"
)
_CLOSES_A_BUG = re.compile(r"(?im)^fix(es|ed)?:? +(#\d|https?:|[A-Z]+-\d)")
_COSMETIC = re.compile(
    r"(?i)\b(typos?|spelling|lint\w*|(re)?format(ting|ted)?$|reformat\w*|style|whitespace|indent\w*|prettier|black|mypy|typing"
    r"|clippy|warnings?|comments?|docs?|docstrings?|documentation)\b|格式|错别字"
)
_MOVES = re.compile(
    r"(?i)\b(mov(e|ed|es)|split|extract\w*|refactor\w*|renam\w+|reorgani\w+|clean ?up)\b|移动|重构|拆分"
)
_UNDONE_SHARE = 0.8  # of what the fix did in one place
_LOOKS = 3  # how many layers of formatting and moves are seen through
_HIDDEN_LINES = 20
_SHOWN = 3
_FIXES = 100  # the latest to a file
_CONTEXT = 5  # git recognises a move by its size, so a short line needs its neighbours


def is_fix(commit: Commit) -> bool:
    return bool(_FIX.search(commit.subject) or _CLOSES_A_BUG.search(commit.message)) and len(commit.parents) == 1


def undone_fixes(change: Change) -> Iterator[Finding]:
    files = [file for file in change.source_files if file.old_lines and file.new_path]
    undone: dict[Commit, list[tuple[float, FileChange, Citation]]] = defaultdict(list)
    for file in files:
        for fix, weight, citation in [
            *_removals(change, file),
            *_restorations(change, file),
        ]:
            undone[fix].append((weight, file, citation))
    fixes = sorted(undone, key=lambda fix: -sum(weight for weight, _, _ in undone[fix]))
    findings = [
        _finding(change, fix, undone[fix][0][1], list(dict.fromkeys(citation for _, _, citation in undone[fix])))
        for fix in fixes
    ]
    yield from findings[:_SHOWN]
    if rest := findings[_SHOWN:]:
        yield _merge_findings(rest)


def _merge_findings(findings: list[Finding]) -> Finding:
    """One finding for all the fixes past `_SHOWN`, so that dismissing the first few hides none of them."""
    first, *others = findings
    if not others:
        return first
    update = {
        "title": first.title + Phrase(f", and undoes {len(others)} more", f"，另外还撤销了 {len(others)} 个修复"),
        "citations": [*first.citations, *(c for other in others for c in (other.citations[0], other.citations[-1]))],
        "fingerprint": fingerprint("undone-fix", sorted(finding.fingerprint for finding in findings)),
    }
    return first.model_copy(update=update)


def _removals(change: Change, file: FileChange) -> Iterator[tuple[Commit, float, Citation]]:
    lost = change.lost_tokens
    for fix, (hunks, lines) in (
        _origins(change, file, lost).items() if code_tokens(file.removed.values()) & lost else ()
    ):
        if not is_fix(fix) or _is_dead_code(change, file, lines):
            continue
        put_in = code_tokens(line for hunk in hunks for line in hunk.added)
        taken_out = code_tokens(line for hunk in hunks for line in hunk.removed)
        own = code_tokens(file.removed[line] for line in lines)
        gone = (put_in - taken_out) & own & lost
        parts = [code_tokens(hunk.added) - code_tokens(hunk.removed) for hunk in hunks]
        one_part = any(part.total() >= 5 and _mostly(part & gone, part) for part in parts)
        if not (_mostly(gone, put_in - taken_out) or (one_part and gone.total() >= 0.3 * (put_in - taken_out).total())):
            continue
        # A rewrite may well keep the fix, so what replaces the lines must be the old code or next to nothing.
        around = [hunk for hunk in file.hunks if set(hunk.old) & set(lines)]
        removed = code_tokens(file.removed[line] for hunk in around for line in hunk.old)
        novel = code_tokens(file.added[line] for hunk in around for line in hunk.new) - removed - taken_out
        if novel.total() <= 0.25 * gone.total() and removed.total() <= 4 * own.total():
            first = next(line for line in lines if code_tokens([file.removed[line]]) & gone)
            yield fix, gone.total(), change.cite_old(file.old_path or "", first, roles.REMOVED)


def _mostly(part: Counter[str], whole: Counter[str]) -> bool:
    return part.total() >= _UNDONE_SHARE * whole.total() > 0


def _is_dead_code(change: Change, file: FileChange, lines: list[int]) -> bool:
    """Whether the fix goes because the older function around it does."""
    removed = [e.old for e in change.get_edits_in(file) if e.old and not e.new and e.old.kind != "variable"]
    return all(any(d.line < line <= d.end_line and d.line not in lines for d in removed) for line in lines)


def _origins(change: Change, file: FileChange, lost: Counter[str]) -> dict[Commit, tuple[list[LineChange], list[int]]]:
    """The commits that wrote the removed lines, each with its own hunks, looking through formatting and moves."""
    git, path = change.checkout.repository, file.old_path or ""
    lines = {
        n: origin
        for n, origin in (change.blame.get(path) or {}).items()
        if n in file.removed and code_tokens([file.removed[n]])
    }
    found: dict[Commit, tuple[list[LineChange], list[int]]] = {}
    ignored: list[str] = []
    # Looking further back is slow, so it is done only for lines that are deleted outright, not reworded.
    deleted = {
        number
        for hunk in file.hunks
        if not code_tokens(file.added[n] for n in hunk.new) - code_tokens(file.removed[n] for n in hunk.old)
        for number in hunk.old
        if code_tokens([file.removed[number]]) & lost
    }
    for look in range(_LOOKS):
        ids = sorted({origin.commit for origin in lines.values()} - set(ignored))
        commits = (
            [change.blamed_commits[commit] for commit in ids if commit in change.blamed_commits]
            if not look
            else read_commits(git, ids)
        )
        if not deleted and not any(map(is_fix, commits)):
            break  # no fix wrote these lines and there is no looking further back, so their diffs are not needed
        diffs = commit_diffs(git, ids, {origin.path for origin in lines.values()})
        hidden: list[int] = []
        for commit in commits:
            own, hunks = (
                sorted(n for n, origin in lines.items() if origin.commit == commit.id),
                diffs.get(commit.id, []),
            )
            if (
                _only_reformats(hunks)
                or _COSMETIC.search(commit.subject)
                or (_MOVES.search(commit.subject) and not is_fix(commit))
            ):
                ignored.append(commit.id)
                hidden += own
            else:
                found[commit] = hunks, sorted([*own, *found.get(commit, ([], []))[1]])
        hidden = [line for line in hidden if line in deleted]
        if not hidden or len(hidden) > _HIDDEN_LINES:
            break
        lines = _blame_past(change, file, hidden, ignored)
    return found


def _blame_past(change: Change, file: FileChange, lines: list[int], ignored: list[str]) -> dict[int, Blame]:
    spans = [range(max(1, n - _CONTEXT), min(len(file.old_lines), n + _CONTEXT) + 1) for n in lines]
    options = ("-M", "-C", *(f"--ignore-rev={commit}" for commit in ignored))
    with suppress(GitError):
        origins = blame(change.checkout.repository, change.commits.base, file.old_path or "", spans, *options)
        return {line: origins[line] for line in lines}
    return {}


def _only_reformats(hunks: list[LineChange]) -> bool:
    return code_tokens(line for h in hunks for line in h.removed) == code_tokens(
        line for h in hunks for line in h.added
    )


def _restorations(change: Change, file: FileChange) -> Iterator[tuple[Commit, float, Citation]]:
    """The change is a fix's mirror image. Blame cannot show that for a fix that deleted or reordered lines."""
    added, removed, standing = (
        _squeezed(lines) for lines in (file.added.values(), file.removed.values(), file.old_lines)
    )
    fixes = [c for c in change.get_commits_to(file.old_path) if is_fix(c) and not _COSMETIC.search(c.subject)]
    diffs = (
        commit_diffs(change.checkout.repository, [fix.id for fix in fixes[:_FIXES]], [file.old_path or ""])
        if added
        else {}
    )
    for fix in fixes:
        hunks = diffs.get(fix.id, [])
        taken_out = _squeezed(line for hunk in hunks for line in hunk.removed)
        still_in = _squeezed(line for hunk in hunks for line in hunk.added) & standing
        back = taken_out & added
        # Lines that the file has anyway could be added by chance, unless the fix's own lines go at the same time.
        telling = _mostly(still_in & removed, still_in) if still_in else back.keys() - standing.keys()
        if telling and _mostly(back, taken_out) and (weight := code_tokens(back).total()) >= 3 - len(still_in):
            line = next(number for number, text in file.added.items() if _squeezed([text]) & back)
            yield fix, weight, change.cite_new(file.path, line, roles.ADDED)


def _squeezed(lines: Iterable[str]) -> Counter[str]:
    return Counter(" ".join(line.split()) for line in lines if code_tokens([line]))


def _finding(change: Change, fix: Commit, file: FileChange, citations: list[Citation]) -> Finding:
    short, first = fix.id[:7], citations[0]
    side = change.parsed(file)[first.commit is None]
    around = side.at_line(first.start_line or 0) if side else None
    did = (
        Phrase(f"Removes what {short} added", f"删除了 {short} 加入的内容")
        if first.commit
        else Phrase(f"Puts back what {short} removed", f"恢复了 {short} 删掉的内容")
    )
    return Finding(
        check="undone-fix",
        verdict="may-break",
        title=did + Phrase(f' in "{fix.subject}"', f"（“{fix.subject}”）"),
        why=Phrase(
            "That commit reads as a fix, so its bug may return. The cause may since have been dealt with another way.",
            "那次提交是一个修复，它解决的问题可能重现。问题的根源也可能已经用别的方式解决了。",
        ),
        fix=Phrase(
            f"Keep the fix, or show with a test that the bug of {short} stays fixed.",
            f"请保留该修复，或用测试证明 {short} 的问题不会重现。",
        ),
        citations=[*citations[:3], fix.cite(file.path).model_copy(update={"role": roles.COMMIT})],
        subject=subject_of(around) if around else None,
        fingerprint=fingerprint("undone-fix", fix.id),
    )

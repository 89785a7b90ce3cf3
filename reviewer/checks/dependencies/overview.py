"""One short note for all the changes of dependencies that need no warning."""

from kb.phrase import Phrase, counted, joined, verbatim
from reviewer import roles
from reviewer.checks.dependencies.manifests import Listed, Manifests
from reviewer.checks.dependencies.moves import Move, version_of
from reviewer.checks.dependencies.vulnerabilities import Audit
from reviewer.findings import Finding, fingerprint

_NAMED = 3


def overview(before: Manifests, after: Manifests, moves: list[Move], others: list[Listed], audit: Audit) -> Finding:
    """`others` are the new versions of packages that no move names."""
    major = [move for move in moves if move.is_major]
    removed, added = [move for move in moves if not move.new], [move for move in moves if not move.old]
    minor = [move for move in moves if move.old and move.new and not move.is_major]
    groups = [
        (Phrase("moves by a major version ", "跨主版本变更 "), major),
        (Phrase("removes ", "移除 "), removed),
        (Phrase("adds ", "新增 "), added),
        (Phrase("updates ", "更新 "), minor),
    ]
    parts = [verb + _named(group) for verb, group in groups if group]
    if others:
        parts.append(_locked(others, "other package" if parts else "package"))
    if audit.dates and not audit.gaps and not audit.findings:
        dated = min(audit.dates)
        parts.append(Phrase(f"nothing new in the OSV copy of {dated}", f"{dated} 的 OSV 副本中没有新增漏洞"))
    citations = [
        after.cite(move.new, roles.CHANGED if move.old else roles.ADDED)
        if move.new
        else before.cite(move.declared, roles.REMOVED)
        for move in [*major, *removed, *added, *minor][:_NAMED]
    ]
    for move in [*major, *added][:_NAMED]:
        citations += after.cite_uses(list(after.importers(move.declared))[:1])
    return Finding(
        check="dependencies",
        verdict="note",
        title=Phrase("Dependencies: ", "依赖：") + joined(parts),
        why=Phrase("Release notes were not read.", "未阅读发布说明。"),
        citations=list(dict.fromkeys(citations)) or [after.cite(others[0], roles.CHANGED)],
        fingerprint=fingerprint("dependencies", sorted({move.declared.name for move in moves})),
    )


def _named(moves: list[Move]) -> Phrase:
    by_name = {move.declared.name: move for move in reversed(moves)}
    names = [_with_versions(move) for move in reversed(by_name.values())]
    rest = len(names) - _NAMED
    more = Phrase(f" and {rest} more", f" 等 {len(names)} 个") if rest > 0 else verbatim("")
    return joined(map(verbatim, names[:_NAMED]), ", ", "、") + more


def _with_versions(move: Move) -> str:
    name = move.declared.package.name
    if move.old and move.new:
        return f"{name} {version_of(move.old) or '*'} → {version_of(move.new) or '*'}"
    return f"{name} {version_of(move.new)}".strip() if move.new else name


def _locked(entries: list[Listed], noun: str) -> Phrase:
    releases = list(dict.fromkeys(f"{entry.package.name} {entry.package.version}" for entry in entries))
    if len(releases) <= _NAMED:
        return Phrase("locks ", "锁定 ") + joined(map(verbatim, releases), ", ", "、")
    count = len({entry.name for entry in entries})
    return Phrase(f"locks new versions of {counted(count, noun)}", f"锁定 {count} 个包的新版本")

"""Known vulnerabilities that the new versions have and the old ones did not."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from kb.errors import Unavailable
from kb.osv.copies import Copies, Vulnerability
from kb.phrase import Phrase, joined, verbatim
from reviewer import roles
from reviewer.checks.dependencies.manifests import Listed, Manifests
from reviewer.checks.dependencies.moves import Pair
from reviewer.findings import Finding, Unchecked, fingerprint
from reviewer.options import Options

NOT_LOOKED_UP = Phrase("vulnerabilities not checked in full: ", "未完整检查漏洞：")
_SHOWN = 5


def osv_copies(options: Options) -> Copies:
    return Copies((options.osv_folder or options.home / "osv").expanduser(), options.osv_stale_days)


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Unchecked] = field(default_factory=list)
    dates: set[date] = field(default_factory=set)  # of the copies that were consulted


def audit(copies: Copies, before: Manifests, after: Manifests, pairs: list[Pair]) -> Audit:
    result, seen = Audit(), set()
    statuses = {status.ecosystem: status for status in copies.statuses()}
    for entry, earlier in new_versions(before, after, pairs):
        status, release = statuses[entry.ecosystem], (entry.ecosystem, entry.name, entry.package.version)
        if release in seen:
            continue
        seen.add(release)
        problem = status.problem
        is_unusable = False
        if status.dated:
            result.dates.add(status.dated)
            try:
                found, undecided = copies.lookup(*release)
                known = (
                    {n for old in earlier for v in copies.lookup(*release[:2], old)[0] for n in v.names}
                    if found
                    else ()
                )
            except Unavailable as error:
                found, undecided, problem = [], [], error.reason
                is_unusable = True
            if introduced := [vulnerability for vulnerability in found if vulnerability.names.isdisjoint(known)]:
                result.findings.append(_finding(after, entry, introduced, status.dated))
            if undecided:
                named = f"{entry.package.name} {entry.package.version}"
                doubt = Phrase(
                    f"cannot tell whether {undecided[0]} covers {named}", f"无法判断 {undecided[0]} 是否涉及 {named}"
                )
                result.gaps.append(Unchecked(path=entry.path, reason=NOT_LOOKED_UP + doubt))
        if problem:
            result.gaps.append(Unchecked(path=entry.path, reason=NOT_LOOKED_UP + problem, fatal=is_unusable))
    return result


def new_versions(before: Manifests, after: Manifests, pairs: list[Pair]) -> Iterator[tuple[Listed, set[str]]]:
    """Each exact version that a file gains, with the versions that it had. Manifests come before lock files."""
    kept = sorted(((old, new) for old, new in pairs if new), key=lambda pair: after.formats[pair[1]].is_lock)
    for old, new in kept:
        ecosystem = after.formats[new].ecosystem
        # A new file may take over from others, as when a project changes its package manager.
        sources = (
            [old] if old else [path for lock in (False, True) for path in before.serving(ecosystem, new, locks=lock)]
        )
        for entry in after.listed(new):
            earlier = {p.version for path in sources for p in before.listing(path).packages.get(entry.name, [])} - {""}
            if entry.package.version and not earlier and not after.formats[new].is_lock:
                earlier = {locked.package.version for locked in before.locked(entry)}
            if entry.package.version and entry.package.version not in earlier:
                yield entry, earlier


def _finding(after: Manifests, entry: Listed, found: list[Vulnerability], dated: date) -> Finding:
    named, first = f"{entry.package.name} {entry.package.version}", found[0]
    more = Phrase(f" and {len(found) - 1} more", f" 等 {len(found)} 个漏洞") if found[1:] else verbatim("")
    fixes = [vulnerability.fixed for vulnerability in found]
    try:
        fixed = max(fixes, key=entry.ecosystem.ordered) if all(fixes) else ""
    except ValueError:
        fixed = ""
    return Finding(
        check="vulnerability",
        verdict="may-break",
        title=Phrase(f"Brings in {named}, which has ", f"引入的 {named} 存在 ")
        + _described(first)
        + more
        + Phrase(f" (OSV copy of {dated})", f"（{dated} 的 OSV 副本）"),
        why=joined(map(_described, found[:_SHOWN]))
        + Phrase(". The project may never reach the vulnerable code.", "。项目也可能不会执行到有漏洞的代码。"),
        fix=Phrase(
            f"Move {entry.package.name} to {fixed} or later.", f"将 {entry.package.name} 升级到 {fixed} 或更高版本。"
        )
        if fixed
        else None,
        citations=[after.cite(entry, roles.ADDED), *after.cite_uses(list(after.importers(entry)))],
        fingerprint=fingerprint("vulnerability", entry.name, entry.package.version, sorted(v.id for v in found)),
    )


def _described(vulnerability: Vulnerability) -> Phrase:
    fixed, summary = vulnerability.fixed, f' "{vulnerability.summary}"' * bool(vulnerability.summary)
    remedy = (
        Phrase(f", fixed in {fixed}", f"，已在 {fixed} 修复")
        if fixed
        else Phrase(", with no fix listed", "，未列出修复版本")
    )
    return verbatim(vulnerability.id + summary) + remedy

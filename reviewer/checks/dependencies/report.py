"""A warning for each change of dependencies that puts code at risk, one note for the rest, and what was not read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from indexer.files import is_test
from indexer.git.blobs import Unread
from indexer.git.diff import FileChange
from indexer.manifests.go import without_major
from indexer.manifests.listing import MAX_MANIFEST_BYTES
from kb.osv.ecosystems import Ecosystem
from kb.phrase import Phrase, joined, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.checks.dependencies.manifests import Manifests
from reviewer.checks.dependencies.moves import Move, Pair, moves, version_of
from reviewer.checks.dependencies.overview import overview
from reviewer.checks.dependencies.vulnerabilities import NOT_LOOKED_UP, audit, new_versions, osv_copies
from reviewer.checks.unread import NOT_PARSED, why_unread
from reviewer.findings import Finding, Unchecked, fingerprint

_MOST_WARNINGS = {"vulnerability": 5, "dependency-removed": 5, "dependency-major": 2}  # the rest share one
_CITED = 5
_TOOLING = re.compile(
    r"(^|/)(docs?|examples?|bench\w*|scripts)/|(^|/)(noxfile|setup|\.?[\w.-]+[.-]config|\.\w+rc|gulpfile)\.\w+$"
)
_PUNCTUATION = re.compile(
    r"\W*$|\s*(#|//|--hash)|\W*(\w*[dD]ependenc(y|ies)|require)\W*$|\s*<(groupId|artifactId|scope)>"
)


def report(change: Change, files: list[FileChange]) -> Iterator[Finding | Unchecked]:
    before, after = Manifests(change, change.base), Manifests(change, change.head)
    pairs: list[Pair] = []
    for file in files:
        if problem := after.listing(file.new_path).problem or before.listing(file.old_path).problem:
            yield _unreadable(file.path, problem, in_base=not after.listing(file.new_path).problem)
            continue
        pairs.append((file.old_path, file.new_path))
        if _changes_more(file, before, after):
            yield Unchecked(path=file.path, reason=Phrase("apart from its dependencies, ", "除依赖外，") + NOT_PARSED)
    moved = list(moves(before, after, pairs))
    kept = {without_major(move.declared.name) for move in moved if move.new}
    moved = _without_relocations(moved)
    audited = audit(osv_copies(change.options), before, after, pairs)
    audited.gaps += _unpinned(after, moved)
    warnings: dict[str, Finding] = {}
    quiet = []
    for move in moved:
        if warning := _still_imported(before, after, move) or _major_move(before, after, move):
            warnings.setdefault(warning.fingerprint, warning)
        elif move.new or without_major(move.declared.name) not in kept:
            quiet.append(move)
    for check, most in _MOST_WARNINGS.items():
        yield from _capped([f for f in [*audited.findings, *warnings.values()] if f.check == check], most)
    named = {move.declared.name for move in moved if not move.held}
    others = [entry for entry, _ in new_versions(before, after, pairs) if entry.name not in named]
    if quiet or others:
        yield overview(before, after, quiet, others, audited)
    yield from dict.fromkeys(audited.gaps)


def _unreadable(path: str, problem: Unread | str, in_base: bool) -> Unchecked:
    cause = why_unread(problem, MAX_MANIFEST_BYTES) if isinstance(problem, Unread) else verbatim(problem)
    side = Phrase(" before the change", "改动前的") if in_base else verbatim("")
    lead = Phrase(f"its dependencies{side.en} could not be read: ", f"无法读取其{side.zh}依赖：")
    return Unchecked(path=path, reason=lead + cause, fatal=isinstance(problem, Unread))


def _changes_more(file: FileChange, before: Manifests, after: Manifests) -> bool:
    """Whether a manifest changes in more than its dependencies: in a script, say, or an entry point."""
    for side, path, lines in (before, file.old_path, file.removed), (after, file.new_path, file.added):
        if path in side.formats and not side.formats[path].is_lock:
            read = {entry.package.line for entry in side.listed(path)}
            if file.unread or any(n not in read and not _PUNCTUATION.match(line) for n, line in lines.items()):
                return True
    return False


def _without_relocations(moved: list[Move]) -> list[Move]:
    """A package that leaves one manifest for another is not new, and has moved only if its version has."""
    gone = {(m.declared.ecosystem, m.declared.name): m.old for m in moved if not m.new}
    return [
        replace(move, old=old)
        for move in moved
        for old in [move.old or gone.get((move.declared.ecosystem, move.declared.name))]
        if not (old and move.new and version_of(old) == version_of(move.new))
    ]


def _unpinned(after: Manifests, moved: list[Move]) -> Iterator[Unchecked]:
    for entry in [move.new for move in moved if move.new and not move.new.package.version]:
        is_local = entry.ecosystem in (Ecosystem.NPM, Ecosystem.CARGO) and not entry.package.wanted
        if not is_local and not after.locked(entry):
            cause = Phrase("a changed dependency has no exact or locked version", "有变动的依赖没有确切或锁定的版本")
            yield Unchecked(path=entry.path, reason=NOT_LOOKED_UP + cause)


def _still_imported(before: Manifests, after: Manifests, move: Move) -> Finding | None:
    entry, name = move.declared, move.declared.package.name
    places = [] if move.new else [place for place in after.importers(entry) if not after.provides(entry, place[0])]
    if not places:
        return None
    path, line = (places := sorted(places, key=lambda place: is_test(place[0])))[0]
    return Finding(
        check="dependency-removed",
        verdict="may-break",
        title=Phrase(
            f"Removes {name}, which {path}:{line} still imports", f"移除了 {name}，但 {path}:{line} 仍在导入它"
        ),
        why=Phrase(
            "On a clean install the import fails, unless another package brings it in or the import is optional.",
            "全新安装后该导入会失败，除非其他包间接引入了它，或该导入是可选的。",
        ),
        fix=Phrase(
            f"Keep {name} in {entry.path}, or stop importing it.", f"在 {entry.path} 中保留 {name}，或不再导入它。"
        ),
        citations=[before.cite(entry, roles.REMOVED), *after.cite_uses(places)],
        fingerprint=fingerprint("dependency-removed", entry.ecosystem.value, entry.name),
    )


def _major_move(before: Manifests, after: Manifests, move: Move) -> Finding | None:
    """Where only tests and tooling import it, their next run will tell."""
    if not (move.old and move.new and move.is_major):
        return None
    places = [
        place for place in after.importers(move.declared) if not is_test(place[0]) and not _TOOLING.search(place[0])
    ]
    if not places:
        return None
    name, old, new, (path, line) = move.declared.package.name, version_of(move.old), version_of(move.new), places[0]
    return Finding(
        check="dependency-major",
        verdict="may-break",
        title=Phrase(
            f"Moves {name} by a major version, from {old} to {new}, and {path}:{line} imports it",
            f"{name} 跨主版本从 {old} 变为 {new}，而 {path}:{line} 导入了它",
        ),
        why=Phrase(
            "A major version, or a minor one before 1.0, may drop or change what the code uses. "
            "Its release notes were not read.",
            "主版本（1.0 之前为次版本）可能删除或改变代码用到的功能。未阅读其发布说明。",
        ),
        fix=Phrase(f"Check the uses against the release notes of {name}.", f"对照 {name} 的发布说明检查各处用法。"),
        citations=[after.cite(move.new, roles.CHANGED), before.cite(move.old, roles.WAS), *after.cite_uses(places)],
        fingerprint=fingerprint("dependency-major", move.declared.ecosystem.value, move.declared.name),
    )


def _capped(findings: list[Finding], most: int) -> list[Finding]:
    shown, rest = findings[:most], findings[most:]
    if len(rest) < 2:
        return findings
    merged = {
        "title": Phrase(f"{len(rest)} more dependencies, among them: ", f"另有 {len(rest)} 个依赖，其中：")
        + rest[0].title,
        "why": joined(finding.title for finding in rest),
        "fix": None,
        "citations": [finding.citations[0] for finding in rest[:_CITED]],
        "fingerprint": fingerprint(sorted(finding.fingerprint for finding in rest)),
    }
    return [*shown, rest[0].model_copy(update=merged)]

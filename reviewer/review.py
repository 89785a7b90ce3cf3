"""A review: every check, then the rankings. No model takes part, so it is the same on every run."""

from collections.abc import Callable, Iterable

from kb.phrase import Phrase, verbatim
from kb.tracing.recorder import step
from kb.types import Progress
from reviewer.change import Change
from reviewer.change_names import explain_empty_change
from reviewer.checks import notes
from reviewer.checks.behaviour import changed_behaviour
from reviewer.checks.calls import misfitting_calls
from reviewer.checks.companions import missing_companions
from reviewer.checks.contracts import contracts
from reviewer.checks.declarations import incomplete_literals, stale_prototypes
from reviewer.checks.dependencies import dependencies
from reviewer.checks.documents import documents
from reviewer.checks.migrations import destructive_migrations
from reviewer.checks.new_code import broken_new_code
from reviewer.checks.overrides import mismatched_overrides
from reviewer.checks.public_api import public_api
from reviewer.checks.removed_names import removed_names
from reviewer.checks.rules import team_rules
from reviewer.checks.sides import Sides
from reviewer.checks.syntax_errors import syntax_errors
from reviewer.checks.target_branch import merged_sides
from reviewer.checks.undone_fix import undone_fixes
from reviewer.checks.unparsed_users import find_unparsed_users
from reviewer.checks.unread import list_nested_repositories, unread_files
from reviewer.checks.unread_users import fetch_missing_sources, find_unfollowed_imports, find_unread_users
from reviewer.checks.visibility import hidden_names
from reviewer.edits import subject_of
from reviewer.findings import Finding, Review, Unchecked, gravity
from reviewer.radius import blast_radius
from reviewer.rankings.affected import rank_affected
from reviewer.rankings.tests import rank_tests
from reviewer.summary import summarize

Results = Iterable[Finding | Unchecked]
# Each proof runs on the change itself, and again on the change as it would be once merged.
PROOFS: list[Callable[[Sides], Results]] = [
    removed_names,
    misfitting_calls,
    hidden_names,
    mismatched_overrides,
    stale_prototypes,
    incomplete_literals,
    find_unparsed_users,
    find_unread_users,
    find_unfollowed_imports,
]
CHECKS: list[Callable[[Change], Results]] = [
    syntax_errors,
    broken_new_code,
    team_rules,
    undone_fixes,
    documents,
    changed_behaviour,
    contracts,
    destructive_migrations,
    dependencies,
    public_api,
    missing_companions,
    notes.sensitive_paths,
    notes.untested_changes,
    notes.stale_documentation,
    notes.recent_commits,
    unread_files,
]


def review_change(change: Change, progress: Progress) -> Review:
    results: list[Finding | Unchecked] = []
    if change.files:
        change.start_reading_history()
        with step("word index"):
            change.head.index_words(progress)
            fetch_missing_sources(change)
        for sides in [Sides.of(change), *merged_sides(change)]:
            results += [result for proof in PROOFS for result in _run(proof, sides)]
        results += [result for check in CHECKS for result in _run(check, change)]
    results += list_nested_repositories(change)
    ordered = _one_for_each_cause([result for result in results if isinstance(result, Finding)])
    findings = [finding.model_copy(update={"id": f"F{number}"}) for number, finding in enumerate(ordered, 1)]
    unchecked = list(dict.fromkeys(result for result in results if isinstance(result, Unchecked)))
    with step("rankings") as facts:
        affected = rank_affected(change, findings) if change.files else []
        tests = rank_tests(change, findings) if change.files else []
        facts["affected"] = [f"{place.path}:{place.line}: {place.reason.en}" for place in affected]
        facts["tests"] = [f"{test.path} {test.name}: {test.reason.en}" for test in tests]
    return Review(
        change=change.commits.label,
        base=change.commits.base,
        head=change.commits.head,
        summary=summarize(change) + (explain_empty_change(change.commits) or verbatim("")),
        findings=findings,
        affected=affected,
        tests=tests,
        radius=blast_radius(change, findings),
        unchecked=unchecked,
        degraded=list(change.commits.lacking),
        request=change.commits.request,
        coverage=_coverage(change, unchecked),
        changed=list(dict.fromkeys(subject_of(edit.definition) for edit in change.source_edits or change.edits))[:200],
    )


def _run[Checked: (Sides, Change)](check: Callable[[Checked], Results], checked: Checked) -> Results:
    with step(f"check {check.__name__}") as facts:
        results = list(check(checked))
        facts["found"] = [f"{found.verdict}: {found.title.en}" for found in results if isinstance(found, Finding)]
        facts["unchecked"] = [f"{gap.path}: {gap.reason.en}" for gap in results if isinstance(gap, Unchecked)]
    return results


def _one_for_each_cause(findings: list[Finding]) -> list[Finding]:
    """Findings with one fingerprint, or doubts about one line, become the gravest of them, citing all their places."""
    causes: dict[object, Finding] = {}
    causes_by_line: dict[object, object] = {}
    for finding in sorted(findings, key=gravity):
        line = finding.subject, tuple(finding.citations[:1])
        is_mergeable = finding.verdict == "may-break" and finding.check != "rule"  # a rule has its own message
        cause = causes_by_line.get(line, finding.fingerprint) if is_mergeable else finding.fingerprint
        if is_mergeable and cause not in causes:
            causes_by_line[line] = cause
        first = causes.get(cause, finding)
        causes[cause] = first.model_copy(update={"citations": [*dict.fromkeys(first.citations + finding.citations)]})
    return list(causes.values())


def _coverage(change: Change, unchecked: list[Unchecked]) -> Phrase:
    gaps = {gap.path for gap in unchecked}
    required = {file.path for file in change.files} | {gap.path for gap in unchecked if gap.fatal}
    whole = len(required - gaps)
    total = len(required)
    head = change.commits.head[:7]
    return Phrase(
        f"Checked {whole} of {total} files in full at {head}; nothing was run",
        f"在 {head} 完整检查了 {total} 个文件中的 {whole} 个；没有运行任何代码",
    )

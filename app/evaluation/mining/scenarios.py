"""Running the miners, and turning their cases into scenarios."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from app.evaluation.mining.companions import companions
from app.evaluation.mining.complete import complete
from app.evaluation.mining.past import Case, Past
from app.evaluation.mining.regressions import regressions
from app.evaluation.mining.stale_uses import stale_uses
from app.evaluation.mining.undone_fixes import undone_fixes
from app.evaluation.scenario import Expect, PartOfCommit, Revert, Scenario, Turn, read_scenarios
from kb.errors import BadInput
from kb.types import Progress

_PREFIX = "mined "


def mine_scenarios(past: Past, each: int, progress: Progress) -> dict[str, list[Scenario]]:
    """By kind, at most `each` of a kind."""

    def first(kind: str, cases: Iterator[Case]) -> list[Case]:
        found: list[Case] = []
        for case in islice(cases, each):
            found.append(case)
            progress(f"Mining {kind} cases", len(found), each)
        progress(f"Mining {kind} cases", each, each)
        return found

    stale = first("stale-use", stale_uses(past))
    others = {
        "complete": complete(past, stale),
        "undone-fix": undone_fixes(past),
        "companion": companions(past),
        "regression": regressions(past),
    }
    by_kind = {"stale-use": stale} | {kind: first(kind, cases) for kind, cases in others.items()}
    return {kind: [_scenario(case, past.head) for case in cases] for kind, cases in by_kind.items()}


def check_replaceable(path: Path) -> None:
    """Only what can be mined again may be overwritten."""
    if path.is_dir():
        raise BadInput(f"--out needs a file, and {path} is a folder.")
    try:
        is_ours = not path.exists() or all(found.name.startswith(_PREFIX) for found in read_scenarios([path]))
    except BadInput:
        is_ours = False
    if not is_ours:
        raise BadInput(f"{path} holds something other than mined scenarios; name another file with --out.")


def _scenario(case: Case, head: str) -> Scenario:
    commit = case.commit.id
    change: PartOfCommit | Revert = PartOfCommit(commit=commit, without=[case.without] if case.without else [])
    match case.kind:
        case "stale-use":
            expect = Expect(verdict="breaks", cites_any=[f"{case.without}:{line}" for line in case.lines])
        case "complete":
            expect = Expect(silent=True)
        case "undone-fix":
            change, expect = Revert(revert=commit, onto=head), Expect(verdict="may-break", cites_commit=commit)
        case _:
            expect = Expect(affected=list(case.affected))
    name = f"{_PREFIX}{case.kind} {commit[:10]}: {case.why}"
    return Scenario(name=name, change=change, turns=[Turn(expect=expect)])

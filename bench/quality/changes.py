"""Changes made from real commits, each with its right answer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from quality.clones import git, git_text

CHANGE = "main...change"


class Use(BaseModel):
    symbol: str
    line: int
    why: str  # what became of its definition


class Case(BaseModel):
    kind: Literal["stale-use", "complete", "undone-fix", "companion", "failing-tests", "regression"]
    repo: str
    commit: str
    omit: str | None = None  # stale-use, companion: the one file whose edit is left out
    uses: list[Use] = []  # stale-use: the lines of that file which its author had to update
    keep: list[str] = []  # failing-tests: the only files whose edits are kept
    tests: list[str] = []  # failing-tests: those that then fail
    fix: str | None = None  # undone-fix: the commit that is reversed on top of `commit`
    path: str = ""  # undone-fix: the file that it is reversed in
    files: list[str] = []  # regression: the other files that the later fix touched

    @property
    def label(self) -> str:
        return f"{self.kind} {self.repo} {self.commit}"


def read_cases() -> list[Case]:
    lines = Path(__file__).with_name("changes.jsonl").read_text("utf-8").splitlines()
    return [Case.model_validate_json(line) for line in lines]


def oldest_first(repository: Path, cases: Iterable[Case]) -> list[Case]:
    """A repository's cases share one index, so no commit may be seen whole before the cases that are cut from it."""

    def moment(case: Case) -> tuple[int, bool]:
        return int(git(repository, "show", "--no-patch", "--format=%ct", case.commit)), case.kind == "complete"

    return sorted(cases, key=moment)


def stage(repository: Path, case: Case) -> set[str]:
    """Check the case out as `CHANGE`, and give the paths that it changes."""
    parent = f"{case.commit}^"
    date, _, subject = git_text(repository, "show", "--no-patch", "--format=%cI %s", case.commit).partition(" ")
    git(repository, "read-tree", "--reset", "-u", parent if case.keep else case.commit)
    if case.keep:
        git(repository, "checkout", "--quiet", "--no-overlay", case.commit, "--", *case.keep)
    if case.omit:
        git(repository, "checkout", "--quiet", "--no-overlay", parent, "--", case.omit)
    if case.fix:
        undoing = git(repository, "diff-tree", "--patch", case.fix, f"{case.fix}^", "--", case.path)
        git(repository, "apply", "--index", "--whitespace=nowarn", given=undoing)
        parent, subject = case.commit, "Simplify"  # a message that gives no hint
    dated = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    head = git_text(
        repository, "commit-tree", "-p", parent, "-m", subject, git_text(repository, "write-tree"), env=dated
    )
    git(repository, "symbolic-ref", "HEAD", "refs/heads/change")
    branches = f"update refs/heads/main {parent}\nupdate refs/heads/change {head}\n"
    git(repository, "update-ref", "--stdin", given=branches.encode())
    return set(git_text(repository, "diff-tree", "-r", "--name-only", parent, head).splitlines())

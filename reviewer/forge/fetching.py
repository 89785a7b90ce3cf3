"""Bringing a request's commits and text here. No branch, ref or file of the user's moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from indexer.git.repository import GitError, Repository
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase
from reviewer.forge.forge import Details, as_request
from reviewer.forge.forges import Forges, git_failure
from reviewer.forge.project import Project, request_ref
from reviewer.forge.request import Request

_REMARKS = 50
_DEPTHS = (50, 500, 5000)


@dataclass(frozen=True)
class Fetched:
    request: Request
    head: str
    target: str
    lacking: tuple[Phrase, ...]


def fetch_request(forges: Forges, project: Project, number: int) -> Fetched:
    details, request, lacking = _read(forges, project, number)
    try:
        head, target, guessed = _fetch_ends(forges, project, request, details)
    except GitError as error:
        raise BadInput(f"{request.label} could not be fetched from {project.name} {git_failure(error)}.") from error
    if guessed:
        lacking.append(Phrase("its target was taken to be the default branch", "已假定其目标为默认分支"))
    return Fetched(request, head, target, tuple(lacking))


def _read(forges: Forges, project: Project, number: int) -> tuple[Details | None, Request, list[Phrase]]:
    details, comments, lacking, label = None, [], [], project.label(number)
    try:
        with forges.open(project) as forge:
            details = forge.details(number)
            comments = forge.comments(number)
    except Unavailable as error:
        what = (
            Phrase("discussion", "讨论") if details else Phrase("title, description and discussion", "标题、描述和讨论")
        )
        unread = Phrase(f"the {what.en} of {label} could not be read, as ", f"无法读取 {label} 的{what.zh}，因为 ")
        lacking.append(unread + error.reason)
    if not details:
        return None, Request(url=project.request_url(number), number=number, label=label), lacking
    return details, as_request(project, details, comments, _REMARKS), lacking


def _fetch_ends(forges: Forges, project: Project, request: Request, details: Details | None) -> tuple[str, str, bool]:
    """The head, the target, and whether the target is only a guess."""
    git = forges.git
    ref = request_ref(project.kind, request.number)
    branch = f"refs/heads/{details.target_branch}" if details else "HEAD"
    listed = git.download("ls-remote", "--", project.source, "HEAD", branch, f"{ref}/head", f"{ref}/merge")
    tips = {name: commit for commit, name in map(str.split, listed.splitlines())}
    head = tips.get(f"{ref}/head")
    if details and details.head and (not head or forges.is_aliased(project)):  # a mirror has requests of its own
        head = details.head
    if not head:
        raise BadInput(f"{project.name} has no request {request.label}.")
    stated = details and (tips.get(branch) if details.is_open and branch in tips else details.start or tips.get(branch))
    trial = None if stated else tips.get(f"{ref}/merge")
    target = stated or trial or tips.get("HEAD") or git.head()
    fetch_commits(git, project.source, [head, target])
    if project.source not in git.remotes:
        _deepen(git, project.source, [head], lambda: bool(git.answer("merge-base", head, "HEAD")))
        if not git.answer("merge-base", head, "HEAD"):
            raise BadInput(f"{project.name} has no commit in common with this repository.")
    if trial:  # the forge's trial merge has the target branch as its first parent
        _deepen(git, project.source, [trial], lambda: bool(git.commit_id(f"{trial}^")))
        target = git.commit_id(f"{trial}^") or target
    if git.answer("merge-base", "--is-ancestor", head, target) is not None and stated != head:
        target = _before_merge(git, request.label, head, target)
        fetch_commits(git, project.source, [head, target])
    return head, target, not (stated or trial)


def fetch_commits(git: Repository, source: str, ends: Sequence[str]) -> None:
    """Two commits by id and, in a shallow clone, enough of their history to tell where they parted."""

    def is_enough() -> bool:
        base = git.answer("merge-base", *ends)
        # Behind a cut in the history, which looks like a root, there may be a nearer common commit.
        return bool(base) and not git.text("rev-list", "--max-parents=0", *ends, f"^{base}")

    if git.is_shallow():
        _deepen(git, source, ends, is_enough)
    if missing := [commit for commit in ends if not git.commit_id(commit)]:
        git.fetch(source, *missing)


def _deepen(git: Repository, source: str, commits: Sequence[str], is_enough: Callable[[], bool]) -> None:
    def held() -> int:
        return int(git.text("rev-list", "--count", "--all"))

    before = held() if git.is_shallow() else 0
    for depth in [*(f"--depth={before + more}" for more in _DEPTHS), "--unshallow"]:
        # `--depth` can also shorten what the user had, and the next round gives that back.
        if not git.is_shallow() or (is_enough() and held() >= before):
            return
        git.fetch(source, *commits, depth=depth)


def _before_merge(git: Repository, label: str, head: str, target: str) -> str:
    """The target as it was just before a request that is already merged went in."""
    after = set(git.text("rev-list", "--ancestry-path", f"{head}..{target}").split())
    mainline = git.text("rev-list", "--first-parent", f"{head}..{target}").split()
    merges = [commit for commit in mainline if commit in after]
    before = git.commit_id(f"{merges[-1]}^") if merges else head
    if before == head or not before:
        raise BadInput(
            f"{label} was merged by fast-forward, so its start is unknown; name it, as in BASE...{head[:10]}."
        )
    return before

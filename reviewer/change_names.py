"""From what a user calls a change to two commits."""

import re

from pydantic import BaseModel

from indexer.checkout import Checkout
from indexer.git.drafts import empty_commit
from indexer.git.patches import parse_patch
from indexer.git.repository import GitError, Repository
from kb.errors import BadInput
from kb.phrase import Phrase
from kb.text import decode
from reviewer.forge.fetching import fetch_commits, fetch_request
from reviewer.forge.forges import SHORT_NAME, Forges, git_failure
from reviewer.forge.project import Project
from reviewer.forge.request import Request
from reviewer.patch_commits import PatchLocator

MAX_PATCH_BYTES = 50_000_000
_BLANK_CHECK_BYTES = 10_000
_RANGE = re.compile(r"(.*?)\.\.\.?(.*)")
TWO_IDS = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})\.\.\.?([0-9a-f]{40}|[0-9a-f]{64})")


class Commits(BaseModel, frozen=True):
    label: str
    base: str
    head: str
    target: str | None = None  # the tip of the branch that the change would be merged into
    project: Project | None = None  # where they were fetched from
    request: Request | None = None
    lacking: tuple[Phrase, ...] = ()  # what the forge did not give
    nested_repositories: tuple[str, ...] = ()  # untracked, and so not in `head`


def fetched_commits(forges: Forges, name: str) -> Commits | None:
    """For a name that may need the forge: a request, or two full commit ids."""
    if "\n" not in name and (re.match(r"(?i)https?://", name) or SHORT_NAME.fullmatch(name)):
        return _request(forges, name)
    found = TWO_IDS.fullmatch(name)
    return _between_ids(forges, name, found[1], found[2]) if found else None


def find_commits(checkout: Checkout, name: str | bytes | None) -> Commits:
    """Bytes, or text of several lines, is a patch. Nothing here is ever taken as a path."""
    git = checkout.repository
    if isinstance(name, bytes) or (name and "\n" in name.strip()):
        return _patch(checkout, name if isinstance(name, bytes) else name.encode(errors="replace"))
    if not name:
        return _current_work(checkout)
    require_change(name)
    name = name.strip()
    if found := _RANGE.fullmatch(name):
        return _against(git, name, _commit(git, found[2] or "HEAD"), [_commit(git, found[1] or "HEAD")])
    head = _commit(git, name)
    if name in git.branches() or name.startswith(("refs/heads/", "refs/remotes/")):
        targets = _default_tips(git, besides=name)
        if targets:
            return _against(git, name, head, targets)
        if name not in git.default_branches():
            raise BadInput(f"There is no default branch to compare {name} with; name both ends, as in BASE...{name}.")
    return _one_commit(git, name, head)


def explain_empty_change(commits: Commits) -> Phrase | None:
    """For a range whose head is an ancestor of its base, which is what reversed refs give."""
    names = _RANGE.fullmatch(commits.label)
    if not names or commits.base != commits.head or not commits.target:
        return None
    base = names[1] or "HEAD"
    head = names[2] or "HEAD"
    return Phrase(
        f" {head} is already contained in {base}. To review what {base} adds, use {head}...{base}.",
        f"{head} 已包含在 {base} 中。要审查 {base} 新增的内容，请使用 {head}...{base}。",
    )


def _commit(git: Repository, revision: str) -> str:
    commit = git.commit_id(revision)
    if not commit:
        raise BadInput(f"{revision[:200]!r} is not a branch, tag or commit of this repository.")
    return commit


def _default_tips(git: Repository, besides: str | None = None) -> list[str]:
    return [_commit(git, branch) for branch in git.default_branches() if branch != besides]


def _against(git: Repository, label: str, head: str, targets: list[str]) -> Commits:
    """From where the head left the target, as in a merge request. Of two copies of a target, the nearer counts."""
    base = git.answer("merge-base", head, *targets)
    if not base:
        advice = "this clone is shallow, so run `git fetch --unshallow`" if git.is_shallow() else "they are unrelated"
        raise BadInput(f"The two ends of {label} have no commit in common: {advice}.")
    ahead = [tip for tip in targets if tip != base and _is_ancestor(git, base, tip)]
    return Commits(label=label, base=base, head=head, target=next(iter(ahead), None))


def _current_work(checkout: Checkout) -> Commits:
    git, head = checkout.repository, checkout.work_tree.commit()
    branch = git.branch()
    targets = _default_tips(git, besides=branch)
    if not targets and not git.default_branches() and set(git.branches()) - {branch}:
        raise BadInput("The default branch could not be found; name both ends of the change, as in BASE...HEAD.")
    commits = _against(git, f"{branch or 'HEAD'} with uncommitted work", head, targets or [git.head()])
    return commits.model_copy(update={"nested_repositories": tuple(checkout.work_tree.list_nested_repositories())})


def _one_commit(git: Repository, label: str, head: str) -> Commits:
    parent = git.commit_id(f"{head}^")
    if not parent and "\nparent " in git.text("cat-file", "commit", head).partition("\n\n")[0]:
        raise BadInput(f"This shallow clone lacks the parent of {label}; run `git fetch --deepen=1`.")
    return Commits(label=label, base=parent or empty_commit(git), head=head)


def require_change(change: str | bytes | None) -> None:
    """Refuse empty input, which is also what a failed `git diff` gives. `None` is the default change."""
    if (
        change is not None
        and not (decode(change[:_BLANK_CHECK_BYTES]) if isinstance(change, bytes) else change).strip()
    ):
        raise BadInput("The change is empty: it holds neither a patch nor a ref. Did the command that wrote it fail?")


def check_size(patch: bytes) -> None:
    if len(patch) > MAX_PATCH_BYTES:
        raise BadInput(f"The patch is larger than the limit of {MAX_PATCH_BYTES // 1_000_000} MB.")


def _patch(checkout: Checkout, patch: bytes) -> Commits:
    check_size(patch)
    require_change(patch)
    git = checkout.repository
    tips = _default_tips(git)
    locator = PatchLocator(checkout, parse_patch(patch), tips)
    base, head = locator.find_commits()
    targets = [
        tip
        for tip in tips
        if tip != base and _is_ancestor(git, base, tip)
        if not _is_ancestor(git, head, tip) and not locator.is_applied_in(tip)
    ]
    return Commits(label="the patch", base=base, head=head, target=next(iter(targets), None))


def _is_ancestor(git: Repository, ancestor: str, commit: str) -> bool:
    return git.answer("merge-base", "--is-ancestor", ancestor, commit) is not None


def _request(forges: Forges, name: str) -> Commits:
    project, number = forges.locate(name)
    fetched = fetch_request(forges, project, number)
    commits = _against(forges.git, fetched.request.label, fetched.head, [fetched.target])
    return commits.model_copy(update={"project": project, "request": fetched.request, "lacking": fetched.lacking})


def _between_ids(forges: Forges, label: str, base: str, head: str) -> Commits:
    """A CI runner sends these to the team's server, whose clone may not have them yet."""
    git, project = forges.git, None
    is_new, remote = not (git.commit_id(base) and git.commit_id(head)), next(iter(git.remotes), None)
    if remote and (is_new or git.is_shallow()):
        try:
            fetch_commits(git, remote, [head, base])
        except GitError as error:
            if is_new:
                raise BadInput(
                    f"The commits of {label} could not be fetched from {remote} {git_failure(error)}."
                ) from error
        project = next((known for known in forges.projects if known.source == remote and is_new), None)
    return _against(git, label, _commit(git, head), [_commit(git, base)]).model_copy(update={"project": project})

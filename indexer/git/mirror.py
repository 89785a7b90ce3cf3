"""Keeping a server's repositories up with their remotes."""

import shutil
import subprocess
from pathlib import Path

from indexer.git.repository import GitError, Repository, check_git_version

_FETCH = ("fetch", "--progress", "--prune", "--no-write-fetch-head", "--no-recurse-submodules")


def start_mirror(url: str, folder: Path) -> Repository:
    """An empty clone of our own, in place of what a first fetch that was cut off left."""
    check_git_version()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, mode=0o700)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    git = Repository(folder)
    git.run("remote", "add", "--", "origin", url)
    return Repository(folder)


def update_mirror(git: Repository) -> None:
    """Every branch under its own name, and the work tree at the default one."""
    branches = ("+refs/heads/*:refs/heads/*", "+refs/heads/*:refs/remotes/origin/*")
    git.download(*_FETCH, "--update-head-ok", "--force", "--tags", "origin", *branches)
    git.download("remote", "set-head", "origin", "--auto")
    if not (tip := git.commit_id("refs/remotes/origin/HEAD")):
        raise GitError("the remote has no default branch")
    git.run("checkout", "--quiet", "--force", "--detach", tip)


def update_remote_branches(git: Repository) -> None:
    """For someone's own checkout, whose branches and work tree are left alone."""
    for remote in list(git.remotes)[:1]:
        git.download(*_FETCH, "--", remote)

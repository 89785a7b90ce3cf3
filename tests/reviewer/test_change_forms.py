"""Relative patches, logs, reversed refs and nested repositories."""

import pytest

from kb.errors import BadInput
from tests.reviewer.test_change_meaning import find_trees, run_diff
from tests.support import Repo

BASE = {"shop/lib.py": "def total(a):\n    return a\n", "shop/use.py": "x = 1\n", "use.py": "y = 1\n"}


def get_expected_trees(repo):
    return [repo.git("rev-parse", f"{branch}^{{tree}}") for branch in ("main", "topic")]


@pytest.mark.parametrize("files", [{"shop/new.py": "z = 1\n"}, {"shop/use.py": "x = 2\n", "shop/lib.py": None}])
def test_a_relative_patch_is_applied_in_its_directory(repo, tmp_path, files):
    repo.commit(BASE)
    repo.git("checkout", "-qb", "topic")
    repo.commit(files)
    patch = run_diff(repo, "diff", "--relative=shop", "main", "topic")
    for branch in ("topic", "main"):
        repo.git("checkout", "-q", branch)
        assert list(find_trees(repo, tmp_path, patch)) == get_expected_trees(repo)


def test_new_files_of_an_unknown_commit_are_refused_if_their_directory_is_ambiguous(repo, tmp_path, monkeypatch):
    repo.commit(BASE)
    repo.commit({"shop/new.py": "z = 1\n"})
    expected = [repo.git("rev-parse", f"{commit}^{{tree}}") for commit in ("HEAD~", "HEAD")]
    relative = run_diff(repo, "diff", "--relative=shop", "HEAD~", "HEAD")
    rooted = run_diff(repo, "diff", "HEAD~", "HEAD")
    repo.git("reset", "-q", "--hard", "HEAD~")
    monkeypatch.chdir(repo.path / "shop")
    assert list(find_trees(repo, tmp_path, rooted)) == expected
    with pytest.raises(BadInput, match=r"relative to \./ or shop/"):
        find_trees(repo, tmp_path, relative)


def test_a_log_is_applied_oldest_first(repo, tmp_path):
    repo.commit(BASE)
    repo.git("checkout", "-qb", "topic")
    repo.commit({"use.py": "y = 2\n", "new.py": "z = 1\n"})
    repo.commit({"use.py": "y = 3\n", "new.py": "z = 2\n"})
    for options in ([], ["--reverse"], ["--oneline"], ["--stat", "--decorate"]):
        patch = run_diff(repo, "log", "-p", *options, "main..topic")
        assert list(find_trees(repo, tmp_path, patch)) == get_expected_trees(repo)


def test_reversed_refs_and_a_nested_repository_are_explained(repo, open_assistant):
    repo.commit(BASE)
    repo.git("checkout", "-qb", "topic")
    repo.commit({"use.py": "y = 2\n"})
    Repo(repo.path / "tools/nested").commit({"a.py": "x = 1\n"})
    assistant = open_assistant(repo)
    assert "main is already contained in topic. To review what topic adds, use main...topic." in (
        assistant.review("topic...main").summary.en
    )
    assert "contained" not in assistant.review("main...main").summary.en
    assert [(gap.path, gap.fatal) for gap in assistant.review(None).unchecked] == [("tools/nested", False)]

"""Changes as they really come."""

import subprocess

import pytest

from indexer.git.blobs import MAX_FILE_BYTES
from kb.errors import BadInput
from tests.support import Repo, cited

OLD, NEW = "# 读取发票，失败时重试。\ndef load(): pass\nx = 1\n", "# 读取发票，失败时重试。\nx = 1\n"
USE = "# 每月导出一次发票。\nfrom a import load\n"
STALE = "billing/export.py:6"
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "GBK": lambda text: text.encode("gbk"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_encodings_and_line_ends(review_of, saved):
    review = review_of({"a.py": saved(OLD), "b.py": saved(USE)}, {"a.py": saved(NEW)})
    assert [citation.quote for citation in review.findings[0].citations] == ["def load(): pass", "from a import load"]
    assert cited(review) == {"b.py:2"}
    assert review.summary.en.endswith("+0 -1")


@pytest.mark.parametrize("folder", ["with space", 'with "quotes"', "账单", "-dash", ":(glob)*", "tab\there"])
def test_odd_paths(review_of, folder):
    review = review_of({f"{folder}/a.py": OLD, f"{folder}/b.py": USE}, {f"{folder}/a.py": NEW})
    assert cited(review) == {f"{folder}/b.py:2"}
    assert review.unchecked == []


def test_what_is_not_text_is_listed(repo, open_assistant):
    repo.commit({"run.py": "x = 1\n", "logo.png": b"\0a", "query.sql": "select 1\n"})
    (repo.path / "run.py").chmod(0o755)
    (repo.path / "link.py").symlink_to("/nonexistent")
    repo.commit({"logo.png": b"\0b", "query.sql": "select 2\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    repo.git("commit", "-q", "--amend", "-m", "Change")
    review = open_assistant(repo).review("HEAD")
    reasons = {gap.path: gap.reason.en.partition(",")[0] for gap in review.unchecked}
    assert reasons == {
        "logo.png": "binary",
        "link.py": "a symbolic link",
        "library": "a submodule",
        "query.sql": "not parsed",
    }
    assert review.is_complete
    assert "5 files" in review.summary.en


def test_source_that_cannot_be_read_fails_the_review(repo):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": "x = 1\n" * (MAX_FILE_BYTES // 5)})
    done = repo.knockon("review")
    assert done.returncode == 2
    assert "incomplete" in done.stdout
    assert "No break was found" not in done.stdout


def test_root_and_merge_commits(billing, open_assistant):
    assistant = open_assistant(billing)
    assert assistant.review(billing.git("rev-parse", "main")).summary.en.startswith("Adds")
    billing.git("merge", "-q", "--no-ff", "-m", "Merge", "rename")
    assert STALE in cited(assistant.review("HEAD"))


def test_a_worktree(billing, open_assistant, tmp_path):
    billing.git("worktree", "add", "-q", str(tmp_path / "second"), "rename")
    billing.path = tmp_path / "second/billing"
    assert STALE in cited(open_assistant(billing).review())


def test_a_shallow_clone(billing, open_assistant, tmp_path):
    clone = Repo(tmp_path / "clone", clone=["--depth=1", "--branch=rename", f"file://{billing.path}"])
    with pytest.raises(BadInput, match="shallow"):
        open_assistant(clone).review("HEAD")
    clone.git("fetch", "-q", "--deepen=1")
    assert STALE in cited(open_assistant(clone).review("HEAD"))


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
@pytest.mark.parametrize("reachable", [True, False])
def test_a_partial_clone(billing, tmp_path, omitted, reachable):
    billing.git("config", "uploadpack.allowFilter", "true")
    clone = Repo(tmp_path / "clone", clone=[f"--filter={omitted}", "--branch=rename", f"file://{billing.path}"])
    if not reachable:
        billing.path.rename(tmp_path / "gone")
    done = clone.knockon("review", "HEAD")
    assert (done.returncode, STALE in done.stdout) == ((0, True) if reachable else (2, False)), done
    assert "Traceback" not in done.stderr


def test_diff_u(billing, open_assistant, tmp_path):
    for branch in ("main", "rename"):
        billing.git("worktree", "add", "-q", "--detach", str(tmp_path / branch), branch)
    patch = subprocess.run(["diff", "-ru", "-x", ".git", "main", "rename"], cwd=tmp_path, capture_output=True).stdout
    assert STALE in cited(open_assistant(billing).review(patch))


def test_the_users_git_configuration_changes_nothing(billing, open_assistant):
    billing.git("checkout", "-q", "rename")
    billing.write({"new.py": "x = 1\n"})
    plain = open_assistant(billing).review()
    (billing.path / ".git/info/attributes").write_text("*.py -diff\n")
    for setting in (
        "diff.noprefix=true diff.external=false diff.renames=copies diff.context=9 diff.interHunkContext=9 "
        "color.ui=always "
        "color.diff=always log.showSignature=true log.decorate=full log.date=relative format.pretty=oneline "
        "core.abbrev=4 "
        "blame.ignoreRevsFile=nonesuch status.showUntrackedFiles=no core.autocrlf=true commit.gpgSign=true "
        "i18n.logOutputEncoding=UTF-16 apply.whitespace=error"
    ).split():
        billing.git("config", *setting.split("="))
    assert open_assistant(billing).review().model_copy(update={"id": plain.id}) == plain


def test_three_thousand_files_are_reviewed_whole(review_of):
    before = {f"m{n}.py": f"def f{n}(): pass\n" for n in range(3000)} | {"user.py": "from m2999 import f2999\n"}
    review = review_of(before, {f"m{n}.py": f"def g{n}(): pass\n" for n in range(3000)})
    assert cited(review) >= {"user.py:1"}
    assert "3000 of 3000" in review.coverage.en

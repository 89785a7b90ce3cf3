"""A change has one meaning, however it is named and whatever the checkout holds."""

import random
import re

import pytest

from indexer.checkout import Checkout
from kb.errors import BadInput
from reviewer.change_names import find_commits
from tests.support import Repo, cited

# Few distinct lines, so that a hunk often fits in more than one position.
LINES = ["x = 1", "y = 2", "", "    pass", "def f():", "-- z", "total += 1"]
PATHS = ["a.py", "pkg/b.py", "pkg/a.py", "with space.py", "账单/c.py", "b/d.py"]
LIBRARY = "def add_tax(net):\n    return net + 1\n"
APPENDED = LIBRARY + "\n\ndef bill():\n    return add_tax(1, 2)\n"


def make_text(rng, lines):
    line_end = rng.choice(["\n", "\n", "\r\n"])
    return line_end.join(lines) + rng.choice([line_end, line_end, ""])


def edit_text(rng, text):
    line_end = "\r\n" if "\r\n" in text else "\n"
    lines = text.splitlines()
    for _ in range(rng.randint(1, 3)):
        index = rng.choice([0, len(lines), rng.randint(0, len(lines))])
        lines[index : index + rng.randint(0, 2)] = rng.choices(LINES, k=rng.randint(0, 2))
    return line_end.join(lines) + rng.choice([line_end, line_end, ""])


def edit_files(rng, files):
    """Returns the edits for `Repo.commit`, and applies them to `files`."""
    edits = {}
    for path in rng.sample(PATHS, rng.randint(1, 3)):
        free_paths = [other for other in PATHS if other not in files and other not in edits]
        action = rng.choice(["edit", "edit", "edit", "delete", "rename"])
        if path in edits:
            continue
        if path not in files:
            edits[path] = make_text(rng, rng.choices(LINES, k=5))
        elif action == "edit" or not free_paths:
            edits[path] = edit_text(rng, files[path])
        else:
            edits[path] = None
            if action == "rename":
                edits[free_paths[0]] = rng.choice([files[path], edit_text(rng, files[path])])
    for path, text in edits.items():
        if text is None:
            del files[path]
        else:
            files[path] = text
    return edits


def run_diff(repo, *arguments):
    """Through a file, since `Repo.git` strips its output."""
    output = repo.path.parent / "change.patch"
    repo.git(*arguments, f"--output={output}")
    return output.read_bytes()


def remove_index_lines(patch):
    return re.sub(rb"(?m)^(diff --git|index) .*\n", b"", patch)


def find_trees(repo, tmp_path, change):
    checkout = Checkout(repo.path, tmp_path / "home")
    commits = find_commits(checkout, change)
    return checkout.repository.text("rev-parse", f"{commits.base}^{{tree}}", f"{commits.head}^{{tree}}").split()


def check_out(repo, state):
    """`topic` is deleted first, so that the patch alone says what the change is."""
    head = repo.git("rev-parse", "topic")
    repo.git("checkout", "-q", "--detach")
    repo.git("branch", "-qD", "topic")
    repo.git("checkout", "-qB", "work", "main" if state == "base" else head)
    if state == "uncommitted":
        repo.git("reset", "-q", "main")
    if state == "partly committed":
        repo.git("reset", "-q", "HEAD~1")


@pytest.mark.parametrize("seed", range(16))
def test_every_form_of_a_change_gives_the_same_trees(repo, tmp_path, seed):
    rng = random.Random(seed)
    files = {path: make_text(rng, rng.choices(LINES, k=rng.randint(1, 20))) for path in rng.sample(PATHS, 4)}
    repo.commit(files)
    repo.git("checkout", "-qb", "topic")
    repo.commit(edit_files(rng, files))
    repo.commit(edit_files(rng, files) | {"notes.txt": f"seed {seed}\n"})
    expected = repo.git("rev-parse", "main^{tree}", "topic^{tree}").split()
    assert find_trees(repo, tmp_path, "main...topic") == expected
    context = f"-U{rng.choice([0, 1, 3, 10])}"
    patches = {
        "default": run_diff(repo, "diff", "main", "topic"),
        "no context": run_diff(repo, "diff", "-U0", "main", "topic"),
        "no prefix": run_diff(repo, "diff", context, "--no-prefix", "main", "topic"),
        "series": run_diff(repo, "format-patch", context, "main..topic"),
    }
    state = ["base", "head", "uncommitted", "partly committed"][seed % 4]
    check_out(repo, state)
    patches["foreign series"] = re.sub(rb"(?m)^From \w{40}", b"From " + b"1" * 40, patches["series"])
    for form, patch in patches.items():
        assert find_trees(repo, tmp_path, patch) == expected, form
    if state != "base":
        assert find_trees(repo, tmp_path, None) == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_patch_without_blob_ids_gives_the_same_trees_or_is_refused(repo, tmp_path, seed):
    rng = random.Random(seed)
    text = "\n".join(rng.choices(LINES, k=15)) + "\n"
    repo.commit({"pkg/a.py": text})
    repo.git("checkout", "-qb", "topic")
    while (edited := edit_text(rng, text)) == text:
        pass
    repo.commit({"pkg/a.py": edited})
    expected = repo.git("rev-parse", "main^{tree}", "topic^{tree}").split()
    patches = [remove_index_lines(run_diff(repo, "diff", f"-U{size}", "main", "topic")) for size in (0, 1, 3)]
    state = ["base", "head", "uncommitted"][seed % 3]
    check_out(repo, state)
    for patch in patches:
        try:
            assert find_trees(repo, tmp_path, patch) == expected, patch
        except BadInput as error:
            assert state != "head"
            assert "already applied" in str(error)
            assert patch != patches[-1]


@pytest.fixture
def appended(repo):
    repo.commit({"lib.py": LIBRARY})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"lib.py": APPENDED})
    return repo


@pytest.mark.parametrize("context", ["-U0", "-U3"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_an_appended_function_is_not_applied_twice(appended, open_assistant, context, has_ids):
    patch = run_diff(appended, "diff", context, "main")
    assistant = open_assistant(appended)
    review = assistant.review(patch if has_ids else remove_index_lines(patch))
    assert cited(review) == {"lib.py:1", "lib.py:6"}
    assert review.findings == assistant.review("main...topic").findings


def test_a_sound_insertion_without_context_is_no_syntax_error(repo, open_assistant):
    repo.commit({"lib.py": LIBRARY + "\n\nRATE = 1\n"})
    repo.write({"lib.py": LIBRARY.replace("    return", "    net = abs(net)\n    return") + "\n\nRATE = 1\n"})
    assistant = open_assistant(repo)
    review = assistant.review(run_diff(repo, "diff", "-U0"))
    assert not review.reaches("breaks")
    assert review.head == assistant.review().head


def test_a_patch_is_checked_against_a_target_that_moved(repo, open_assistant):
    repo.commit({"lib.py": LIBRARY})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"lib.py": LIBRARY.replace("add_tax", "with_tax")})
    repo.git("checkout", "-q", "main")
    repo.commit({"user.py": "from lib import add_tax\n"})
    patch = run_diff(repo, "diff", "main...topic")
    assistant = open_assistant(repo)
    expected = assistant.review("main...topic")
    assert expected.reaches("breaks")
    for branch in ("main", "topic"):
        repo.git("checkout", "-q", branch)
        assert assistant.review(patch).findings == expected.findings


def test_an_old_commit_as_a_patch_is_that_commit(appended, tmp_path):
    patch = run_diff(appended, "show")
    expected = find_trees(appended, tmp_path, "HEAD")
    appended.commit({"lib.py": "# Tax\n" + APPENDED, "other.py": ""})
    appended.git("checkout", "-qB", "main")
    assert find_trees(appended, tmp_path, patch) == expected


def test_a_diff_against_staged_changes(appended, tmp_path):
    appended.write({"lib.py": "x = 1\n" + APPENDED})
    appended.git("add", "-A")
    staged = appended.git("write-tree")
    appended.write({"lib.py": "x = 1\ny = 2\n" + APPENDED})
    work_tree = find_trees(appended, tmp_path, None)[1]
    assert find_trees(appended, tmp_path, run_diff(appended, "diff", "-U0")) == [staged, work_tree]


def test_a_patch_with_context_applies_to_files_that_have_changed_since(repo, tmp_path, open_assistant):
    repo.commit({"lib.py": "# Tax\n" + LIBRARY})
    patch = (
        "diff --git a/lib.py b/lib.py\nindex 1234567..89abcde 100644\n--- a/lib.py\n+++ b/lib.py\n"
        "@@ -2 +2,2 @@\n     return net + 1\n+add_tax()\n"
    )
    assert "lib.py:4" in cited(open_assistant(repo).review(patch))


HEADER = b"--- a/lib.py\n+++ b/lib.py\n"
REFUSED = {
    b"": "empty",
    b" \n\n": "empty",
    "\n".encode("utf-16"): "empty",
    b"fatal: bad revision\nusage: git diff\n": "not a patch",
    HEADER + b"@@ -0,0 +1 @@\n+def add_tax(net):\n": "already applied",
    b"diff --git a/lib.py b/lib.py\nindex 1234567..89abcde\n" + HEADER + b"@@ -1,0 +2 @@\n+x\n": "no context lines",
    b"Only in new: added.py\n" + HEADER + b"@@ -1 +1 @@\n-def add_tax(net):\n+def f(net):\n": "-N",
    b"diff --cc lib.py\n" + HEADER: "combined diff",
}


@pytest.mark.parametrize(("patch", "cause"), REFUSED.items(), ids=REFUSED.values())
def test_input_without_one_meaning_is_refused(repo, open_assistant, patch, cause):
    repo.commit({"lib.py": LIBRARY})
    with pytest.raises(BadInput, match=cause):
        open_assistant(repo).review(patch)


def test_a_truncated_patch_is_refused(appended, open_assistant):
    patch = run_diff(appended, "diff", "main")
    with pytest.raises(BadInput, match="cut short"):
        open_assistant(appended).review(patch[: patch.rindex(b"+def bill")])


@pytest.mark.parametrize("argument", ["-", ""])
def test_empty_input_exits_with_2(appended, argument):
    completed = appended.knockon("review", argument, "--fail-on", "breaks")
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "The change is empty" in completed.stderr


@pytest.mark.parametrize("edit", ["committed inside", "staged", "dirty", "removed"])
def test_an_uncommitted_submodule_change_is_listed(repo, tmp_path, open_assistant, edit):
    library = Repo(tmp_path / "library")
    library.commit({"lib.py": LIBRARY})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "library")
    repo.commit({})
    assistant = open_assistant(repo)
    assert assistant.review().unchecked == []
    repo.write({"library/lib.py": APPENDED})
    if edit in ("committed inside", "staged"):
        repo.git("-C", "library", "commit", "-qam", "Change")
    if edit == "staged":
        repo.git("add", "library")
    if edit == "removed":
        repo.git("rm", "-qf", "library")
    for change in (None, run_diff(repo, "diff", "HEAD")):
        review = assistant.review(change)
        assert "submodule" in next(gap.reason.en for gap in review.unchecked if gap.path == "library")
        assert "0 of 0" not in review.coverage.en

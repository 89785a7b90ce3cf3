import pytest

OLD, NEW = "def load(path):\n    return open(path).read()\n", "def read(path):\n    return open(path).read()\n"
USE = "from a import load\nload('x')\n"

# What the branch does, what lands on main meanwhile, and which of the two has the line that breaks.
CASES = {
    "a use lands": ({"a.py": OLD.replace("load", "read")}, {"b.py": USE}, ("main", "b.py", 2)),
    "a use lands in the same file": ({"a.py": NEW}, {"a.py": OLD + "\n\n\nload('x')\n"}, ("main", "a.py", 6)),
    "a call lands": ({"a.py": OLD.replace("(path):", "(path, mode):")}, {"b.py": USE}, ("main", "b.py", 2)),
    "the target removes what the branch begins to use": ({"b.py": USE}, {"a.py": NEW}, ("work", "b.py", 2)),
    "something else lands": ({"a.py": NEW}, {"b.py": "def load(): pass\nload()\n"}, None),
    "the same rename lands": ({"a.py": NEW}, {"a.py": NEW, "b.py": "from a import read\n"}, None),
}


@pytest.mark.parametrize(("branch", "landed", "broken"), CASES.values(), ids=CASES)
def test_against_the_tip(repo, open_assistant, branch, landed, broken):
    repo.commit({"a.py": OLD})
    repo.git("checkout", "-qb", "work")
    repo.commit(branch)
    repo.git("checkout", "-q", "main")
    commits = {"main": repo.commit(landed, "Land"), "work": None}
    findings = [f for f in open_assistant(repo).review("work").findings if f.verdict == "breaks"]
    assert len(findings) == bool(broken)
    if broken:
        side, path, line = broken
        assert (commits[side], path, line) in [(c.commit, c.path, c.start_line) for c in findings[0].citations]


def test_a_fingerprint_survives_a_rebase(billing, open_assistant):
    assistant = open_assistant(billing)
    first = assistant.review("rename").findings[0]
    billing.commit({"billing/export.py": "# Moved down.\n" + (billing.path / "billing/export.py").read_text()})
    billing.git("rebase", "-q", "main", "rename")
    second = assistant.review("rename").findings[0]
    assert first.citations != second.citations
    assert first.fingerprint == second.fingerprint

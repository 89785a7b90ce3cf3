import pytest

from tests.reviewer.checks.table import cases, check

SENSITIVE = """
### grouped
== auth/tokens.py
+x = 1 #!
== .github/workflows/ci.yml
+on: push #!
### a longer word, and a test
== authors.py
+x = 1
== tests/test_auth.py
+x = 1
"""
UNTESTED = """
### nothing reaches it
== a.py
-def f(): return 1
+def f(): return 2 #!
### a test reaches it at one remove
== a.py
-def f(): return 1
+def f(): return 2
def g(): return f()
== test_a.py
from a import g
def test_g(): g()
### a test reaches it through a stack of helpers
== a.py
-def f(): return 1
+def f(): return 2
def g(): return f()
def h(): return g()
def i(): return h()
== test_a.py
from a import i
def test_i(): i()
### it is a test, in a source file
== src/lib.rs
#[cfg(test)]
mod tests {
-    fn helper() -> u8 { 1 }
+    fn helper() -> u8 { 2 }
}
### only a comment changes
== a.py
def f():
+    # why
    return 1
"""
STALE = """
### a renamed function
== a.py
-def load_all(): return 1
+def read_all(): return 1
== README.md
Call `load_all()` first. #!
### a removed parameter
== a.py
-def f(max_wait=1): pass
+def f(): pass
== docs/f.rst
Pass max_wait to f. #!
### a changelog rightly keeps it
== a.py
-def load_all(): return 1
+def read_all(): return 1
== CHANGELOG.md
Added `load_all()`.
"""


@pytest.mark.parametrize(("before", "after", "expected"), cases(SENSITIVE))
def test_sensitive_paths(review_of, before, after, expected):
    check(review_of(before, after), expected, "note", "sensitive-paths")


@pytest.mark.parametrize(("before", "after", "expected"), cases(UNTESTED))
def test_untested(review_of, before, after, expected):
    check(review_of(before, after), expected, "note", "untested")


@pytest.mark.parametrize(("before", "after", "expected"), cases(STALE))
def test_stale_documentation(review_of, before, after, expected):
    check(review_of(before, after), expected, "note", "stale-documentation")


def test_sensitive_paths_can_be_set(repo, open_assistant):
    repo.commit({})
    repo.write({"ledger/a.py": "x = 1\n", "auth/a.py": "x = 1\n"})
    (note,) = open_assistant(repo, sensitive_paths=["ledger/*"]).review().findings
    assert [citation.path for citation in note.citations] == ["ledger/a.py"]


def test_the_last_three_commits_to_the_changed_lines(repo, open_assistant):
    lines = []
    for n in range(6):
        lines.append(f"x{n} = 0\n")
        repo.commit({"a.py": "".join(lines)}, f"Add x{n}")
    repo.write({"a.py": lines[-1]})
    (note,) = open_assistant(repo).review().findings
    assert [citation.quote for citation in note.citations] == ["Add x4", "Add x3", "Add x2"]

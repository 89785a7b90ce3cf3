import pytest

from tests.support import cited

STALE = "billing/export.py:6"


@pytest.mark.parametrize("name", ["rename", "main...rename", "main..rename", "...rename", "rename^0"])
def test_refs(billing, open_assistant, name):
    review = open_assistant(billing).review(name)
    assert STALE in cited(review)
    assert review.summary.en.startswith("Renames `fetch_invoice` to `load_invoice`")


def test_the_default_is_the_branch_with_its_uncommitted_work(billing, open_assistant):
    billing.git("checkout", "-q", "rename")
    billing.write({"new.py": "from billing.client import fetch_invoice\n"})
    before = (billing.git("status", "--porcelain"), billing.git("count-objects"))
    assistant = open_assistant(billing)
    assert {STALE, "new.py:1"} <= cited(assistant.review())
    assert (billing.git("status", "--porcelain"), billing.git("count-objects")) == before

    billing.write({"new.py": None, "billing/export.py": "def monthly_export(rows): pass\n"})
    assert cited(assistant.review()) == set()


def test_an_empty_change_is_done(billing, open_assistant):
    review = open_assistant(billing).review()
    assert (review.findings, review.is_complete) == ([], True)
    assert review.summary.en.startswith("Nothing changes")


PATCH_FORMS = {
    "git diff": lambda git: git("diff", "main", "rename").encode() + b"\n",
    "no last newline": lambda git: git("diff", "main", "rename").encode(),
    "mail": lambda git: git("format-patch", "--stdout", "main..rename").encode(),
    "no prefix": lambda git: git("diff", "--no-prefix", "main", "rename").encode() + b"\n",
    "CRLF": lambda git: (git("diff", "main", "rename") + "\n").replace("\n", "\r\n").encode(),
    "UTF-16": lambda git: (git("diff", "main", "rename") + "\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", PATCH_FORMS)
@pytest.mark.parametrize("checked_out", ["main", "rename"])
def test_patches(billing, open_assistant, form, checked_out):
    billing.git("checkout", "-q", checked_out)
    assert STALE in cited(open_assistant(billing).review(PATCH_FORMS[form](billing.git)))

"""Resolving and reopening the thread of a finding."""

import json

import pytest

from app.posting import post_review
from kb.errors import BadInput
from kb.phrase import verbatim
from reviewer.findings import ModelWork, Unchecked
from reviewer.forge import rate_limits
from tests.forge_server import BOT
from tests.support import BILLING

PATH = "billing/client.py"


@pytest.fixture
def review(forge, assistant):
    """Posted. Other threads precede the finding's, so that it is on the second page."""
    for _ in range(2):
        forge.comment(7, "A question", path=PATH, line=4)
    review = assistant.review(forge.seven)
    post_review(assistant, review)
    return review


@pytest.fixture
def clean_review(review):
    return review.model_copy(update={"findings": []})


def get_inline_comments(forge):
    return [comment for comment in forge.comments if comment["author"] == BOT and comment["path"]]


def test_thread_is_resolved_by_a_fix_and_reopened_by_its_revert(forge, assistant, billing, review):
    (comment,) = get_inline_comments(forge)
    billing.git("checkout", "-q", "rename")
    billing.commit({"billing/export.py": BILLING["billing/export.py"].replace("fetch_", "load_")})
    post_review(assistant, assistant.review(forge.open_request(7, "rename")))
    assert [other for other in forge.comments if other.get("resolved")] == [comment]
    assert "no longer reports" in comment["body"]

    billing.commit({"billing/export.py": BILLING["billing/export.py"]})
    post_review(assistant, assistant.review(forge.open_request(7, "rename")))
    assert get_inline_comments(forge) == [comment]
    assert not comment["resolved"]
    assert "billing/export.py" in comment["body"]


def test_incomplete_review_resolves_nothing(forge, assistant, clean_review):
    (comment,) = get_inline_comments(forge)
    expected = dict(comment)
    unchecked = Unchecked(path="billing/export.py", reason=verbatim("unreadable"), fatal=True)
    post_review(assistant, clean_review.model_copy(update={"unchecked": [unchecked]}))
    assert comment == expected

    lists = {name: [] for name in ("models", "prompts", "steps", "trims", "needs_human")}
    counts = dict.fromkeys(("verified", "dropped", "prompt_tokens", "reply_tokens", "cost", "confidence"), 0)
    model = ModelWork(tier="code", incomplete=verbatim("the model timed out"), **lists, **counts)
    post_review(assistant, clean_review.model_copy(update={"model": model}))
    assert comment == expected


def test_returning_finding_without_an_anchor_reopens_its_thread(forge, assistant, review, clean_review):
    post_review(assistant, clean_review)
    findings = [finding.model_copy(update={"anchor": None}) for finding in review.findings]
    post_review(assistant, review.model_copy(update={"findings": findings}))
    (comment,) = get_inline_comments(forge)
    assert not comment["resolved"]
    assert "no longer reports" not in comment["body"]


def test_state_set_by_a_person_is_kept(forge, assistant, review, clean_review):
    (comment,) = get_inline_comments(forge)
    comment["resolved"] = True
    post_review(assistant, review)
    assert comment["resolved"]
    post_review(assistant, clean_review)
    comment["resolved"] = False
    post_review(assistant, clean_review)
    assert not comment["resolved"]


def test_token_that_may_not_resolve_deletes_a_thread_without_replies(forge, assistant, review, clean_review):
    forge.can_resolve = False
    post_review(assistant, clean_review)
    assert get_inline_comments(forge) == []

    post_review(assistant, review)
    (comment,) = get_inline_comments(forge)
    reply = forge.comment(7, "Fixing it", path=PATH, line=4, reply_to=comment["id"])
    post_review(assistant, clean_review)
    assert get_inline_comments(forge) == [comment]
    assert "Please resolve" in comment["body"]

    comment["resolved"] = True
    reply["resolved"] = True
    for _ in range(2):
        post_review(assistant, review)
        assert [comment.get("resolved", False) for comment in get_inline_comments(forge)] == [True, False]


@pytest.mark.parametrize("forge", ["github"], indirect=True)
def test_graphql_errors_are_not_success(forge, assistant, clean_review, monkeypatch):
    monkeypatch.setattr(rate_limits, "DEFAULT_RETRY_SECONDS", 0.01)
    forge.fail("POST /api/graphql", 200, body=json.dumps({"errors": [{"message": "Something went wrong"}]}))
    with pytest.raises(BadInput, match=r"not posted in full.*Something went wrong"):
        post_review(assistant, clean_review)
    forge.fail("POST /api/graphql", 200, body=json.dumps({"errors": [{"type": "RATE_LIMITED"}]}))
    post_review(assistant, clean_review)
    assert get_inline_comments(forge)[0]["resolved"]

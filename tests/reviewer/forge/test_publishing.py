import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.posting import post_review, preview
from kb.errors import BadInput
from tests.forge_server import BOT
from tests.support import BILLING

SUMMARY, INLINE = r"POST .*/(notes|issues/7/comments)", r"POST .*/(discussions|pulls/7/comments)"
ONCE = [None, "billing/client.py"]


def posted(forge):
    return sorted((comment["path"] for comment in forge.comments if comment["author"] == BOT), key=bool)


def test_one_summary_is_kept_up_to_date(forge, assistant, billing):
    forge.app_token = True
    copied = [forge.comment(7, "<!-- knockon:summary -->\n\nAll clear", "mallory") for _ in range(3)]
    review = assistant.review(forge.seven)
    assert all(method == "GET" or "git-upload-pack" in path for method, path, _ in forge.calls)

    url = post_review(assistant, review)
    summary, inline = forge.comments[3:]
    assert url.startswith(f"{forge.seven}#") and url.endswith(str(summary["id"]))
    assert summary["body"].endswith(preview(review).summary.strip())
    assert (inline["path"], inline["line"]) == ("billing/client.py", 4)

    forge.calls.clear()
    assert post_review(assistant, review) == url
    assert [call for call in forge.calls if call[0] != "GET" and "graphql" not in call[1]] == []

    billing.git("checkout", "-q", "rename")
    billing.commit({"billing/export.py": BILLING["billing/export.py"].replace("fetch_", "load_")})
    forge.open_request(7, "rename")
    with pytest.raises(BadInput, match="has moved"):
        post_review(assistant, review)
    assert "breaks" in summary["body"]
    assert post_review(assistant, assistant.review(forge.seven)) == url
    assert "breaks" not in summary["body"] and "no longer reports" in inline["body"]
    assert forge.comments[:3] == copied and all(comment["body"].endswith("All clear") for comment in copied)


def test_a_comment_on_a_removed_line(forge, assistant, billing):
    billing.git("checkout", "-qb", "removal")
    billing.commit({"billing/client.py": "import http.client\n"})
    review = assistant.review(forge.open_request(8, "removal"))
    post_review(assistant, review)
    inline = forge.comments[1]
    assert (inline["path"], inline["line"], inline["removed"]) == ("billing/client.py", 4, True)
    assert f"/blob/{review.base}/billing/client.py#L4)" in inline["body"]


def test_faults_duplicate_nothing(forge, assistant):
    review = assistant.review(forge.seven)
    for call, fault in [
        (SUMMARY, {"acts": True}),
        (SUMMARY, {"status": 502, "acts": True}),
        (SUMMARY, {"status": 500}),
        (INLINE, {"acts": True}),
        (INLINE, {"status": 403, "headers": {"Retry-After": "0"}}),
    ]:
        forge.comments.clear()
        forge.fail(call, **fault)
        post_review(assistant, review)
        assert (posted(forge), forge.faults[-1].times) == (ONCE, 0)

    forge.comments.clear()
    forge.fail(INLINE, 403)
    with pytest.raises(BadInput, match=r"not posted in full.*403"):
        post_review(assistant, review)
    post_review(assistant, review)
    assert posted(forge) == ONCE

    forge.comments.clear()
    forge.fail(INLINE, 422, body='{"errors": ["User can only have one pending review per pull request"]}')
    with pytest.raises(BadInput, match=r"not posted in full.*one pending review"):
        post_review(assistant, review)

    finding = review.findings[0]
    outside_diff = finding.model_copy(update={"anchor": finding.anchor.model_copy(update={"line": 999})})
    post_review(assistant, review.model_copy(update={"findings": [outside_diff]}))
    assert posted(forge) == [None]


def test_a_comment_that_is_not_listed_yet_is_not_sent_again(forge, assistant):
    review = assistant.review(forge.seven)
    forge.fail("GET .*/(discussions|comments)", 200, body="[]", times=4 if forge.kind == "github" else 2)
    post_review(assistant, review)
    assert sum(method == "POST" and path.startswith("/api") for method, path, _ in forge.calls) == 2


def test_two_machines_that_post_at_once_leave_one_copy(forge, assistant, clone, open_assistant, tmp_path):
    review, elsewhere = assistant.review(forge.seven), open_assistant(clone, home=tmp_path / "other", **forge.options)
    forge.fail(SUMMARY, times=2, before=threading.Barrier(2, timeout=60).wait)  # each has seen that there is none
    with ThreadPoolExecutor() as pool:
        urls = set(pool.map(lambda one: post_review(one, review), [assistant, elsewhere]))
    assert (posted(forge), len(urls)) == (ONCE, 1)


@pytest.mark.parametrize("forge", ["github"], indirect=True)
def test_what_cannot_be_posted_says_why(forge, assistant, clone, open_assistant):
    review = assistant.review(forge.seven)
    with pytest.raises(BadInput, match="needs a token"):
        post_review(open_assistant(clone), review)
    with pytest.raises(BadInput, match="Only the review of a merge or pull request"):
        post_review(assistant, review.model_copy(update={"request": None}))
    assert forge.comments == []

    post_review(assistant, review.model_copy(update={"findings": review.findings * 300}))
    assert "more did not fit" in forge.comments[0]["body"]

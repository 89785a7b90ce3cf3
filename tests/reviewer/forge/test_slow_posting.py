"""Posting to a forge that is slow or limits its rate."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from app.posting import post_review
from kb.cancellation import CancelledError, cancellation_scope
from kb.errors import BadInput
from reviewer.forge import client, pending, rate_limits
from tests.forge_server import SECONDARY_LIMITS, ForgeServer

SUMMARY_CALL = r"POST .*/(notes|issues/7/comments)"
INLINE_CALL = r"POST .*/(discussions|pulls/7/comments)"
EXPECTED_PATHS = [None, "billing/client.py"]
github_only = pytest.mark.parametrize("forge", ["github"], indirect=True)
gitlab_only = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


@pytest.fixture
def review(forge, assistant):
    return assistant.review(forge.seven)


def get_comment_paths(forge):
    return [comment["path"] for comment in forge.comments]


def count_comment_posts(forge):
    return sum(method == "POST" and path.startswith("/api/v") for method, path, _ in forge.calls)


def release_on_confirmation_wait(release):
    def progress(task, _done, _total):
        if "confirm" in task:
            release.set()

    return progress


@gitlab_only
def test_post_may_take_longer_than_forge_timeout(forge, clone, review, open_assistant):
    forge.fail(SUMMARY_CALL, before=lambda: time.sleep(1.5))
    reports = []
    assistant = open_assistant(clone, **forge.options, forge_timeout=1)
    post_review(assistant, review, "zh", lambda *report: reports.append(report))
    assert (get_comment_paths(forge), count_comment_posts(forge)) == (EXPECTED_PATHS, 2)
    assert reports == [("正在读取请求的评论", 0, 2), *(("正在发布评论", done, 2) for done in range(3))]


@pytest.mark.parametrize("call", [SUMMARY_CALL, INLINE_CALL])
def test_timed_out_post_is_awaited_and_not_repeated(forge, clone, review, open_assistant, monkeypatch, call):
    monkeypatch.setattr(client, "WRITE_TIMEOUT_SECONDS", 0)
    release = threading.Event()
    forge.fail(call, before=lambda: release.wait(30))
    assistant = open_assistant(clone, **forge.options, forge_timeout=0.7)
    post_review(assistant, review, progress=release_on_confirmation_wait(release))
    assert release.is_set()
    assert (get_comment_paths(forge), count_comment_posts(forge)) == (EXPECTED_PATHS, 2)


@gitlab_only
@pytest.mark.parametrize("status", [0, 504])
def test_unconfirmed_post_fails_and_the_next_posting_sends_it(forge, assistant, review, monkeypatch, status):
    monkeypatch.setattr(pending, "EXPIRY_SECONDS", 0.1)
    forge.fail(SUMMARY_CALL, status)
    with pytest.raises(BadInput, match=r"not posted in full.*has not confirmed"):
        post_review(assistant, review)
    assert count_comment_posts(forge) == 1
    post_review(assistant, review)
    assert get_comment_paths(forge) == EXPECTED_PATHS


@gitlab_only
def test_posting_after_a_cancelled_one_waits_for_its_comment(forge, assistant, review):
    cancel = threading.Event()
    release = threading.Event()

    def cancel_and_block():
        cancel.set()
        release.wait(30)

    forge.fail(SUMMARY_CALL, before=cancel_and_block)
    with pytest.raises(CancelledError), cancellation_scope(cancel):
        post_review(assistant, review)
    post_review(assistant, review, progress=release_on_confirmation_wait(release))
    assert (get_comment_paths(forge), count_comment_posts(forge)) == (EXPECTED_PATHS, 2)


def test_concurrent_postings_are_serialised(forge, assistant, review):
    forge.fail(SUMMARY_CALL, before=lambda: time.sleep(0.5))
    with ThreadPoolExecutor() as pool:
        urls = set(pool.map(lambda _: post_review(assistant, review), range(3)))
    assert (get_comment_paths(forge), count_comment_posts(forge), len(urls)) == (EXPECTED_PATHS, 2, 1)


def test_github_writes_are_a_second_apart(billing, tmp_path, open_assistant):
    with ForgeServer(billing, "github") as forge:
        url = forge.open_request(7, "rename")
        assistant = open_assistant(forge.clone(tmp_path / "clone"), **forge.options)
        post_review(assistant, assistant.review(url))
    assert [later - earlier >= 1 for earlier, later in pairwise(forge.write_times)] == [True]


@github_only
@pytest.mark.parametrize("limit", SECONDARY_LIMITS)
def test_secondary_limit_is_waited_out_or_reported(forge, assistant, review, monkeypatch, limit):
    monkeypatch.setattr(rate_limits, "DEFAULT_RETRY_SECONDS", 0.01)
    forge.fail(INLINE_CALL, times=4, **SECONDARY_LIMITS[limit])
    with pytest.raises(BadInput, match=r"not posted in full.*limits requests") as error:
        post_review(assistant, review)
    assert "token" not in str(error.value)

    forge.fail(INLINE_CALL, times=2, **SECONDARY_LIMITS[limit])
    tasks = []
    post_review(assistant, review, progress=lambda task, *_: tasks.append(task))
    assert get_comment_paths(forge) == EXPECTED_PATHS
    assert sum("rate limit" in task for task in tasks) == 2


@github_only
def test_secondary_limit_without_headers_waits_a_minute(forge, assistant, review):
    forge.fail(SUMMARY_CALL, **SECONDARY_LIMITS["forbidden"])
    cancel = threading.Event()

    def progress(task, _done, _total):
        if task == "Waiting 60 s for the forge's rate limit":
            cancel.set()

    with pytest.raises(CancelledError), cancellation_scope(cancel):
        post_review(assistant, review, progress=progress)
    assert count_comment_posts(forge) == 1

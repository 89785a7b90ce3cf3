import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from playwright.sync_api import expect

from tests.app.browsing import say, send, settled, visit

USERS = [f"user{number}" for number in range(20)]


def test_twenty_users_are_answered_while_an_index_runs(billing, serve):
    server = serve(billing, KNOCKON_TOKENS=json.dumps({user: f"token-{user}" for user in USERS}))
    steps = {
        f"jobs/job{n}.py": "".join(f"def step_{n}_{m}(row):\n    return row.cell_{m}\n" for m in range(20))
        for n in range(100)
    }
    billing.commit(steps, "Add jobs")

    def call(user, method, path, **body):
        headers = {"Authorization": f"Bearer token-{user}"}
        return server.http.request(method, path, json=body or None, headers=headers).raise_for_status().json()

    def converse(user):
        answer = call(user, "POST", "/api/ask", question="In which currency are amounts stored?")
        (status,) = call(user, "GET", "/api/repos")["repos"]
        review = call(user, "POST", "/api/ask", question="review main...rename", conversation=answer["conversation"])
        assert "euro cents" in answer["text"]
        assert "billing/export.py:6" in review["text"]
        assert [c["id"] for c in call(user, "GET", "/api/conversations")["conversations"]] == [answer["conversation"]]
        return status["vectors_waiting"]

    with ThreadPoolExecutor(len(USERS)) as pool:
        assert any(list(pool.map(converse, USERS))), "the index had ended before anyone was answered"


def test_past_the_limit_the_api_and_the_page_are_told_to_come_back(billing, serve, browser, tmp_path):
    """Questions cannot be stored while the test holds the records, so they fill the queue, and every worker thread."""
    server = serve(billing, KNOCKON_QUEUE_LIMIT="45")
    page = visit(browser.new_page(), server.url)
    other = visit(browser.new_page(), server.url)
    with ThreadPoolExecutor(45) as pool, closing(sqlite3.connect(tmp_path / "home/records.db")) as records:
        records.execute("BEGIN IMMEDIATE")
        send(other, "review main...rename")
        expect(other.locator("#chat .user-row")).to_have_count(1)
        held = [pool.submit(server.http.post, "/api/ask", json={"question": "review main...rename"}) for _ in range(45)]
        refused = next(as_completed(held)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        assert server.http.get("/api/documents").status_code == 429
        assert server.http.get("/healthz").status_code == 200

        send(page, "review main...rename")
        expect(page.get_by_text("The server is busy")).to_be_visible()
        expect(settled(page).locator("#question textarea")).to_have_value("review main...rename")
        records.rollback()
    assert sorted(reply.result().status_code for reply in held) == [200] * 44 + [429]
    expect(say(page, "review main...rename")).to_contain_text("billing/export.py")

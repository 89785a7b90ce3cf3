"""Each route and page action, for the owner, another reader, a user who may not read the repository, and a user who
has signed out. A new route or action fails here until it is added to the tables.
"""

import json
import secrets
import sqlite3
from contextlib import closing

import httpx
import pytest

from app.page.layout import _ACTIONS
from tests.support import REFUNDS, Repo

TOKENS = {"ann": "token-of-ann", "bo": "token-of-bo", "cy": "token-of-cy"}
PRIVATE_QUESTION = "When is the salary review?"
PRIVATE_TEXTS = ("salary",)
REPOSITORY_TEXTS = ("fetch_invoice", "finance managers", "monthly_export", "export is retired", "billing")

# The access rule of each operation: "owner" if it names the owner's conversation, "reader" if it names the repository,
# and "user" if any signed-in user gets a reply of their own.
ROUTES = {
    ("GET", "/healthz"): ("anyone", None),
    ("GET", "/readyz"): ("anyone", None),
    ("GET", "/metrics"): ("user", None),
    ("GET", "/api/repos"): ("user", None),
    ("GET", "/api/health"): ("reader", None),
    ("POST", "/api/search"): ("reader", {"query": "refund approval"}),
    ("POST", "/api/review"): ("reader", {"change": "rename"}),
    ("POST", "/api/ask"): ("owner", {"question": "why F1?", "conversation": "{conversation}"}),
    ("GET", "/api/documents"): ("reader", None),
    ("POST", "/api/documents"): ("reader", None),
    ("GET", "/api/documents/{name}/versions"): ("reader", None),
    ("POST", "/api/documents/{name}/versions/{version}/restore"): ("reader", None),
    ("DELETE", "/api/documents/{name}"): ("reader", None),
    ("GET", "/api/conversations"): ("reader", None),
    ("GET", "/api/conversations/{conversation}"): ("owner", None),
    ("PUT", "/api/conversations/{conversation}/shared"): ("owner", None),
    ("DELETE", "/api/conversations/{conversation}/shared"): ("owner", None),
    ("DELETE", "/api/conversations/{conversation}"): ("owner", None),
    ("GET", "/api/answers/{answer}/patch"): ("owner", None),
    ("GET", "/api/waivers"): ("reader", None),
    ("POST", "/api/waivers"): ("owner", {"finding": "F1", "why": "The export is retired", "answer": "{review}"}),
    ("DELETE", "/api/waivers/{fingerprint}"): ("reader", None),
    ("GET", "/api/feedback"): ("reader", None),
    ("POST", "/api/feedback"): ("owner", {"answer": "{review}", "vote": "down"}),
    ("PUT", "/api/feedback/{item}/sent"): ("owner", None),
    ("POST", "/api/feedback/{item}/{into}"): ("owner", {"correction": "In March."}),
    ("DELETE", "/api/feedback/{item}"): ("owner", None),
    ("GET", "/api/traces/{trace_id}"): ("owner", None),
    ("GET", "/api/traces/{trace_id}/bundle"): ("owner", None),
}
ON_FINDING = {"answer": "{review}", "item": "{fingerprint}"}
ON_DOCUMENT = {"name": "{name}", "scope": "own", "version": "{version}", "conversation": ""}
PAGE_ACTIONS = {
    "load": ("owner", {}),
    "ask": ("owner", {"text": "why F1?"}),
    "review": ("owner", {"change": "rename"}),
    "retry": ("owner", {"answer": "{answer}"}),
    "undo": ("owner", {"answer": "{answer}"}),
    "share": ("owner", {"item": "{conversation}", "shared": "yes"}),
    "delete": ("owner", {"item": "{conversation}"}),
    "dismiss": ("owner", ON_FINDING | {"why": "The export is retired"}),
    "restore": ("owner", ON_FINDING),
    "radius": ("owner", {"answer": "{review}"}),
    "cite": ("owner", {"answer": "{review}", "item": "0"}),
    "card": ("owner", ON_FINDING),
    "node": ("owner", {"answer": "{review}", "item": "0"}),
    "dismissing": ("owner", ON_FINDING),
    "posting": ("owner", {"answer": "{review}"}),
    "post": ("owner", {"answer": "{review}"}),
    "preview_vote": ("owner", {"answer": "{item}", "item": "down"}),
    "vote": ("owner", {"answer": "{review}", "item": "down"}),
    "trace": ("owner", {"answer": "{item}"}),
    "settle": ("owner", {"answer": "{item}", "into": "closed"}),
    "documents": ("reader", {}),
    "read": ("reader", ON_DOCUMENT),
    "restore_version": ("reader", ON_DOCUMENT),
    "remove": ("reader", ON_DOCUMENT),
    "queue": ("reader", {}),
    "health": ("reader", {}),
    "status": ("reader", {}),
    "stop": ("reader", {}),
}


class Scenario:
    """A server where ann and bo may use `billing`, and cy only `shop`."""

    def __init__(self, server, home):
        self.server = server
        self.home = home
        self.clients = {user: self.sign_in(user) for user in TOKENS}
        self.clients["signed out"] = self.sign_in("ann")
        cookies = dict(self.clients["signed out"].cookies)
        self.clients["signed out"].post("/sign-out")
        self.clients["signed out"].cookies = cookies
        self._conversation_ids = {}

    def sign_in(self, user):
        client = httpx.Client(base_url=self.server.url, timeout=120, trust_env=False)
        assert client.post("/", data={"token": TOKENS[user]}).status_code == 303
        return client

    def create_records(self, needs_waiver):
        """Give ann a private conversation and the repository a document. Returns the ids that operations name."""
        ann = self.clients["ann"]

        def post(path, **body):
            return ann.post(path, json=body | {"repo": "billing"}).raise_for_status().json()

        if self.read_records()["turns"] != self._conversation_ids.get("turns"):
            for heading in ann.get("/api/conversations?repo=billing").json()["conversations"]:
                ann.delete(f"/api/conversations/{heading['id']}?repo=billing")
            review = post("/api/ask", question="what could this break?", change="rename")
            conversation = review["conversation"]
            refusal = post("/api/ask", question=PRIVATE_QUESTION, conversation=conversation)
            fix = post("/api/ask", question="fix F1", conversation=conversation)
            self._conversation_ids = {
                "conversation": conversation,
                "review": review["id"],
                "fingerprint": review["review"]["findings"][0]["fingerprint"],
                "item": refusal["id"],
                "trace_id": refusal["id"],
                "answer": fix["id"],
                "turns": self.read_records()["turns"],
            }
        ids = self._conversation_ids
        if needs_waiver:
            post("/api/waivers", finding="F1", why="The export is retired", answer=ids["review"])
        (document,) = ann.post("/api/documents?repo=billing", files={"file": ("refunds.md", REFUNDS)}).json()["added"]
        return ids | {"name": document["name"], "version": document["digest"][:12], "into": "note"}

    def reset(self, ids):
        self.clients["ann"].delete(f"/api/waivers/{ids['fingerprint']}?repo=billing")
        records = self.read_records()
        is_shared = any(shared for *_, shared in records["conversations"])
        if is_shared or any('"sent":true' in row[4] or '"outcome":""' not in row[4] for row in records["feedback"]):
            self._conversation_ids = {}
        for document in self.clients["ann"].get("/api/documents?repo=billing").json()["documents"]:
            if document["name"].startswith("notes/"):
                self.clients["ann"].delete(f"/api/documents/{document['name']}?repo=billing")

    def read_records(self):
        tables = ("documents", "conversations", "turns", "waivers", "feedback")
        with closing(sqlite3.connect(self.home / "records.db")) as db:
            return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}

    def call_route(self, user, operation, body, ids):
        method, path = operation
        options = {"json": fill(body, ids) | {"repo": "billing"}} if body else {}
        if operation == ("POST", "/api/documents"):
            options = {"files": {"file": ("other.md", "Some other text.")}}
        response = self.clients[user].request(method, path.format(**ids), params={"repo": "billing"}, **options)
        return response.status_code, response.text

    def call_action(self, user, action, fields, ids):
        event = next(name for name, actions in _ACTIONS.items() if action in actions)
        tab = secrets.token_hex(8)
        data = {"action": action, "repo": "billing", "conversation": ids["conversation"]} | fill(fields, ids)
        body = {"data": [], "fn_index": self.event_ids[event], "session_hash": tab, "event_data": data}
        joined = self.clients[user].post("/gradio_api/queue/join", json=body)
        if joined.is_error:
            return joined.status_code, joined.text
        intruder = self.clients["cy" if user != "cy" else "bo"]
        assert intruder.get("/gradio_api/queue/data", params={"session_hash": tab}).status_code == 404
        text = self.clients[user].get("/gradio_api/queue/data", params={"session_hash": tab}).text
        assert '"success":false' not in text, (user, action)
        return 400 if "problem" in text or "alert" in text else 200, text

    def check_operation(self, call, operation, rule, fields):
        """Try it as each user who must be refused, and then as the owner."""
        ids = self.create_records(needs_waiver=operation in ("restore", ("DELETE", "/api/waivers/{fingerprint}")))
        records = self.read_records()
        assert call("signed out", operation, fields, ids)[0] == (200 if rule == "anyone" else 401), operation

        status, text = call("cy", operation, fields, ids)
        assert status == (200 if rule in ("anyone", "user") else 400), operation
        text = text.replace("named 'billing'", "").replace("named &#39;billing&#39;", "")  # cy's own words
        assert not [secret for secret in PRIVATE_TEXTS + REPOSITORY_TEXTS if secret in text], operation

        if rule == "owner":
            text = call("bo", operation, fields, ids)[1]
            assert not [secret for secret in (*PRIVATE_TEXTS, "fetch_invoice") if secret in text], operation
        assert self.read_records() == records, operation

        status, text = call("ann" if rule == "owner" else "bo", operation, fields, ids)
        assert status < 300 or operation == "post", (operation, text[-300:])  # a branch has no request to post to
        assert rule == "owner" or "salary" not in text, operation
        self.reset(ids)


def fill(fields, ids):
    return {name: value.format(**ids) for name, value in fields.items()}


@pytest.fixture
def repos(billing, tmp_path):
    shop = Repo(tmp_path / "shop")
    shop.commit({"cart.py": "def add_to_cart(item):\n    return [item]\n"})
    paths = {"billing": str(billing.path), "shop": str(shop.path)}
    return {"KNOCKON_REPOS": json.dumps(paths), "KNOCKON_TOKENS": json.dumps(TOKENS)}


def test_each_route_and_page_action_follows_its_access_rule(billing, repos, serve, tmp_path):
    server = serve(billing, **repos, KNOCKON_READERS=json.dumps({"billing": ["ann", "bo"], "shop": "*"}))
    scenario = Scenario(server, tmp_path / "home")
    ann, cy = scenario.clients["ann"], scenario.clients["cy"]
    paths = ann.get("/api/openapi.json").json()["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(ROUTES)
    assert {action for actions in _ACTIONS.values() for action in actions} == set(PAGE_ACTIONS)
    scenario.event_ids = {each["targets"][0][1]: each["id"] for each in ann.get("/config").json()["dependencies"]}

    for operation, (rule, body) in ROUTES.items():
        scenario.check_operation(scenario.call_route, operation, rule, body)
    for action, (rule, fields) in PAGE_ACTIONS.items():
        scenario.check_operation(scenario.call_action, action, rule, fields)

    assert 'repo="billing"' in ann.get("/metrics").text
    assert [repo["name"] for repo in cy.get("/api/repos").json()["repos"]] == ["shop"]
    assert cy.post("/api/search", json={"query": "cart"}).json()["hits"][0]["path"] == "cart.py"

    upload = {"file": ("style.md", "Every function has a docstring.")}
    assert "every repository" in cy.post("/api/documents?for_all=true", files=upload).json()["detail"]
    ann.post("/api/documents?repo=shop&for_all=true", files=upload).raise_for_status()
    assert [cy.delete(f"/api/documents/style.md{query}").status_code for query in ("", "?for_all=true")] == [400, 400]


def test_trace_is_unreadable_once_its_owner_may_not_use_the_repository(billing, repos, open_assistant, serve):
    trace_id = open_assistant(billing).review("rename", user="cy").id
    server = serve(billing, **repos, KNOCKON_READERS=json.dumps({"billing": ["ann"], "shop": "*"}))
    response = server.http.get(f"/api/traces/{trace_id}", headers={"Authorization": "Bearer token-of-cy"})
    assert "no trace" in response.json()["detail"]


@pytest.mark.parametrize(
    ("readers", "cause"),
    [
        ({}, "say who may use billing, shop"),
        ({"billing": ["ann"]}, "say who may use shop"),
        ({"billing": "*", "shop": "*", "shpo": ["ann"]}, "names shpo"),
        ({"billing": "ann", "shop": "*"}, "readers.billing"),
    ],
)
def test_server_with_several_users_and_repositories_needs_readers(billing, repos, readers, cause):
    done = billing.knockon("serve", **repos, KNOCKON_READERS=json.dumps(readers))
    assert done.returncode == 2
    assert cause in done.stderr

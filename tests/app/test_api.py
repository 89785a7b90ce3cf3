import json

from tests.support import REFUNDS, chroma_killed, eventually


def test_review_search_and_conversation(billing, serve):
    server = serve(billing)
    review = server.http.post("/api/review", json={"change": "main...rename"}).json()
    by_command = json.loads(billing.knockon("review", "main...rename", "--format", "json").stdout)
    assert review == by_command | {"id": review["id"]}
    assert review["findings"][0]["verdict"] == "breaks"

    (hit,) = server.http.post("/api/search", json={"query": "monthly_export", "limit": 1}).json()["hits"]
    assert hit["path"] == "billing/export.py"

    first = server.ask("what could this break?", change="rename")
    second = server.ask("why F1?", conversation=first["conversation"])
    assert "billing/export.py" in [citation["path"] for citation in second["citations"]]

    events = server.http.post("/api/ask", json={"question": "monthly_export"}, headers={"Accept": "text/event-stream"})
    assert json.loads(events.text.partition("event: answer\ndata: ")[2])["citations"][0]["path"] == "billing/export.py"


def test_documents_added_by_command_or_upload_are_cited_at_once(billing, serve, tmp_path):
    server, question = serve(billing), "Who has to approve a large refund?"
    assert server.ask(question)["refused"]
    (tmp_path / "refunds.md").write_text(REFUNDS)
    assert billing.knockon("kb", "add", tmp_path / "refunds.md").returncode == 0
    assert server.ask(question)["citations"][0]["path"] == "refunds.md"

    assert server.http.delete("/api/documents/refunds.md").status_code == 204
    assert server.ask(question)["refused"]
    server.http.post("/api/documents", files={"file": ("policy.md", REFUNDS)}).raise_for_status()
    assert [document["name"] for document in server.http.get("/api/documents").json()["documents"]] == ["policy.md"]
    assert server.ask(question)["citations"][0]["path"] == "policy.md"


def test_the_server_answers_with_chroma_killed_and_brings_it_back(billing, serve):
    server, question = serve(billing), "In which currency are amounts stored?"
    eventually(lambda: not server.ask(question)["degraded"])
    with chroma_killed():
        answer = server.ask(question)
    assert "euro cents" in answer["text"]
    assert "BM25" in answer["degraded"][0]
    eventually(lambda: not server.ask(question)["degraded"])


def test_bad_requests_are_explained(billing, serve, tmp_path):
    http = serve(billing).http
    (tmp_path / "change.patch").write_text(billing.git("diff", "main", "rename") + "\n")
    for path, body, cause in [
        ("review", {"change": "nonesuch"}, "not a branch"),
        ("review", {"change": str(tmp_path / "change.patch")}, "not a branch"),
        ("review", {"change": ""}, "empty"),
        ("ask", {"question": "what could this break?", "change": "\n"}, "empty"),
        ("review", {"repo": "other"}, "no repository named"),
        ("ask", {"question": " "}, "empty"),
        ("ask", {"question": "why " * 5000}, "limit"),
        ("ask", {"question": "why?", "conversation": "nonesuch"}, "no conversation"),
        ("search", {"query": "x", "limit": 0}, "limit"),
    ]:
        response = http.post(f"/api/{path}", json=body)
        assert response.is_client_error
        assert cause in response.json()["detail"]
    assert http.post("/api/documents", files={"file": ("a.md", b"\0\1\2")}).status_code == 400
    assert http.get("/api/documents").json() == {"documents": []}

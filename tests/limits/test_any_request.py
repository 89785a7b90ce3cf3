"""No request gets a 500. `REQUESTS_EACH=300 pytest tests/limits/test_any_request.py` is a longer run."""

import json
import os
import re

import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode

from tests.support import REFUNDS

REQUESTS_EACH = int(os.environ.get("REQUESTS_EACH", 8))
ODD = ["\ud800", "a\0b", "9" * 5000, "F" + "9" * 5000, "--help", "a\nb", "../..", "[", "x" * 200_000, "a\0...\udfff"]


def events(server, **fields):
    """What the page is sent in reply to one of its events."""
    triggers = server.http.get("/config").json()["dependencies"]
    (talk,) = [trigger["id"] for trigger in triggers if trigger["targets"][0][1] == "talk"]
    event = {"data": [], "fn_index": talk, "session_hash": "tab", "event_data": fields}
    post(server, "/gradio_api/queue/join", event).raise_for_status()
    return server.http.get("/gradio_api/queue/data", params={"session_hash": "tab"}).text


def post(server, path, body):
    return server.http.post(
        path, content=json.dumps(body), headers={"Content-Type": "application/json", "Connection": "close"}
    )


def test_no_request_gets_a_500(billing, serve):
    english = {
        "KNOCKON_MULTILINGUAL_EMBEDDER": "sentence-transformers/all-MiniLM-L6-v2",
        "KNOCKON_MULTILINGUAL_RERANKER": "cross-encoder/ms-marco-MiniLM-L6-v2",
    }
    server = serve(billing, **english)
    server.http.post("/api/documents", files={"file": ("refunds.md", REFUNDS)}).raise_for_status()
    failures = [*odd_values(server), *odd_events(server), *generated(server)]
    assert not failures, "\n".join(failures)


def odd_values(server):
    """One field at a time in a request that is otherwise good, so that the value gets past the first checks."""
    answer = server.ask("what could this break?", change="rename")
    vote = {"answer": answer["id"], "vote": "down", "correction": "It is in euros.", "source": "README.md"}
    item = post(server, "/api/feedback", vote).json()["id"]
    for path, good in {
        "search": {"query": "invoice", "path": "billing", "limit": 1, "repo": "repo"},
        "ask": {"question": "why F1?", "change": "rename", "conversation": answer["conversation"]},
        "review": {"change": "rename", "coverage": None, "sarif": {}},
        "waivers": {"finding": "F1", "why": "retired", "ticket": "", "answer": answer["id"]},
        "feedback": vote,
        f"feedback/{item}/note": {"correction": "It is in euros.", "source": ""},
        f"feedback/{item}/scenario": {"correction": "It is in euros.", "source": "README.md"},
    }.items():
        for field in good:
            for value in [10**400, float("nan")] if field == "limit" else ODD:
                body = good | {field: {value: value} if field == "sarif" else value}
                if post(server, f"/api/{path}", body).is_server_error:
                    yield f"{path}: {field} = {ascii(value)[:40]}"


def odd_events(server):
    patch = "diff --git a/a b/a\n" + "+x\n" * 17_000_000
    for fields, told in [
        ({"action": "ask", "text": "why " * 2_000_000}, "limit of 10,000 characters"),
        ({"action": "ask", "text": patch}, "limit of 50 MB"),
        ({"action": "ask", "text": "why?", "conversation": "\ud800"}, "no conversation"),
        ({"action": "review", "patch": "A"}, "did not arrive whole"),
        ({"action": "nonesuch"}, "reload"),
    ]:
        reply = events(server, **fields)
        if told not in reply or len(reply) > 200_000:
            yield f"the page was not told {told!r} briefly, but {len(reply)} characters: {reply[-300:]}"


def generated(server):
    schema, failures = schemathesis.openapi.from_dict(server.http.get("/api/openapi.json").json()), []
    for operation in (result.ok() for result in schema.get_all_operations()):
        cases = operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)

        @settings(max_examples=REQUESTS_EACH, phases=[Phase.generate])
        @given(cases.filter(lambda case: not re.search(r"(?i)https?:", repr(case.body))))  # no forge is to be called
        def send(case):
            if case.call(base_url=server.url, timeout=120).status_code >= 500:
                failures.append(f"{case.method} {case.formatted_path} {case.query} {case.body!a}"[:300])

        send()
    return failures

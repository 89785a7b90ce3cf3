import contextvars
import hashlib
import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from app.reports.text import text_report
from kb.errors import BadInput
from kb.tracing.store import TraceStore
from reviewer.llm.tools import Read
from reviewer.traces.bundle import bundle
from reviewer.traces.keeper import open_store
from tests.support import eventually

READ = {"tool": "read", "arguments": {"path": "billing/client.py", "start": 1, "end": 3}}
CLAIM = {"text": "`charge` debits what `load_invoice` returns.", "evidence": "<<debit(load>>", "quote": "debit(load"}
TOKEN = "ghp_" + "a1" * 18


def test_a_review_shows_its_id_and_what_each_check_found(billing, open_assistant):
    assistant = open_assistant(billing)
    review = assistant.review("main...rename")
    trace = assistant.traces.read(review.id)
    assert text_report(review).plain.splitlines()[-1].endswith(f"id {review.id}")
    assert trace.facts_of("change")[0]["head"] == billing.git("rev-parse", "rename")
    assert trace.facts_of("check removed_names")[0]["found"] == [f"breaks: {review.findings[0].title.en}"]
    assert trace.facts_of("check misfitting_calls")[0]["found"] == []
    answer = assistant.ask("main...rename")
    assert answer.review.id == answer.id != review.id


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, ""),
        ({"evidence": 99}, "not given"),
        ({"quote": "refund(everything"}, "quote is not in the source"),
        ({"text": "`charge` calls `wire_money`."}, "a name"),
        ({"text": "`charge` debits 77 invoices."}, "a number"),
        ({"text": "`charge` debits the card, so it is safe to merge."}, "all-clear"),
    ],
)
def test_a_guard_gives_its_reason(with_model, change, reason):
    assistant = with_model({"claims": [CLAIM | change]})
    (decision,) = assistant.traces.read(assistant.review("main...rename").id).facts_of("guard")
    assert decision["passed"] == (not reason) and reason in decision["reason"]


def test_two_answers_resumed_on_other_threads_keep_their_own_steps(with_model, model_server, monkeypatch):
    monkeypatch.setattr(Read, "run", lambda *_: 1 / 0)
    assistant = with_model(llm_prices={"main": (1000, 0)})
    model_server.script += [READ, {"claims": []}]  # the second answer finds both in the cache
    streams = assistant.ask_streaming("main...rename"), assistant.ask_streaming("main..rename")
    pieces = []
    for stream in streams * 3:
        with ThreadPoolExecutor(1) as thread:
            pieces.append(thread.submit(contextvars.Context().run, next, stream).result())
    first, second = (assistant.traces.read(answer.id) for answer in pieces[-2:])
    assert [first.facts_of("change")[0]["change"], second.facts_of("change")[0]["change"]] == [
        "main...rename",
        "main..rename",
    ]
    assert [len(trace.facts_of("model call")) for trace in (first, second)] == [2, 2]
    assert len(first.facts_of("tool")[0]["failures"]) == 3
    assert first.facts_of("model call")[0]["cost"] == 1 and "Evidence:" in first.facts_of("model call")[0]["prompt"]


def test_secrets_are_masked_and_trims_are_listed(with_model, billing, tmp_path):
    billing.git("checkout", "-q", "rename")
    billing.commit({"billing/long.py": "".join(f"def step_{n}(a):\n    return a + {n}\n" for n in range(20))})
    assistant = with_model(*[{"claims": [], "plan": f"mail ann@example.com {TOKEN}"}] * 5, llm_window=2048)
    patch = billing.git("diff", "main").replace("return a + 0", f"return '{TOKEN}'") + "\n"
    billing.git("checkout", "-q", "main")
    trace = assistant.traces.read(assistant.review(patch.encode()).id)
    assert "mail [masked] [masked]" in trace.facts_of("model call")[0]["reply"]
    assert trace.facts_of("trim")[0]["left_out"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").glob("traces.db*"))
    assert b"step_19" in stored and TOKEN.encode() not in stored


def test_answers_that_do_not_end_well_are_traced(with_model, monkeypatch):
    assistant = with_model()
    pieces = assistant.ask_streaming("main...rename")
    next(pieces)
    assert len(assistant.traces.in_progress) == 1
    pieces.close()
    with pytest.raises(BadInput):
        assistant.review("main...nowhere")
    monkeypatch.setattr("reviewer.review.rank_tests", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        assistant.ask("main...rename")
    failed, rejected, closed = open_store(assistant.options).latest(5)
    assert [failed.outcome, rejected.outcome, closed.outcome] == ["failed", "rejected", "cancelled"]
    assert "ZeroDivisionError" in failed.facts_of("rankings")[0]["error"] and not assistant.traces.in_progress


def test_a_trace_that_cannot_be_stored_costs_no_answer(billing, open_assistant, tmp_path, caplog):
    (tmp_path / "home/traces.db").mkdir(parents=True)
    assert open_assistant(billing).ask("main...rename").review.findings
    assert "was not kept" in caplog.text


def test_a_trace_is_its_askers_until_shared_and_can_be_forgotten(billing, open_assistant):
    assistant = open_assistant(billing)
    replaced = assistant.ask("main...rename", owner="ann")
    *_, answer = assistant.retry(replaced.id, "ann")

    def readable(user):
        found = []
        for result in (replaced, answer):
            try:
                found.append(assistant.traces.read(result.id, user).id)
            except BadInput as error:
                assert "There is no trace" in str(error)
        return found

    assert (readable("ann"), readable("bo")) == ([replaced.id, answer.id], [])
    assistant.conversations.share(answer.conversation, "ann", True)
    assert readable("bo") == [answer.id]
    assistant.traces.forget([answer.id])
    assert readable("ann") == [replaced.id]
    assistant.conversations.remove(answer.conversation, "ann")
    assert readable("ann") == []


def test_the_store_is_bounded_in_age_and_size(billing, open_assistant, tmp_path):
    assistant = open_assistant(billing)
    trace = assistant.traces.read(assistant.review("main...rename").id)
    store = TraceStore(tmp_path / "other", days=30, megabytes=0.5)

    def add(name, days_ago):
        age = {"id": name, "started": trace.started - timedelta(days_ago), "inputs": {"patch": "x" * 100_000}}
        store.add(trace.model_copy(update=age))

    add("expired", 31)
    add("old", 29)
    assert [kept.id for kept in store.latest(9)] == ["old"]
    for number in range(8):
        add(f"new{number}", 8 - number)
    assert [kept.id for kept in store.latest(9)] == ["new7", "new6", "new5", "new4"]
    TraceStore(tmp_path / "none", days=0, megabytes=1).add(trace)
    assert not (tmp_path / "none").exists()


def test_a_bundle_has_each_piece_of_evidence_with_its_sum(billing, open_assistant):
    assistant = open_assistant(billing)
    review = assistant.review("main...rename")
    archive = zipfile.ZipFile(io.BytesIO(bundle(assistant.traces.read(review.id))))
    sums = dict(line.split("  ")[::-1] for line in archive.read("SHA256SUMS").decode().splitlines())
    assert sums == {n: hashlib.sha256(archive.read(n)).hexdigest() for n in archive.namelist() if n != "SHA256SUMS"}
    caller = next(piece for piece in json.loads(archive.read("evidence.json")) if piece["path"] == "billing/export.py")
    assert (caller["commit"], caller["sha256"]) == (review.head, sums[caller["file"]])
    assert b"client.fetch_invoice(row.id" in archive.read(caller["file"])
    assert json.loads(archive.read("review.json")) == review.public()


def test_spans_reach_a_collector_with_no_text_and_hold_up_no_answer(with_model):
    bodies, released = [], threading.Event()

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            released.wait(30)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.handle_request, daemon=True).start()
        assistant = with_model(READ, {"claims": [CLAIM]}, otlp_endpoint=f"http://127.0.0.1:{collector.server_port}")
        answer = assistant.ask("main...rename")
        path, body = eventually(lambda: bodies)[0]
        released.set()
    spans = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    by_name = {span.name: span for span in spans}
    assert path == "/v1/traces" and len(spans) == len(assistant.traces.read(answer.id).steps)
    assert by_name["check removed_names"].parent_span_id == by_name["checks"].span_id
    assert answer.id.encode() in body and b"knockon.prompt_tokens" in body
    assert not any(text in body for text in (b"invoice", b"billing", b"main...rename", b"Evidence"))

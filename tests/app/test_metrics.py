import json

from prometheus_client.parser import text_string_to_metric_families

TOKENS = {"KNOCKON_TOKENS": json.dumps({"ann": "token-of-ann", "bo": "token-of-bo"})}
CURRENCY = "In which currency are amounts stored?"


def test_traces_and_metrics_over_http(billing, serve, model_server):
    model_server.script += ["Amounts are stored in euro cents. [<<euro cents>>] They are kept for 9 years. [1]"]
    server = serve(billing, KNOCKON_LLM_MODEL="main", KNOCKON_LLM_BASE_URL=model_server.url, **TOKENS)
    http, bo = server.http, {"Authorization": "Bearer token-of-bo"}
    assert http.get("/metrics").status_code == 401
    http.headers["Authorization"] = "Bearer token-of-ann"
    stream = http.post("/api/ask", json={"question": CURRENCY}, headers={"Accept": "text/event-stream"})
    answer = json.loads(stream.text.rpartition("data: ")[2])
    server.ask(CURRENCY.lower())
    assert server.ask("Who won the football cup in Brazil?")["refused"]
    assert http.post("/api/review", json={"change": "nowhere"}).status_code == 400

    address = f"/api/traces/{answer['id']}"
    trace = http.get(address).json()
    assert {"route", "rerank", "model call", "guard"} <= {step["name"] for step in trace["steps"]}
    assert str(billing.path) not in json.dumps(trace)
    assert [http.get(address + end, headers=bo).status_code for end in ("", "/bundle")] == [400, 400]
    http.put(f"/api/conversations/{answer['conversation']}/shared")
    assert http.get(f"{address}/bundle", headers=bo).content.startswith(b"PK")

    samples = [s for family in text_string_to_metric_families(http.get("/metrics").text) for s in family.samples]

    def measured(name, **labels):
        (value,) = [s.value for s in samples if s.name == f"knockon_{name}" and labels.items() <= s.labels.items()]
        return value

    assert measured("requests_total", repo="repo", kind="answer", outcome="done") == 3
    assert measured("requests_total", kind="review", outcome="rejected") == 1
    assert measured("stage_seconds_count", stage="rerank") == 3
    assert measured("model_tokens_total", model="main", part="prompt") == 1000
    assert measured("http_responses_total", status="400") == 3
    assert (measured("in_progress"), measured("waiting")) == (0, 0)
    assert (measured("refusals_total"), measured("retrievals_total", confidence="none")) == (1, 1)
    assert [measured("claims_total", decision=decision) for decision in ("verified", "dropped")] == [1, 1]
    assert [measured("events_total", event=event) for event in ("re_asked", "retry")] == [1, 0]

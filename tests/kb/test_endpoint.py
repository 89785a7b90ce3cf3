import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from pydantic import ValidationError

from kb.errors import Unavailable
from kb.index import Scope
from kb.models import endpoint as endpoint_module
from kb.models.library import ModelLibrary
from kb.secrets import MASK
from kb.vectors.collection import VectorCollection
from kb.vectors.store import VectorStore
from reviewer.health import health
from reviewer.options import Options
from tests.support import free_port

KEY = "made-up-key"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, content = self.server.fault or (200, self.embedded(body["input"]))
        if status == "silence":
            self.server.closing.wait()
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content.encode())

    def embedded(self, texts):
        """Out of order and not of unit length, as the protocol allows."""
        rows = [{"index": at, "embedding": (3 * v).tolist()} for at, v in enumerate(self.server.model.embed(texts))]
        return json.dumps({"data": rows[::-1]})

    def log_message(self, *_):
        pass


@pytest.fixture
def server(model_cache):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model = ModelLibrary(model_cache).embedder(Options().embedder)
        server.requests, server.fault, server.closing = [], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def endpoint_at(url, model="mini", **more):
    options = Options(embedding_base_url=url, embedding_model=model, embedding_api_key=f"{KEY}\n", **more)
    return options.embedding_endpoint(multilingual=False)


def test_batches_give_the_local_models_vectors(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "")
    monkeypatch.setenv("no_proxy", "")
    texts = ["invoices", "refunds", "退款", "a card", "an export"]
    assert np.allclose(endpoint_at(server.url, embedding_batch=2).embed(texts), server.model.embed(texts), atol=1e-5)
    assert [body["input"] for *_, body in server.requests] == [texts[:2], texts[2:4], texts[4:]]
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/embeddings", f"Bearer {KEY}", "mini")
    }


def test_text_is_masked_and_made_acceptable(server):
    endpoint_at(server.url).embed(['password = "correcthorse"', " ", "long " * 1000, "half \ud83d"])
    assert server.requests[0][2]["input"] == [f'password = "{MASK}"', ".", ("long " * 400).strip(), "half ?"]


def reply(*vectors):
    return 200, json.dumps({"data": [{"index": at, "embedding": v} for at, v in enumerate(vectors)]})


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((401, f"bad key {KEY}"), "answered 401"),
        ((307, ""), "answered 307"),
        ((200, "<html>"), "one vector"),
        ((200, "[]"), "one vector"),
        (reply([1.0]), "one vector"),
        (reply([1.0], [1.0], [1.0]), "one vector"),
        (reply([1.0], [1.0, 2.0]), "one vector"),
        (reply([1.0], [0.0]), "one vector"),
        (reply([1.0], [float("nan")]), "one vector"),
        (reply(1.0, 2.0), "one vector"),
        (reply("AAAA", "AAAA"), "one vector"),
    ],
)
def test_a_bad_reply_is_unavailable(server, fault, reason):
    server.fault = fault
    with pytest.raises(Unavailable, match=reason) as raised:
        endpoint_at(server.url).embed(["one", "two"])
    assert KEY not in str(raised.value)
    assert len(server.requests) == 1


def test_a_hang_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(endpoint_module, "_QUERY_SECONDS", 0.3)
    server.fault, endpoint = ("silence", ""), endpoint_at(server.url)
    for _ in range(2):
        with pytest.raises(Unavailable, match="in time"):
            endpoint.embed(["one"], as_query=True)
    assert len(server.requests) <= 1


def test_a_closed_port_is_unavailable():
    with pytest.raises(Unavailable, match="could not be reached"):
        endpoint_at(f"http://127.0.0.1:{free_port()}/v1").embed(["one"])


@pytest.mark.parametrize(
    "settings",
    [{"embedding_model": "mini"}, {"embedding_base_url": "http://127.0.0.1/v1"}, {"embedding_api_key": "two words"}],
)
def test_half_a_setting_is_refused(settings):
    with pytest.raises(ValidationError):
        Options(**settings)


def test_each_endpoint_and_model_has_its_own_collection(tmp_path):
    here, there = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
    endpoints = [None, endpoint_at(here), endpoint_at(there), endpoint_at(here, "other"), endpoint_at(f"{here}/")]
    names = [VectorCollection(VectorStore(tmp_path), None, "mini", False, endpoint).name for endpoint in endpoints]
    assert len(set(names)) == 4
    assert names[1] == names[4]


def test_search_goes_through_the_endpoint_and_outlives_it(server, billing, open_assistant):
    billing.write({"settings.py": 'password = "correcthorse"\n'})
    assistant = open_assistant(billing, embedding_base_url=server.url, embedding_model="mini")
    found = assistant.library.search("which currency is money kept in", Scope())
    assert (found.hits[0].passage.source.path, found.with_vectors, found.degraded) == ("README.md", True, [])
    assert "euro cents" in json.dumps(server.requests)
    assert "correcthorse" not in json.dumps(server.requests)

    server.fault = 503, ""
    found = assistant.library.search("euro cents", Scope())
    assert found.hits[0].passage.source.path == "README.md"
    assert found.degraded[0].en == "the embedding endpoint answered 503, so only keywords (BM25) were searched"
    assert "the embedding endpoint answered 503" in [part.detail.en for part in health(assistant)]

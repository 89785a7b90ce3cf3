import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.remote import TeamServer
from kb.errors import BadInput, Unavailable
from tests.support import Repo, free_port


@pytest.fixture
def faulty():
    """A server that gives one scripted reply, and keeps what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(body | {"authorization": self.headers["Authorization"]})
            status, reply = server.reply
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(reply.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_server_reviews_with_documents_that_the_runner_lacks(billing, serve, open_assistant, tmp_path):
    ours, runner = (Repo(tmp_path / name, clone=[str(billing.path)]) for name in ("ours", "runner"))
    server = serve(ours, KNOCKON_TOKEN="secret")
    rule = "# Invoices\n\nNever call `load_invoice`, since partners call by name.\n"
    signed = {"Authorization": "Bearer secret"}
    server.http.post("/api/documents", files={"file": ("partners.md", rule)}, headers=signed).raise_for_status()

    options = ["--server", server.url, "--fail-on", "breaks", "--format", "json", "--report", f"sarif={tmp_path}/out"]
    options += [f"--report={name}={tmp_path}/out.{name}" for name in ("text", "markdown", "codequality")]
    done = runner.knockon("review", "origin/rename", *options, KNOCKON_TOKEN="secret", KNOCKON_HOME=f"{tmp_path}/empty")
    assert done.returncode == 1, done.stderr
    assert json.loads(done.stdout)["change"] == "origin/rename"
    assert "partners.md" in done.stdout
    assert "billing/export.py:6" in (tmp_path / "out").read_text()
    for published in [done.stdout + done.stderr, *(path.read_text() for path in tmp_path.glob("out*"))]:
        assert "partners.md" in published
        assert "partners call by name" not in published

    assistant, team = open_assistant(runner, home=tmp_path / "empty"), TeamServer(server.url + "/", "secret\n")
    patch = billing.git("diff", "main", "rename") + "\n"
    for saved in (patch.encode(), patch.encode("utf-16")):
        assert team.review(assistant, saved, False).reaches("breaks")
    with pytest.raises(BadInput, match="KNOCKON_TOKEN"):
        TeamServer(server.url, "wrong").review(assistant, "origin/rename", False)
    with pytest.raises(BadInput, match="pushed"):
        team.review(assistant, runner.commit({"new.py": "x = 1\n"}), False)


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (200, "<html>Sign in</html>", "did not answer with a review"),
        (200, '{"findings": []}', "did not answer with a review"),
        (200, "", "did not answer with a review"),
        (307, "", "redirects"),
        (400, '{"detail": "No such\\nrepository."}', "No such repository.$"),
        (404, "[]", "Not Found"),
        (502, "<html>", "502: Bad Gateway"),
    ],
)
def test_a_bad_reply_is_an_error(billing, open_assistant, faulty, status, reply, cause):
    faulty.reply = status, reply
    with pytest.raises((BadInput, Unavailable), match=cause):
        TeamServer(faulty.url, "secret").review(open_assistant(billing), "rename", False)
    assert len(faulty.requests) == 1


def test_what_is_sent(billing, open_assistant, faulty):
    assistant, team = open_assistant(billing), TeamServer(faulty.url, "secret")
    faulty.reply = 200, json.dumps(assistant.review("rename").public())
    url, (base, head) = f"{faulty.url}/team/billing/pull/4", billing.git("rev-parse", "main", "rename").split()
    for change in ("rename", url, "!4", f"{'0' * 40}...{head}"):
        team.review(assistant, change, False)
    assert [sent["change"] for sent in faulty.requests] == [f"{base}...{head}", url, "!4", f"{'0' * 40}...{head}"]
    sent = faulty.requests[0]
    assert (sent["repo"], sent["model"], sent["authorization"]) == (base, False, "Bearer secret")
    with pytest.raises(Unavailable, match="another commit"):
        team.review(assistant, "main...main", False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(None, "uncommitted"), (b"main\n", "single line"), (b"", "empty"), (b" \n", "empty"), ("", "empty")],
)
def test_what_the_server_would_misread_is_not_sent(billing, open_assistant, faulty, change, cause):
    billing.write({"new.py": "x = 1\n"})
    with pytest.raises(BadInput, match=cause):
        TeamServer(faulty.url, "").review(open_assistant(billing), change, False)
    assert not faulty.requests


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "ftp://localhost", "http://a:b@localhost", "http://[", "http://localhost:x"]
)
def test_a_bad_address_is_refused(url):
    with pytest.raises(BadInput, match="--server"):
        TeamServer(url, "")


def test_a_token_that_cannot_be_sent_is_not_shown():
    with pytest.raises(BadInput, match="KNOCKON_TOKEN") as raised:
        TeamServer("http://localhost", "sec\nret")
    assert "sec" not in str(raised.value)


def test_a_server_that_is_down_never_passes(billing):
    done = billing.knockon("review", "rename", "--format", "codequality", "--server", f"http://127.0.0.1:{free_port()}")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)

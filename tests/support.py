"""Real repositories, the real command and its server, and a scripted chat model."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
from filelock import FileLock

KNOCKON = str(Path(sys.executable).with_name("knockon"))

BILLING = {
    "billing/__init__.py": "",
    "billing/client.py": '''\
import http.client


def fetch_invoice(invoice_id, timeout=10):
    """Download one invoice from the payment provider."""
    connection = http.client.HTTPSConnection("pay.example.com", timeout=timeout)
    connection.request("GET", f"/invoices/{invoice_id}")
    return connection.getresponse().read()
''',
    "billing/charge.py": '''\
from billing.client import fetch_invoice


def charge(request):
    """Charge the customer's card for an invoice."""
    if not request.idempotency_key:
        raise ValueError("a charge needs an idempotency key")
    return request.card.debit(fetch_invoice(request.invoice_id))
''',
    "billing/export.py": '''\
from billing import client


def monthly_export(rows):
    """Write the month's invoices to a spreadsheet for the accountants."""
    return [client.fetch_invoice(row.id, timeout=30) for row in rows]
''',
    "tests/test_export.py": """\
from billing.export import monthly_export


def test_monthly_export():
    assert monthly_export([]) == []
""",
    "README.md": "# Billing\n\n## Currencies\n\nAll amounts are stored in euro cents, as integers.\n",
}
REFUNDS = "# Refunds\n\n## Approval\n\nA refund above 500 euros needs the approval of two finance managers.\n"


class Repo:
    def __init__(self, path, clone=None):
        self.path = path
        self._commits = 0
        path.mkdir(parents=True)
        self.git("clone", "-q", *clone, ".") if clone else self.git("init", "-qb", "main")

    def git(self, *arguments):
        date = f"2024-01-01T00:{self._commits // 60:02}:{self._commits % 60:02}Z"
        facts = {"NAME": "Tester", "EMAIL": "tester@example.com", "DATE": date}
        identity = {f"GIT_{role}_{fact}": value for role in ("AUTHOR", "COMMITTER") for fact, value in facts.items()}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=os.environ | identity, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """`None` deletes a file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self._commits += 1
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def knockon(self, *arguments, stdin="", **env):
        command = [KNOCKON, *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, input=stdin, env=os.environ | env, capture_output=True, text=True)


def cited(review, verdict="breaks"):
    """The places in the head that the findings with this verdict cite."""
    citations = [c for finding in review.findings if finding.verdict == verdict for c in finding.citations]
    return {f"{c.path}:{c.start_line}" for c in citations if not c.commit}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return result


def signal_chroma(number=signal.SIGKILL):
    (address,) = Path(os.environ["KNOCKON_HOME"]).glob("index/*/vectors/server.json")
    os.kill(json.loads(address.read_text())["pid"], number)
    return address.parent


def chroma_killed():
    """A context in which it stays dead, since the test holds the lock that a new one needs."""
    return FileLock(signal_chroma() / "server.lock")


class Server:
    def __init__(self, repo, env, stderr=None):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        command = [KNOCKON, "serve", "--port", str(port)]
        self.process = subprocess.Popen(command, cwd=repo.path, env=os.environ | env, stderr=stderr)

    def __enter__(self):
        try:
            eventually(self._is_ready)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, "the server ended"
        try:
            return self.http.get("/readyz").status_code == 200
        except httpx.TransportError:
            return False

    def ask(self, question, **more):
        return self.http.post("/api/ask", json={"question": question, **more}).raise_for_status().json()

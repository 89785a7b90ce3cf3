import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support import eventually, free_port

QUESTION = "Which amounts are stored as integers?"


@contextmanager
def chroma_run(folder, port):
    def is_up():
        assert server.poll() is None, "chroma ended"
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/api/v2/heartbeat", trust_env=False).is_success

    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder, "--host", "127.0.0.1"]
    with subprocess.Popen([*command, "--port", str(port)], cwd=folder.parent, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(is_up)
            yield
        finally:
            server.kill()


def test_vectors_live_in_a_chroma_server_that_comes_and_goes(billing, open_assistant, tmp_path):
    folder, port = tmp_path / "chroma", free_port()
    assistant = open_assistant(billing, chroma_url=f"http://127.0.0.1:{port}")
    with chroma_run(folder, port):
        assert assistant.library.complete() == []
        whole = assistant.search(QUESTION)
        assert whole.degraded == []
        assert assistant.library.count_vectors() == assistant.library.status().vectors > 0
    assert not list(assistant.checkout.index_folder.rglob("chroma.sqlite3"))

    found = assistant.search(QUESTION)
    assert "euro cents" in found.hits[0].quote
    assert "BM25" in found.degraded[0].en

    with chroma_run(folder, port):
        eventually(lambda: assistant.search(QUESTION) == whole)

    shutil.rmtree(folder)
    with chroma_run(folder, port):
        assert "BM25" in assistant.search(QUESTION).degraded[0].en
        assistant.library.keep_fresh()
        eventually(lambda: assistant.search(QUESTION) == whole)

"""An OpenAI-compatible endpoint on loopback, whose replies and faults are scripted."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

HANG = object()


@dataclass
class Cut:
    """A stream that ends after this text, with no finish."""

    text: str


class ModelServer(ThreadingHTTPServer):
    """A reply is a text, a dict for JSON, an HTTP status, `HANG` or a `Cut`. Past the script's end it is 500.

    `<<words>>` in a reply becomes the number of the exhibit in the request that holds those words.
    """

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script: list[Any] = []
        self.requests: list[Any] = []
        self.headers: list[dict[str, str]] = []
        self.usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.released.set()
        self.shutdown()
        self.server_close()

    def prompt(self, at: int = -1) -> str:
        return "\n".join(message["content"] for message in self.requests[at]["messages"])


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.headers.append(dict(self.headers))
        reply = server.script.pop(0) if server.script else 500
        if reply is HANG:
            server.released.wait(30)
            return
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        if isinstance(reply, int):
            return
        text = reply.text if isinstance(reply, Cut) else json.dumps(reply) if isinstance(reply, dict) else reply
        text = re.sub(r'"<<(.*?)>>"|<<(.*?)>>', lambda found: self._number(found[1] or found[2]), text)
        for start in range(0, len(text), 7):
            self._send({"choices": [{"index": 0, "delta": {"content": text[start : start + 7]}}]})
        if not isinstance(reply, Cut):
            self._send({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
            self._send({"choices": [], "usage": server.usage})
            self.wfile.write(b"data: [DONE]\n\n")

    def _number(self, words: str) -> str:
        exhibits = re.findall(r"^\[(\d+)\] (\{.*)", self.server.prompt(), re.M)
        return next((number for number, shown in exhibits if words in json.loads(shown)["text"]), "999")

    def _send(self, chunk: dict[str, Any]) -> None:
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass

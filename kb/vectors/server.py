"""The child process that holds Chroma and answers on a private Unix socket, one line of JSON each way.

Anything in `crash.log` tells the next child that the store is damaged and must be built again.
"""

import base64
import faulthandler
import json
import os
import shutil
import socketserver
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import chromadb
import numpy as np
from chromadb.config import Settings
from filelock import Timeout

from kb.private_files import PRIVATE_UMASK, create_private_lock

_FOLDER = Path.cwd()
_URL = sys.argv[1]  # of a Chroma server; empty for a store in this folder
_BUSY_SECONDS = 1.0  # twice this is within a question's deadline, past which the asker would end this process as hung
_BUSY = {"error": "busy"}
_working = threading.Lock()
_counts: dict[str, int] = {}  # by collection, since Chroma counts by reading every id


@cache
def _client() -> Any:
    settings = Settings(anonymized_telemetry=False)
    url = urlsplit(_URL)
    if not _URL:
        return chromadb.PersistentClient(_FOLDER / "chroma", settings)
    secure = url.scheme == "https"
    return chromadb.HttpClient(url.hostname or "", url.port or (443 if secure else 80), secure, settings=settings)


@cache
def _collection(name: str) -> Any:
    return _client().get_or_create_collection(
        name, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
    )


def _perform(action: str, collection: str, ids: list[str], vectors: str, limit: int) -> dict[str, Any]:
    if action == "ping":
        return {"beat": _client().heartbeat()}
    store = _collection(collection)
    numbers = np.frombuffer(base64.b64decode(vectors), np.float32)
    reply: dict[str, Any] = {}
    if collection not in _counts or (action == "count" and _URL):  # others can write to a server
        _counts[collection] = store.count()
    elif action == "count":
        store.get(include=[], limit=1)  # fails if the store is damaged
    if action == "add":
        new = set(ids).difference(store.get(ids, include=[])["ids"])
        store.upsert(ids, numbers.reshape(len(ids), -1))
        _counts[collection] += len(new)
    elif action == "remove":
        step = _client().get_max_batch_size()
        for start in range(0, len(ids), step):
            store.delete(ids[start : start + step])
        _counts[collection] = store.count()
    elif action == "ids":
        reply = {
            "ids": [
                key
                for at in range(0, store.count(), 5000)
                for key in store.get(include=[], offset=at, limit=5000)["ids"]
            ]
        }
    elif action == "nearest":
        found = store.query([numbers], n_results=limit, include=["distances"])
        cosines = {key: 1 - distance for key, distance in zip(found["ids"][0], found["distances"][0], strict=True)}
        if others := [key for key in ids if key not in cosines]:
            held = store.get(others, include=["embeddings"])
            cosines |= {key: float(v @ numbers) for key, v in zip(held["ids"], held["embeddings"], strict=True)}
        reply = {"cosines": cosines}
    return reply | {"count": _counts[collection]}


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    """A question is not kept waiting while a large collection loads or is written. BM25 answers it."""
    if request["action"] == "nearest" and request["collection"] not in _counts:
        loading = threading.Thread(target=_answer, args=[request | {"action": "count"}], daemon=True)
        loading.start()
        loading.join(_BUSY_SECONDS)
        if loading.is_alive():
            return _BUSY
    if not _working.acquire(timeout=_BUSY_SECONDS if request["action"] in ("nearest", "ping") else -1):
        return _BUSY
    try:
        if not _URL and _client.cache_info().currsize and not (_FOLDER / "chroma/chroma.sqlite3").exists():
            raise FileNotFoundError("the store was deleted")
        return _perform(**request)
    except BaseException as error:  # a panic in Chroma's Rust is not an Exception
        _collection.cache_clear()
        _counts.clear()
        reason = f"{type(error).__name__}: {error}"[:300]
        if not _URL:
            (_FOLDER / "crash.log").write_text(reason)
            _exit()
        return {"error": reason}
    finally:
        _working.release()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        line = self.rfile.readline()
        if line.endswith(b"\n"):
            self.wfile.write(json.dumps(_answer(json.loads(line))).encode() + b"\n")


def _exit() -> None:
    shutil.rmtree(Path(json.loads((_FOLDER / "server.json").read_text())["socket"]).parent, ignore_errors=True)
    os._exit(0)


def main() -> None:
    os.umask(PRIVATE_UMASK)  # for the files that Chroma creates
    lock = create_private_lock(_FOLDER / "server.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        return
    crash_log = _FOLDER / "crash.log"
    if crash_log.exists() and crash_log.stat().st_size:
        shutil.rmtree(_FOLDER / "chroma", ignore_errors=True)
    faulthandler.enable(crash_log.open("w"))
    # Not under the index's folder, whose path may be longer than a socket's may be.
    address = Path(tempfile.mkdtemp(prefix="knockon-"), "chroma")
    server = socketserver.ThreadingUnixStreamServer(str(address), _Handler)
    (_FOLDER / "server.new").write_text(json.dumps({"socket": str(address), "pid": os.getpid()}))
    (_FOLDER / "server.new").replace(_FOLDER / "server.json")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()  # returns when the parent ends, however it ends
    _working.acquire(timeout=10)
    _exit()


if __name__ == "__main__":
    main()

"""The vector store as the rest of knockon sees it. Every call has a deadline, and fails only with `Unavailable`."""

import base64
import hashlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import Timeout

from kb.child import start_child
from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.private_files import create_private_directory, create_private_file, create_private_lock, write_private_text

if TYPE_CHECKING:
    from kb.models.runtime import Floats

_QUERY_SECONDS = 3
_PROBE_SECONDS = 2
_WRITE_SECONDS = 60
_START_SECONDS = 20
_REST_SECONDS = 10  # after a hang, so that it costs one wait and not one for each question
_LARGEST_COSINE = 1.01  # with rounding
_DOWN = Phrase("the vector store is down", "向量库不可用")
_BUSY = Phrase("the vector store is busy", "向量库正忙")
_HUNG = Phrase("the vector store did not answer in time", "向量库没有及时响应")


class VectorStore:
    def __init__(self, index_folder: Path, url: str = "") -> None:
        self._url = url
        self._scope = f"{index_folder}\n{url}"
        self.folder = index_folder / (f"vectors-{_digest(url)}" if url else "vectors")
        self._child: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()
        self._reached = 0  # the process that last took a connection
        self._resting_until = 0.0
        self._hangs = 0

    def collection(self, embedder: str) -> str:
        """The name of an embedder's collection. No two embedders, and no two index folders, share one."""
        return f"knockon-{_digest(self._scope)}-{_digest(embedder)}"

    def is_new(self) -> bool:
        """Whether it is known, without starting it, to hold nothing."""
        return not self._url and not (self.folder / "server.lock").exists()

    def start(self) -> None:
        """Start the child unless one runs already, here or for another command. Does not wait for it."""
        with self._starting, suppress(OSError):  # as on a full disk; the next call finds the store down
            create_private_directory(self.folder)
            if (self._child is None or self._child.poll() is not None) and not self._is_running():
                create_private_file(self.folder / "server.log")
                with (self.folder / "server.log").open("wb") as log:
                    self._child = start_child("kb.vectors.server", self._url, folder=self.folder, log=log)

    def is_up(self) -> bool:
        """Whether it answers now, within a question's deadline."""
        try:
            return bool(self._call("ping", ""))
        except Unavailable:
            return False

    def probe(self) -> int | None:
        """Ping the child without starting or killing it. Returns its pid, or None if it is busy with other work."""
        try:
            server = self._server()
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(_PROBE_SECONDS)
                connection.connect(server["socket"])
                reply = _exchange(connection, "ping", "")
        except TimeoutError as error:
            raise Unavailable(_HUNG) from error
        except (OSError, ValueError) as error:
            raise Unavailable(_DOWN) from error
        if reply.get("error") == "busy":
            return None
        if "error" in reply:
            raise Unavailable(_DOWN)
        return int(server["pid"])

    def close(self) -> None:
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.communicate(timeout=10)
            self._child.kill()

    def count(self, collection: str) -> int:
        return int(self._call("count", collection)["count"])

    def ids(self, collection: str) -> list[str]:
        return list(self._call("ids", collection)["ids"])

    def add(self, collection: str, ids: Sequence[str], vectors: Floats) -> None:
        self._call("add", collection, ids, vectors.tobytes())

    def remove(self, collection: str, ids: Sequence[str]) -> None:
        self._call("remove", collection, ids)

    def nearest(self, collection: str, vector: Floats, limit: int, also: Sequence[str]) -> tuple[dict[str, float], int]:
        """The cosines of the nearest ids and of those in `also`, and how many vectors there were to choose from."""
        reply = self._call("nearest", collection, also, vector.tobytes(), limit)
        if not all(abs(cosine) <= _LARGEST_COSINE for cosine in reply["cosines"].values()):
            with suppress(OSError):  # Chroma does not notice when `length.bin` is damaged
                write_private_text(self.folder / "crash.log", "gave an impossible cosine")
                os.kill(self._reached, signal.SIGKILL)
            raise Unavailable(_DOWN)
        return reply["cosines"], reply["count"]

    def _call(self, action: str, collection: str, ids: Sequence[str] = (), vectors: bytes = b"", limit: int = 0) -> Any:
        if time.monotonic() < self._resting_until:
            raise Unavailable(_HUNG)
        asking = action in ("nearest", "ping")
        # The command that owned the child may have just ended. Whoever can wait tries again, with a child of its own.
        for last_try in (True,) if asking else (False, True):
            try:
                with self._connect(wait=not asking) as connection:
                    connection.settimeout(_QUERY_SECONDS if asking else _WRITE_SECONDS)
                    reply = _exchange(connection, action, collection, ids, vectors, limit)
                break
            except TimeoutError as error:
                self._end_hung_server()
                raise Unavailable(_HUNG) from error
            except (OSError, ValueError) as error:
                if last_try:
                    raise Unavailable(_DOWN) from error
        self._hangs = 0
        if "error" in reply:
            raise Unavailable(_BUSY if reply["error"] == "busy" else _DOWN)
        return reply

    def _connect(self, wait: bool) -> socket.socket:
        """A question does not wait for a restart: BM25 answers it, and the next one finds the store up."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            connection = socket.socket(socket.AF_UNIX)
            connection.settimeout(_QUERY_SECONDS)
            try:
                server = self._server()
                connection.connect(server["socket"])
                self._reached = server["pid"]
                return connection
            except OSError as error:
                connection.close()
                if isinstance(error, FileNotFoundError) and self._child and self._child.pid == self._reached:
                    self._child.kill()  # its address is lost, so it can never be reached again
                    self._child.wait()
                self.start()
                if not wait or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)

    def _end_hung_server(self) -> None:
        self._resting_until = time.monotonic() + _REST_SECONDS
        self._hangs += 1
        with suppress(OSError):
            if self._is_running():  # so the process id is still the server's
                os.kill(self._server()["pid"], signal.SIGKILL)
            if self._hangs >= 3:
                write_private_text(self.folder / "crash.log", "hung three times running")

    def _server(self) -> Any:
        try:
            return json.loads((self.folder / "server.json").read_text())
        except ValueError as error:
            raise FileNotFoundError("the store's address was overwritten") from error

    def _is_running(self) -> bool:
        try:
            with create_private_lock(self.folder / "server.lock", timeout_seconds=0):
                return False
        except Timeout:
            return True


def _exchange(
    connection: socket.socket,
    action: str,
    collection: str,
    ids: Sequence[str] = (),
    vectors: bytes = b"",
    limit: int = 0,
) -> Any:
    encoded = base64.b64encode(vectors).decode()
    request = {"action": action, "collection": collection, "ids": ids, "vectors": encoded, "limit": limit}
    connection.sendall(json.dumps(request).encode() + b"\n")
    return json.loads(connection.makefile("rb").readline())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]

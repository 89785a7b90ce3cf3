"""A `knockon serve` to measure, on a free port."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx


@contextmanager
def serving(repository: Path, **env: str) -> Iterator[httpx.Client]:
    """Yields as soon as the server accepts a request, indexed or not."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["knockon", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=repository, env=os.environ | env, stderr=subprocess.DEVNULL) as server:
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False)
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    client.get("/healthz")
                    break
                time.sleep(0.02)
            yield client
        finally:
            server.terminate()

"""Reading blobs as text, secrets included. docs/secrets.md lists where that text is masked."""

import subprocess
import threading
import weakref
from enum import Enum
from functools import lru_cache

from indexer.git.repository import Repository
from kb.text import decode, is_binary

MAX_FILE_BYTES = 2_000_000


class Unread(Enum):
    BINARY = "binary"
    TOO_LARGE = "too large"
    MISSING = "missing"


class CatFile:
    """A `git cat-file` that stays open, since starting one costs more than reading a blob."""

    def __init__(self, repository: Repository, mode: str) -> None:
        self._repository, self._mode = repository, mode
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, blob: str) -> tuple[int, bytes] | None:
        """The blob's size and, under `--batch`, its bytes."""
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                self._repository.command("cat-file", self._mode),
                env=self._repository.environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            weakref.finalize(self, self._process.kill)
        request, reply = self._process.stdin, self._process.stdout
        assert request and reply
        request.write(f"{blob}\n".encode())
        request.flush()
        header = reply.readline().split()
        if not header:  # git exits at an object that a partial clone lacks
            self._process.wait()
        if len(header) != 3:
            return None
        size = int(header[2])
        data = reply.read(size + 1) if self._mode == "--batch" else b""
        return None if self._mode == "--batch" and len(data) <= size else (size, data[:-1])


class Blobs:
    def __init__(self, repository: Repository) -> None:
        self._sizes, self._contents = CatFile(repository, "--batch-check"), CatFile(repository, "--batch")
        self._lock = threading.Lock()
        self._remembered = lru_cache(maxsize=4000)(self._read)

    def read(self, blob: str) -> str | Unread:
        try:
            return self._remembered(blob)
        except KeyError:  # raised so that it is not remembered: a fetch may bring the blob
            return Unread.MISSING

    def read_uncached(self, blob: str, limit: int) -> str | Unread:
        """`limit` is in bytes, and may exceed `MAX_FILE_BYTES`."""
        data = self.read_bytes(blob, limit)
        if isinstance(data, Unread):
            return data
        return Unread.BINARY if is_binary(data) else decode(data)

    def read_bytes(self, blob: str, limit: int) -> bytes | Unread:
        """Uncached. Returns `Unread.TOO_LARGE` for a blob of more than `limit` bytes."""
        with self._lock:
            found = self._sizes.ask(blob)
            if found and found[0] > limit:
                return Unread.TOO_LARGE
            found = found and self._contents.ask(blob)
        return found[1] if found else Unread.MISSING

    def _read(self, blob: str) -> str | Unread:
        content = self.read_uncached(blob, MAX_FILE_BYTES)
        if content is Unread.MISSING:
            raise KeyError(blob)
        return content

"""Indexing time, warm search and memory on Django, and on a repository several times its size, with random vectors.

    python bench/scale.py DJANGO [--times 10] [--keep FOLDER] [--only-build]

What is built in the folder that `--keep` names is used again, with the times that building it took; a step that was
interrupted is timed only for its remainder. Memory is PSS, so this needs Linux. Models must have been
fetched already, as by `knockon index`.
"""

import argparse
import json
import keyword
import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil
from serving import serving

from indexer.checkout import Checkout
from indexer.files import has_generated_path
from indexer.sync import sync
from kb.models.library import ModelLibrary
from kb.types import silent
from kb.vectors.collection import VectorCollection
from kb.vectors.store import VectorStore
from reviewer.options import Options

QUESTIONS = (
    "How are database transactions rolled back when an exception is raised?",
    "Where is the CSRF token checked?",
    "How does a queryset filter on a related model field?",
    "How do I write a custom template tag?",
    "Why was the default password hasher changed?",
    "get_object_or_404",
    "Which tests cover form field validation errors?",
    "How does the migration autodetector find renamed fields?",
    "What happens to the session when a user logs out?",
    "How is a request URL resolved to a view?",
    "Where are static files collected and hashed?",
    "What does the admin change list do with search fields?",
)
_ROUNDS = 5
_WORD = re.compile(rb"[A-Za-z][a-z]{4,}")
_RESERVED = {word.encode() for word in (*keyword.kwlist, "function", "const", "catch", "throw", "switch", "false")}
_RANK, _WIDTH = 24, 384  # embeddings fill few of their dimensions, which is what makes a graph of them searchable
_BATCH = 5000


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=repository, capture_output=True, check=True).stdout


def varied(copy: int) -> Callable[[bytes], bytes]:
    """Respells a quarter of the longer words, a different quarter in each copy."""

    @cache
    def respelt(word: bytes) -> bytes:
        stays = word in _RESERVED or (zlib.crc32(word.lower()) >> copy % 30) % 4
        return word if stays else word + bytes([ord("a") + copy % 26]) + b"q"

    return lambda text: _WORD.sub(lambda word: respelt(word[0]), text)


def copies(repository: Path, times: int) -> Iterator[bytes]:
    """For `git fast-import`: each copy's commits, which have messages but no changes, and then its files."""
    log = git(repository, "log", "--reverse", "-z", "--format=%an <%ae> %at +0000%n%B").split(b"\0")[:-1]
    paths = [path for path in git(repository, "ls-files", "-z").split(b"\0")[:-1] if not path.startswith(b'"')]
    files = {path: file.read_bytes() for path in paths if (file := repository / os.fsdecode(path)).is_file()}
    yield b"reset refs/heads/grown\nfrom %s\n" % git(repository, "rev-parse", "HEAD")
    for copy in range(1, times):
        vary = varied(copy)
        for entry in log:
            author, _, message = entry.partition(b"\n")
            message = vary(message)
            yield b"commit refs/heads/grown\ncommitter %s\ndata %d\n%s\n" % (author, len(message), message)
        for path, text in files.items():
            text = text if has_generated_path(os.fsdecode(path)) or b"\0" in text else vary(text)
            yield b"M 644 inline copy%d/%s\ndata %d\n%s\n" % (copy, path, len(text), text)


def grow(django: Path, repository: Path, times: int) -> None:
    git(repository.parent, "clone", "--shared", str(django), str(repository))
    command = ["git", "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0"]
    with subprocess.Popen(command, cwd=repository, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        importer.stdin.writelines(copies(repository, times))
    git(repository, "checkout", "grown")


def index_words(repository: Path, home: Path) -> None:
    sync(Checkout(repository, home), silent)


def store_random_vectors(repository: Path, home: Path) -> None:
    checkout, options = Checkout(repository, home), Options()
    store, random = VectorStore(checkout.index_folder), np.random.default_rng(0)
    name = VectorCollection(store, ModelLibrary(options.model_cache), options.embedder, False).name
    axes = random.standard_normal((_RANK, _WIDTH), np.float32)
    queue = checkout.index.queued(name, False)
    for start in range(0, len(queue), _BATCH):
        keys = queue[start : start + _BATCH]
        vectors = random.standard_normal((len(keys), _RANK), np.float32) @ axes
        store.add(name, keys, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        checkout.index.record_vectors(name, added=keys)
    store.close()


def build(django: Path, folder: Path, times: int) -> dict[str, float]:
    """Does the steps that are not done yet. The CPU times count child processes."""
    repository, home, record = folder / "repository", folder / "home", folder / "built.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not repository.exists():
        grow(django, repository, times)
    figures: dict[str, float] = json.loads(record.read_text()) if record.exists() else {}
    for label, work in (("chunks and BM25", index_words), ("storing random vectors", store_random_vectors)):
        if f"{label}, s" not in figures:
            started, cpu = time.perf_counter(), sum(os.times()[:4])
            work(repository, home)
            figures |= {f"{label}, s": time.perf_counter() - started, f"{label}, CPU s": sum(os.times()[:4]) - cpu}
            record.write_text(json.dumps(figures))
    index = Checkout(repository, home).index
    return {"chunks": index.size(), "random vectors": index.db.value("SELECT count(*) FROM vectors"), **figures}


@contextmanager
def watching_memory(server: psutil.Process) -> Iterator[list[float]]:
    """Samples the PSS of a process and its children together, in MB."""
    samples: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(psutil.Error):  # a child ended meanwhile
                family = [server, *server.children(recursive=True)]
                samples.append(sum(member.memory_full_info().pss for member in family) / 2**20)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def search(folders: list[Path]) -> list[dict[str, float]]:
    """The servers take turns at each question, so that a busy machine slows them alike."""
    with ExitStack() as stack:
        servers = []
        for folder in folders:
            client = stack.enter_context(serving(folder / "repository", KNOCKON_HOME=str(folder / "home")))
            server = max(psutil.Process().children(), key=psutil.Process.create_time)
            servers.append((client, stack.enter_context(watching_memory(server)), list[float]()))
        for warm, question in ((bool(n), question) for n in range(_ROUNDS + 1) for question in QUESTIONS):
            for client, _, times in servers:
                started = time.perf_counter()
                found = client.post("/api/search", json={"query": question}).raise_for_status().json()
                if warm:
                    times.append(1000 * (time.perf_counter() - started))
                    if found["degraded"] or not found["hits"]:
                        raise SystemExit(f"Not a full search, so not timed: {found['degraded']}")
        return [
            {
                "warm search through the API, median ms": statistics.median(times),
                "warm search, 90th percentile ms": statistics.quantiles(times, n=10)[-1],
                "server and children, peak PSS MB": max(memory),
            }
            for _, memory, times in servers
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("django", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--only-build", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = {times: (given.keep or Path(scratch)).resolve() / f"{times}x" for times in (1, given.times)}
        columns = [build(given.django.resolve(), folder, times) for times, folder in folders.items()]
        if not given.only_build:
            columns = [built | served for built, served in zip(columns, search(list(folders.values())), strict=True)]
    print(f"{'':42}{'1x':>10}{f'{given.times}x':>10}{'ratio':>8}")
    for label, small in columns[0].items():
        print(f"{label:42}{small:10,.0f}{columns[-1][label]:10,.0f}{columns[-1][label] / small:8.2f}")


if __name__ == "__main__":
    main()

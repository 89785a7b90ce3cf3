"""Cutting many files on the other cores, while this one writes the index.

Not by `multiprocessing`, whose children import from the current folder, which is the reviewed checkout.
"""

import os
import pickle
import subprocess
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

from indexer.chunks.files import Chunked, chunk_files
from indexer.git.blobs import MAX_FILE_BYTES
from indexer.git.snapshot import Snapshot
from kb.child import start_child

_BATCH = 20
_FILES_FOR_A_WORKER = 100  # fewer are cut here in the time that one takes to start
_MOST_WORKERS = 4  # past that, writing the index is what takes the time
_BATCHES_AHEAD = 50


@contextmanager
def chunked_files(snapshot: Snapshot, paths: list[str], folder: Path) -> Iterator[Iterator[Chunked]]:
    """The work begins at once, and its results come in the order of the paths."""
    cores = os.cpu_count() or 1
    count = min(_MOST_WORKERS, cores - 1, len(paths) // _FILES_FOR_A_WORKER)
    workers = [start_child("indexer.chunks.files", folder=folder, log=subprocess.PIPE) for _ in range(count)]
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def cut(batch: list[str]) -> list[Chunked]:
        files = [(path, snapshot.files[path], _read_indexable_text(snapshot, path)) for path in batch]
        if not workers:
            return chunk_files(files)
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump(files, worker.stdin)
            worker.stdin.flush()
            chunked: list[Chunked] = pickle.load(worker.stdout)
            return chunked
        except OSError, EOFError, ValueError, pickle.UnpicklingError:  # it was killed
            return chunk_files(files)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(count + 1 if workers else 1)  # one more reads the next batch meanwhile
    jobs = (pool.submit(cut, paths[at : at + _BATCH]) for at in range(0, len(paths), _BATCH))
    try:
        yield _in_order(deque(islice(jobs, _BATCHES_AHEAD)), jobs)
    finally:
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.kill()
            worker.communicate()


def _read_indexable_text(snapshot: Snapshot, path: str) -> str:
    """A review reads larger files than the search index does."""
    text = snapshot.text(path) or ""
    return text if len(text) <= MAX_FILE_BYTES else ""


def _in_order(started: deque[Future[list[Chunked]]], rest: Iterator[Future[list[Chunked]]]) -> Iterator[Chunked]:
    while started:
        started.extend(islice(rest, 1))
        yield from started.popleft().result()

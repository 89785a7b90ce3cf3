"""Each of Chroma's files overwritten in turn. `CHROMA_FILES=all` is the full run."""

import os
import random

import numpy as np
import pytest

from kb.errors import Unavailable
from kb.vectors.store import VectorStore
from tests.support import eventually

FILES = ["data_level0.bin", "length.bin", "header.bin", "link_lists.bin", "index_metadata.pickle", "chroma.sqlite3"]
VECTORS = np.random.default_rng(0).standard_normal((1200, 16), np.float32)  # past 1,000, Chroma reads its files back
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)
IDS = [str(number) for number in range(len(VECTORS))]


def answers_rightly(store, name):
    """As indexing does, it fills a store that came back empty. A wrong answer fails at once."""
    try:
        if not store.count(name):
            store.add(name, IDS, VECTORS)
        for number in (3, 500, 1100):
            cosines, held = store.nearest(name, VECTORS[number], 5, IDS[:20])
            assert held == len(IDS) and cosines[str(number)] > 0.99
            assert all(abs(cosine - VECTORS[int(key)] @ VECTORS[number]) < 0.01 for key, cosine in cosines.items())
    except Unavailable:
        return False
    return True


@pytest.mark.parametrize("file", FILES if os.environ.get("CHROMA_FILES") == "all" else FILES[:2])
def test_the_store_rebuilds_and_never_answers_wrongly(tmp_path, file):
    store = VectorStore(tmp_path)
    name = store.collection("random")
    eventually(lambda: answers_rightly(store, name))
    store.close()
    (path,) = store.folder.rglob(file)
    path.write_bytes(random.Random(0).randbytes(path.stat().st_size))

    store = VectorStore(tmp_path)
    eventually(lambda: answers_rightly(store, name), 120)
    store.close()


def test_a_store_whose_address_is_overwritten_comes_back(tmp_path):
    store = VectorStore(tmp_path)
    name = store.collection("random")
    store.add(name, IDS[:2], VECTORS[:2])
    (store.folder / "server.json").write_bytes(b"\xff" * 50)
    assert store.count(name) == 2
    store.close()

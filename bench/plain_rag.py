"""The peer for search: knockon's libraries with their defaults, on chunks of 1,000 characters.

    python bench/plain_rag.py CHECKOUT MOST_CHUNKS QUESTION...

It prints its times as JSON. Past MOST_CHUNKS it embeds a seeded sample, and scales that part of the time to the whole.
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

_CANDIDATES = 50


def main(checkout: Path, most: int, questions: list[str], folder: str) -> dict[str, float]:
    started = time.perf_counter()
    import chromadb
    from langchain_text_splitters import RecursiveCharacterTextSplitter
    from rank_bm25 import BM25Okapi
    from sentence_transformers import CrossEncoder, SentenceTransformer

    embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    names = subprocess.run(["git", "ls-files", "-z"], cwd=checkout, capture_output=True, text=True).stdout.split("\0")
    contents = [(checkout / name).read_bytes() for name in names if (checkout / name).is_file()]
    split = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=100).split_text
    chunks = [chunk for data in contents if b"\0" not in data for chunk in split(data.decode(errors="replace"))]
    bm25 = BM25Okapi(list(map(_words, chunks)))
    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    vectors = client.create_collection("chunks", embedding_function=None)
    prepared = time.perf_counter()
    sample = random.Random(0).sample(range(len(chunks)), min(most, len(chunks)))
    for start in range(0, len(sample), step := client.get_max_batch_size()):
        batch = sample[start : start + step]
        vectors.add(list(map(str, batch)), embedder.encode([chunks[number] for number in batch]))
    embedded = time.perf_counter()
    index_seconds = prepared - started + (embedded - prepared) * len(chunks) / len(sample)
    reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")

    def search(question: str) -> float:
        began, fused = time.perf_counter(), Counter[int]()
        near = vectors.query(embedder.encode([question]), n_results=_CANDIDATES)["ids"][0]
        for ranking in (map(int, near), (-bm25.get_scores(_words(question))).argsort()[:_CANDIDATES]):
            fused.update({number: 1 / (60 + rank) for rank, number in enumerate(ranking)})
        reranker.rank(question, [chunks[number] for number, _ in fused.most_common(_CANDIDATES)], top_k=10)
        return time.perf_counter() - began

    search(questions[0])
    return {
        "chunks": len(chunks),
        "embedded": len(sample),
        "index": index_seconds,
        "first answer": index_seconds + time.perf_counter() - embedded,
        "search": statistics.median(map(search, questions[1:])),
    }


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:], scratch)))

"""Filling in the vectors, behind everything else."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from kb.index import Index, Scope
from kb.types import Progress
from kb.vectors.collection import VectorCollection

if TYPE_CHECKING:
    from kb.models.runtime import Floats

_BATCH = 64
_UNUSED_SHARE = 0.25  # vectors of chunks that left with a branch are kept, up to this share, for when it comes back


def _drop_unused_vectors(index: Index, collection: VectorCollection, kept_share: float) -> None:
    unused = index.unused(collection.name)
    if len(unused) > kept_share * index.stored(collection.name):
        index.record_vectors(collection.name, removed=unused)
        collection.store.remove(collection.name, unused)


def fill_vectors(
    index: Index, collection: VectorCollection, progress: Progress, stop: Callable[[], bool], behind: bool = False
) -> None:
    """Embed what is queued, until told to stop. Work that is `behind` gives way to all else on the CPU.

    Raises `Unavailable` when the store or the embedder is.
    """
    store, name = collection.store, collection.name
    if store.count(name) != index.stored(name):  # the store was rebuilt, or a run was cut off between the two writes
        index.record_vectors(name, added=store.ids(name), removed=None)
    if index.is_erasure_pending(name):
        _drop_unused_vectors(index, collection, kept_share=0.0)
        index.set_erasure_pending(name, False)
    if not index.waiting(name, collection.multilingual):
        return
    _drop_unused_vectors(index, collection, _UNUSED_SHARE)
    queue = index.queued(name, collection.multilingual)

    def stored(keys: list[str], vectors: Floats) -> list[str]:
        store.add(name, keys, vectors)
        return keys

    with ThreadPoolExecutor(1) as writer:  # one batch is stored while the next is embedded
        storing: Future[list[str]] = writer.submit(list)  # no keys yet
        for start in range(0, len(queue), _BATCH):
            if stop():
                break
            batch = queue[start : start + _BATCH]
            texts = {passage.vector: collection.text_of(passage) for passage in index.with_vectors(batch, Scope())}
            if texts:
                vectors = collection.embedder(len(queue)).embed(list(texts.values()), behind=behind)
                index.record_vectors(name, added=storing.result())
                storing = writer.submit(stored, list(texts), vectors)
            progress("Embedding", start + len(batch), len(queue))
        index.record_vectors(name, added=storing.result())

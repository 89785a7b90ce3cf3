"""Everything that can be searched, kept up to date: the index, the models and the vectors."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from indexer.checkout import Checkout
from indexer.embedding import fill_vectors
from indexer.git.snapshot import Snapshot
from indexer.sync import sync, sync_documents
from kb.database import mending
from kb.errors import Unavailable
from kb.index import Scope
from kb.models.library import ModelLibrary
from kb.phrase import Language, Phrase, language_of
from kb.types import Citation, Progress, Public, silent
from kb.vectors.collection import VectorCollection
from kb.vectors.monitor import VectorStoreMonitor
from kb.vectors.store import VectorStore
from retrieval.search import Retrieved, Retriever, index_is_down
from retrieval.threshold import Thresholds
from reviewer.options import Options

if TYPE_CHECKING:
    from kb.models.runtime import Embedder

_REFRESH_SECONDS = 3
_CATCH_UP = 100  # a queue this short is embedded before the answer, so that a saved file or a new document counts
_LARGE_CHUNKS = 250_000  # past this, `git status` takes as long as a search
_FIRST_CHINESE_SECONDS = 45  # how long the first Chinese question waits for the documents to be embedded
_ASKED_IN_CHINESE = "asked in Chinese"
_log = logging.getLogger("knockon")


class IndexStatus(Public):
    commit: str | None  # None until the first indexing is done, and during an update
    working: tuple[str, int, int] | None  # the task, how much of it is done, and out of how much
    vectors: int
    vectors_waiting: int
    degraded: list[Phrase]


class Library:
    def __init__(self, checkout: Checkout, options: Options, progress: Progress) -> None:
        self.checkout, self.options, self._report = checkout, options, progress
        self._working: tuple[str, int, int] | None = None
        self._down: list[Phrase] = []  # as the keeper last found
        self.thresholds = Thresholds(options.home / "thresholds.json")
        self.ready = threading.Event()  # set once questions can be answered
        self._models = ModelLibrary(options.model_cache, self._progress)
        self._store = VectorStore(checkout.index_folder, options.chroma_url)
        self._monitor = VectorStoreMonitor(self._store)
        self._english, self._multilingual = (
            VectorCollection(self._store, self._models, model, multilingual, options.embedding_endpoint(multilingual))
            for model, multilingual in ((options.embedder, False), (options.multilingual_embedder, True))
        )
        self._closing = threading.Event()
        self._keeper: threading.Thread | None = None
        self._started = False
        self._synced_at = float("-inf")

    def _progress(self, task: str, done: int, total: int) -> None:
        self._working = (task, done, total) if done < total else None
        self._report(task, done, total)

    def status(self) -> IndexStatus:
        return mending(self._status)

    def _status(self) -> IndexStatus:
        index, collections = self.checkout.index, [collection for collection, _ in self._in_use()]
        return IndexStatus(
            commit=index.state("commit"),
            working=self._working,
            vectors=sum(index.stored(collection.name) for collection in collections),
            vectors_waiting=sum(index.waiting(collection.name, collection.multilingual) for collection in collections),
            degraded=list(dict.fromkeys([*self._monitor.list_problems(), *self._down, *self.checkout.degraded])),
        )

    def count_vectors(self) -> int:
        """By asking the store, so it raises `Unavailable` if that is down."""
        self._monitor.raise_if_down()
        return sum(self._store.count(collection.name) for collection, _ in self._in_use())

    def models_not_fetched(self) -> list[str]:
        names = [name for collection, reranker in self._in_use() for name in (collection.model, reranker)]
        return [name for name in names if not self._models.has(name)]

    def try_models(self) -> None:
        """Raises `Unavailable` for one that does not work."""
        for collection, reranker in self._in_use():
            collection.embedder().embed(["a test"], as_query=True)
            self._models.reranker(reranker)

    def embedded_share(self) -> dict[str, tuple[int, int]]:
        return mending(lambda: self.checkout.index.embedded_share(self._in_use()[-1][0].name))

    def embedder(self, language: Language) -> Embedder:
        """The local one, even where an endpoint embeds the index."""
        return self._models.embedder((self._english if language == "en" else self._multilingual).model)

    def retriever(self, language: Language) -> Retriever:
        """For a question in this language, with the index brought up to date."""
        return mending(lambda: self._retriever(language))

    def _retriever(self, language: Language) -> Retriever:
        if not self._store.is_new():
            self._store.start()
        try:
            index = self.checkout.index
            if time.monotonic() < self._synced_at + 2 * _REFRESH_SECONDS and index.size() > _LARGE_CHUNKS:
                sync_documents(self.checkout, self._progress)
            else:
                self._sync()
            english = [self._english, *[self._multilingual] * index.has_chinese_prose()]
            collections = english if language == "en" else [self._multilingual]
            for collection in collections:
                with suppress(Unavailable):  # the search says so
                    self._catch_up(collection, language)
        except sqlite3.DatabaseError as error:
            raise index_is_down(error) from error
        multilingual = self.options.multilingual_reranker if self._multilingual in collections else ""
        rerankers = self.options.reranker, multilingual
        return Retriever(index, self._models, collections, rerankers, self.thresholds)

    def _sync(self) -> None:
        sync(self.checkout, self._progress)
        self._synced_at = time.monotonic()

    def search(self, text: str, scope: Scope) -> Retrieved:
        return mending(lambda: self._retriever(language_of(text)).search(text, scope))

    def pinned(self, citation: Citation, head: Snapshot) -> Citation:
        """Search reads the work tree. Where a change's head has another version of the file, say which is meant."""
        if citation.team or citation.kind == "commit":
            return citation
        searched = self.checkout.snapshot(self.checkout.index.state("commit") or head.commit)
        same = searched.files.get(citation.path) == head.files.get(citation.path)
        return citation if same else citation.model_copy(update={"commit": searched.commit})

    def _catch_up(self, collection: VectorCollection, language: Language) -> None:
        index = self.checkout.index
        if (
            language == "en"
            and self._store.is_new()
            and index.waiting(collection.name, collection.multilingual) > _CATCH_UP
        ):
            return  # nothing to read and too much to write, so a first answer does not start Chroma
        first_start, self._started = not self._started, True
        if not first_start and not self._store.is_up():  # a first start is waited for, and a restart is not
            return
        if language != "en" and not index.state(_ASKED_IN_CHINESE):
            collection.embedder()
            deadline = time.monotonic() + _FIRST_CHINESE_SECONDS
            fill_vectors(index, collection, self._progress, lambda: time.monotonic() > deadline)
            index.set_state(_ASKED_IN_CHINESE, "yes")
        elif 0 < index.waiting(collection.name, collection.multilingual) <= _CATCH_UP:
            fill_vectors(index, collection, silent, self._closing.is_set)
        elif first_start and self._store.count(collection.name) != index.stored(collection.name):
            fill_vectors(index, collection, silent, lambda: True)  # a rebuilt index learns which vectors are there

    def _in_use(self) -> list[tuple[VectorCollection, str]]:
        """Each collection that is kept filled, with its reranker. English alone never loads the other pair."""
        index, options = self.checkout.index, self.options
        chinese = index.has_chinese_prose() or bool(index.state(_ASKED_IN_CHINESE))
        return [(self._english, options.reranker), *[(self._multilingual, options.multilingual_reranker)] * chinese]

    def complete(self) -> list[Phrase]:
        """Finish all indexing. Gives what was down."""
        return [*mending(self._complete), *self.checkout.degraded]

    def _complete(self) -> list[Phrase]:
        self._store.start()
        sync(self.checkout, self._progress)
        down: list[Phrase] = []
        for collection, reranker in self._in_use():
            with _noting(down):
                self._models.fetch("reranker", reranker, patient=True)
            with _noting(down):
                self._models.fetch("embedder", collection.model, patient=True)
                fill_vectors(self.checkout.index, collection, self._progress, self._closing.is_set)
        return list(dict.fromkeys(down))

    def keep_fresh(self) -> None:
        """Index in the background until closed. This is also what brings a fallen vector store back."""
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()
        self._monitor.start()

    def _keep(self) -> None:
        if not self._store.is_new():
            self._store.start()
        while not self._closing.is_set():
            try:
                mending(self._refresh)
            except Exception as error:  # the next question reports it; the keeper must outlive it
                _log.warning("Background indexing failed: %s", error)
                self._down = [Phrase(f"indexing failed ({error})", f"索引失败（{error}）")]
            self._closing.wait(_REFRESH_SECONDS)

    def _refresh(self) -> None:
        self._sync()
        self.ready.set()
        index = self.checkout.index
        revision = index.revision()
        down: list[Phrase] = []
        for collection, reranker in self._in_use():
            with _noting(down):
                self._models.reranker(reranker)
            with _noting(down):
                collection.embedder()
                # A write starts the queue afresh, so that a new document does not wait behind old history.
                fill_vectors(
                    index,
                    collection,
                    silent,
                    lambda: self._closing.is_set() or index.revision() != revision,
                    behind=True,
                )
        self._down = list(dict.fromkeys(down))

    def close(self) -> None:
        self._closing.set()
        self._monitor.stop()
        if self._keeper:
            self._keeper.join(timeout=5)
        self._store.close()


@contextmanager
def _noting(down: list[Phrase]) -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        down.append(error.reason)

"""One checkout with its stores: the handle that indexing and reviewing work through."""

import hashlib
import os
import re
import shutil
import tempfile
from functools import cached_property, lru_cache
from pathlib import Path

from indexer.git.blobs import Blobs
from indexer.git.drafts import WorkTree
from indexer.git.repository import Repository
from indexer.git.snapshot import Snapshot, list_files
from indexer.identity import RepositoryIdentity
from kb.database import Database
from kb.index import Index
from kb.phrase import Phrase
from kb.records.checkouts import CheckoutStore
from kb.records.store import Records, open_records_database
from kb.words import WordIndex

_LEAST_FREE_BYTES = 20_000_000  # what is left is for records
_NO_ROOM = Phrase(
    "knockon's home is full or read-only, so the index is built anew for each run",
    "数据目录已满或只读，因此每次运行都要重建索引",
)


class Checkout:
    """Nothing is stored until a store is first used, so a bad request leaves no trace."""

    def __init__(self, folder: Path, home: Path) -> None:
        self.repository = Repository(folder)
        self.repository.head()
        self.blobs = Blobs(self.repository)
        self.work_tree = WorkTree(self.repository)
        self.name = self.repository.root.name
        self.snapshot = lru_cache(maxsize=6)(self._snapshot)
        self.home = home
        # Each checkout has an index of its own, since two worktrees have different live files.
        place = hashlib.sha256(bytes(self.repository.root)).hexdigest()[:12]
        self.index_folder = home / "index" / f"{re.sub(r'[^A-Za-z0-9-]+', '-', self.name)[:40]}-{place}"
        self.degraded: list[Phrase] = []
        if not _has_room(self.index_folder):
            self._stand_in = tempfile.TemporaryDirectory(prefix="knockon-", ignore_cleanup_errors=True)
            self.index_folder, self.degraded = Path(self._stand_in.name), [_NO_ROOM]

    @property
    def records(self) -> Records:
        return Records(self._records_database, self._identity.get_key())

    @cached_property
    def _records_database(self) -> Database:
        return open_records_database(self.home)

    @cached_property
    def _identity(self) -> RepositoryIdentity:
        return RepositoryIdentity(self.repository, CheckoutStore(self._records_database))

    @cached_property
    def index(self) -> Index:
        index = Index(self.index_folder)
        index.db.built_in_steps = True
        return index

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(self.index_folder)

    def _snapshot(self, commit: str) -> Snapshot:
        return Snapshot(commit, list_files(self.repository, commit), self.blobs, self._words)


def _has_room(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return os.access(nearest, os.W_OK) and shutil.disk_usage(nearest).free >= _LEAST_FREE_BYTES

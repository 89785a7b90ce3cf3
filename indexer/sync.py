"""Bringing the searchable index up to date. Each batch is one transaction, so an interrupted run loses only that."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from indexer.checkout import Checkout
from indexer.chunks.commits import chunk_commit
from indexer.chunks.documents import chunk_document, document_source
from indexer.chunks.files import Chunked
from indexer.chunks.workers import chunked_files
from indexer.files import has_generated_path
from indexer.git.history import ancestors, read_commits
from indexer.git.repository import Repository
from kb.database import mending
from kb.index import Index, delete_outdated_index_files, has_index
from kb.private_files import create_private_lock
from kb.types import Origin, Progress

_BATCH = {"tree": 200, "history": 2000, "team": 20}
_TASK = {"tree": "Indexing files", "history": "Indexing history", "team": "Indexing documents"}


def sync(checkout: Checkout, progress: Progress) -> None:
    """Index the team's documents, the work tree with its uncommitted work, and HEAD's history."""
    index, git = checkout.index, checkout.repository
    sync_documents(checkout, progress)
    commit = checkout.work_tree.commit()
    if index.state("commit") == commit:
        return
    with create_private_lock(checkout.index_folder / "sync.lock"):
        if index.state("commit") == commit:
            return
        index.set_state("commit", None)
        snapshot = checkout.snapshot(commit)
        paths = _stale(index, "tree", {p: blob for p, blob in snapshot.files.items() if not has_generated_path(p)})
        with chunked_files(snapshot, paths, checkout.index_folder) as files:
            commits = _stale(index, "history", dict.fromkeys(ancestors(git, git.head()), ""))
            _add(index, "history", _chunked_commits(git, commits), len(commits), progress)
            _add(index, "tree", files, len(paths), progress)
        index.set_state("commit", commit)


def sync_documents(checkout: Checkout, progress: Progress) -> None:
    documents = {document.name: document for document in checkout.records.documents.all()}
    versions = {name: f"{document.digest} {document.modified}" for name, document in documents.items()}

    def chunked(name: str) -> Chunked:
        text, document = checkout.records.documents.text(name) or "", documents[name]
        return document_source("team", name, versions[name], text, document.modified), chunk_document(name, text)

    names = _stale(checkout.index, "team", versions)
    _add(checkout.index, "team", map(chunked, names), len(names), progress)


def erase_removed_documents(checkout: Checkout) -> None:
    """Erase removed documents from every index in the home, since checkouts share documents."""
    stored_digests = checkout.records.documents.list_stored_digests()
    for directory in {checkout.index_folder, *checkout.home.glob("index/*/")}:
        delete_outdated_index_files(directory)
        if has_index(directory):
            mending(partial(_erase_documents, Index(directory), stored_digests))


def _erase_documents(index: Index, stored_digests: set[str]) -> None:
    versions = index.versions("team")
    index.erase_documents([name for name, version in versions.items() if version.split()[0] not in stored_digests])


def _chunked_commits(git: Repository, ids: list[str]) -> Iterator[Chunked]:
    for start in range(0, len(ids), _BATCH["history"]):
        yield from map(chunk_commit, read_commits(git, ids[start : start + _BATCH["history"]]))


def _stale(index: Index, origin: Origin, wanted: Mapping[str, str]) -> list[str]:
    """Take out what is no longer wanted, and give what is new or has changed."""
    held = index.versions(origin)
    if gone := held.keys() - wanted.keys():
        index.update(origin, gone, [])
    return [path for path, version in wanted.items() if held.get(path) != version]


def _add(index: Index, origin: Origin, chunked: Iterator[Chunked], total: int, progress: Progress) -> None:
    for start in range(0, total, _BATCH[origin]):
        index.update(origin, [], list(islice(chunked, _BATCH[origin])))
        progress(_TASK[origin], min(total, start + _BATCH[origin]), total)

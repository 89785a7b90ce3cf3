"""Databases that are overwritten, cut short or deleted, between runs and under a running one."""

import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from indexer.checkout import Checkout
from indexer.documents.batch import Upload
from indexer.sync import sync
from kb import words
from kb.database import Unusable, mending
from kb.errors import BadInput
from kb.ledger import Ledger
from kb.types import silent
from tests.support import REFUNDS, cited

PAGE = 4096
DAMAGE = {
    "overwritten": lambda data: random.Random(0).randbytes(len(data)),
    "all but the first page zeroed": lambda data: data[:PAGE].ljust(len(data), b"\0"),
    "cut short": lambda data: data[: len(data) // 3],
    "emptied": lambda data: b"",
    "deleted": lambda data: None,
}
_WRITE = "import sys; open(sys.argv[1], 'wb').write(sys.stdin.buffer.read())"


def settled(path):
    """Its bytes, with the log folded in. Opening the file in this process would drop SQLite's locks on it."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return subprocess.check_output(["cat", path])


def damage(path, how):
    if (data := how(settled(path))) is None:
        path.unlink()
    else:
        subprocess.run([sys.executable, "-S", "-c", _WRITE, path], input=data, check=True)


def finds_the_break(assistant):
    return "billing/export.py:6" in cited(assistant.review("main...rename"))


@pytest.mark.parametrize("how", DAMAGE)
def test_the_next_run_rebuilds_what_is_disposable(billing, open_assistant, tmp_path, how):
    first = open_assistant(billing)
    first.add_documents([Upload("refunds.md", REFUNDS.encode())])
    assert finds_the_break(first)
    Ledger(tmp_path / "home").spend("talk", "model", 5, 0)
    disposable = [path for path in (tmp_path / "home").rglob("*.db") if path.name != "records.db"]
    assert len(disposable) == 4
    for path in disposable:
        damage(path, DAMAGE[how])

    second = open_assistant(billing)
    assert finds_the_break(second)
    assert second.traces.read(second.review("main...rename").id)
    assert list(second.checkout.index.versions("team")) == ["refunds.md"]
    Ledger(tmp_path / "home").spend("talk", "model", 7, 0)
    assert Ledger(tmp_path / "home").tokens_in("talk") == 7


def test_each_thread_of_a_running_assistant_answers_in_full(billing, open_assistant):
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])
    folder = assistant.checkout.index_folder

    def works(name):
        billing.write({"billing/more.py": f"from billing.client import {name}\n"})
        answer = assistant.ask("Who must approve a refund above 500 euros?")
        assert answer.citations[0].path == "refunds.md"
        assert "euro cents" in assistant.search("amounts stored as integers").hits[0].quote
        assert finds_the_break(assistant)
        assert assistant.checkout.snapshot(assistant.checkout.work_tree.commit()).mentioning(name)

    with ThreadPoolExecutor(1) as other:
        for number, how in enumerate(DAMAGE.values()):
            works(f"first_{number}")
            other.submit(works, f"second_{number}").result()
            for path in list(folder.glob("*.db")):
                damage(path, how)
        works("third")
        shutil.rmtree(folder)
        other.submit(works, "fourth").result()
    assert assistant.library.complete() == []


def test_a_changed_byte_in_the_word_index_hides_no_caller(billing, tmp_path):
    running = Checkout(billing.path, tmp_path / "home")
    snapshot = running.snapshot(running.repository.head())
    snapshot.index_words()
    (path,) = running.index_folder.glob("words-*.db")
    suffix = words._digest_word("idempotency_key")[-5:].encode()  # FTS5 omits a prefix that the previous term has
    assert suffix in settled(path)
    damage(path, lambda data: data.replace(suffix, b"zzzzz"))
    assert snapshot.mentioning("idempotency_key") == ["billing/charge.py"]


def test_changed_byte_in_the_search_index_is_never_quoted(billing, open_assistant):
    assistant = open_assistant(billing)
    sync(assistant.checkout, silent)
    path = assistant.checkout.index.db.path
    assert b"euro cents" in settled(path)
    damage(path, lambda data: data.replace(b"euro cents", b"euro mints"))
    assert "euro cents" in open_assistant(billing).search("amounts stored as integers").hits[0].quote


def test_an_index_deleted_halfway_is_not_taken_for_complete(billing, tmp_path):
    checkout, deleted = Checkout(billing.path, tmp_path / "home"), []

    def delete_once(*_):
        if not deleted:
            deleted.append(checkout.index.db.path.unlink())

    mending(lambda: sync(checkout, delete_once))
    fresh = Checkout(billing.path, tmp_path / "another")
    sync(fresh, silent)
    assert deleted and checkout.index.counts() == fresh.index.counts()


def test_the_word_index_drops_old_versions_under_a_reader(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(words, "SPARE_BLOBS", 2)
    commits = [repo.commit({"a.py": f"name_{n} = 1\n", "b.py": "shared = 1\n"}) for n in range(12)]
    checkout = Checkout(repo.path, tmp_path / "home")
    oldest = checkout.snapshot(commits[0])
    oldest.index_words()
    for n, commit in enumerate(commits):
        assert checkout.snapshot(commit).mentioning(f"name_{n}") == ["a.py"]
    with closing(sqlite3.connect(next(checkout.index_folder.glob("words-*.db")))) as db:
        assert db.execute("SELECT count(*) FROM blobs").fetchone()[0] <= 7
    assert (oldest.mentioning("shared"), oldest.mentioning("name_11")) == (["b.py"], [])


RECORDS_DAMAGE = {name: (DAMAGE[name], Unusable, "is damaged") for name in list(DAMAGE)[:3]} | {
    "no version": (lambda data: data[:60] + bytes(4) + data[64:], Unusable, "is damaged"),
    "newer": (lambda data: data[:60] + (999).to_bytes(4) + data[64:], BadInput, "newer knockon"),
}


@pytest.mark.parametrize("how", RECORDS_DAMAGE)
def test_records_that_cannot_be_read_are_refused_untouched(billing, open_assistant, tmp_path, how):
    open_assistant(billing).add_documents([Upload("refunds.md", REFUNDS.encode())])
    change, error, cause = RECORDS_DAMAGE[how]
    (home := tmp_path / "copy").mkdir()
    (home / "records.db").write_bytes(damaged := change(settled(tmp_path / "home/records.db")))

    assistant = open_assistant(billing, home=home)
    for job in (lambda: assistant.review("rename"), lambda: assistant.add_documents([Upload("a.md", b"Some text.")])):
        with pytest.raises(error, match=f"records.db .*{cause}"):
            job()
    assert (home / "records.db").read_bytes() == damaged

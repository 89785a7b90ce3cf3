"""A home and an export written in format 1 open whole."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from indexer.documents.batch import Upload
from kb.database import Database
from kb.records.archive import export_records
from kb.records.importing import import_records
from kb.records.migrations import FORMAT_1_SCHEMA, FORMAT_VERSION, MIGRATIONS
from kb.records.store import open_records_database
from reviewer.feedback import Feedback
from tests.support import REFUNDS

FORMAT_1 = Path(__file__).with_name("format_1")
ADDRESS = "forge.example/team/billing"


@pytest.fixture
def old_home(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    shutil.copy(FORMAT_1 / "records.db", home)
    return home


@pytest.fixture
def checkout(billing):
    billing.git("remote", "add", "origin", f"https://{ADDRESS}.git")
    return billing


def assert_all_records_are_present(assistant):
    records = assistant.checkout.records
    documents = {document.name: document for document in assistant.documents()}
    assert {name: document.for_all for name, document in documents.items()} == {
        "refunds.md": False,
        "style.md": True,
        "数据库.md": False,
    }
    assert records.documents.content(documents["refunds.md"]) == (REFUNDS.encode(), REFUNDS)
    assert "Xk29fLq81Zp0" in records.documents.content(documents["数据库.md"])[0].decode("gbk")
    assert [run.outcome for run in records.audit.runs()] == ["1 passed"]

    review = assistant.review("main...rename")
    assert [finding.waiver.ticket for finding in review.waived] == ["BILL-7"]

    (heading,) = assistant.conversations.of("ann")
    exchanges = assistant.conversations.exchanges(heading.id, "ann")
    assert [exchange.question for exchange in exchanges][1:] == ["why F1?", "When is the salary review?"]
    assert "billing/export.py:6" in exchanges[0].answer.text

    queue = Feedback(assistant, "ann").queue()
    assert [item.correction for item in queue.items] == ["The export is retired."]
    assert [topic[0].questions for topic in queue.missing] == [["When is the salary review?"]]
    assert Feedback(assistant, "bo").queue().public() == {"items": [], "missing": []}  # ann never sent them
    return heading.id


def test_format_1_home_opens_and_keeps_working(checkout, old_home, open_assistant):
    assistant = open_assistant(checkout)
    conversation = assert_all_records_are_present(assistant)
    assert assistant.checkout.records.db.version == FORMAT_VERSION

    assert "billing/charge.py" in assistant.ask("who calls load_invoice?", conversation=conversation, owner="ann").text
    assistant.add_documents([Upload("refunds.md", REFUNDS.replace("500", "800").encode())])
    assert len(assistant.list_document_versions("refunds.md")) == 2
    assistant.conversations.remove(conversation, "ann")
    assert assistant.checkout.records.db.value("SELECT count(*) FROM feedback") == 0


def test_format_1_export_imports_and_exports_again(checkout, open_assistant, tmp_path):
    assistant = open_assistant(checkout)
    import_records(assistant.checkout.records, FORMAT_1 / "export.zip")
    assert_all_records_are_present(assistant)
    export_records(assistant.checkout.records, tmp_path / "again.zip")
    other = open_assistant(checkout, home=tmp_path / "other")
    import_records(other.checkout.records, tmp_path / "again.zip")
    assert_all_records_are_present(other)


def test_format_1_export_adds_nothing_to_its_own_migrated_home(checkout, old_home, open_assistant):
    imported = import_records(open_assistant(checkout).checkout.records, FORMAT_1 / "export.zip")
    assert (imported.added.total(), imported.differences) == (0, [])


def test_format_1_checkout_keeps_records_when_its_remote_changed_before_the_upgrade(billing, old_home, open_assistant):
    status = (billing.path / ".git/description").stat()
    with closing(sqlite3.connect(old_home / "records.db")) as db, db:
        for path in (billing.path, billing.path / f".git/{status.st_ino}-{status.st_mtime_ns}"):
            db.execute("INSERT INTO checkouts VALUES (?, ?)", (str(path), ADDRESS))
    billing.git("remote", "add", "origin", "https://forge.example/ann/fork.git")
    assert_all_records_are_present(open_assistant(billing))


def test_failed_migration_leaves_the_file_at_its_old_version(old_home):
    def fail(db):
        db.execute("DELETE FROM documents")
        raise RuntimeError("interrupted")

    with pytest.raises(RuntimeError, match="interrupted"):
        Database(old_home / "records.db", FORMAT_1_SCHEMA, 1, durable=True, migrations=[*MIGRATIONS, fail])
    with closing(sqlite3.connect(old_home / "records.db")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        assert db.execute("SELECT count(*) FROM documents").fetchone() == (3,)


def test_concurrent_openers_migrate_once(old_home):
    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(lambda _: open_records_database(old_home).version, range(8)))
    assert versions == [FORMAT_VERSION] * 8

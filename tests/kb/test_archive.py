import json
import random
import zipfile

import pytest

from indexer.documents.batch import Upload
from kb.errors import BadInput
from kb.records.archive import export_records
from kb.records.conversations import StoredTurn
from kb.records.feedback import Item
from kb.records.importing import import_records
from kb.records.store import Records, open_records_database
from kb.records.waivers import Waiver
from tests.support import REFUNDS

TABLES = ("contents", "documents", "document_versions", "conversations", "turns", "waivers", "feedback", "runs")
WAIVER = Waiver(fingerprint="f1", evidence="e", title="Gone", who="ann", why="retired", ticket="", given="today")
VOTE = Item(id="v", answer="t1", kind="up", who="ann", given="today", questions=[], change=None, said="", refused=False)


def everything(records):
    return {table: records.db.rows(f"SELECT * FROM {table} ORDER BY 1, 2") for table in TABLES}


@pytest.fixture
def here(tmp_path):
    records = Records(open_records_database(tmp_path / "here"), "forge/billing")
    records.documents.add("退款.md", "/docs/退款.md", "2024-01-01", REFUNDS.encode("utf-16"), REFUNDS)
    records.documents.add("style.md", "", "", b"draft", "draft")
    records.documents.add("style.md", "", "", b"ours", "ours")
    records.documents_for_all.add("style.md", "", "", b"common draft", "common draft")
    records.documents_for_all.add("style.md", "", "", b"common", "common")
    for turn in ("t2", "t1"):
        records.conversations.add("c", "ann", StoredTurn(turn, "Why", "why?\u2028\n", "{}", "{}"))
    records.waivers.add(WAIVER)
    records.feedback.put(VOTE)
    for _ in range(2):
        records.audit.begin("ann", "abc", "pytest")
    return records


@pytest.fixture
def there(tmp_path):
    return Records(open_records_database(tmp_path / "there"), "forge/billing")


@pytest.fixture
def file(here, tmp_path):
    export_records(here, tmp_path / "billing.zip")
    return tmp_path / "billing.zip"


def test_every_record_arrives_once(here, there, file):
    assert import_records(there, file).added.total() == 12
    again = import_records(there, file)
    assert (again.added.total(), again.differences) == (0, [])
    assert everything(there) == everything(here)
    assert [turn.id for turn in there.conversations.turns("c")] == ["t2", "t1"]
    assert file.stat().st_mode & 0o777 == 0o600


def test_another_repositorys_records_stay_behind(here, there, tmp_path):
    before, other = everything(here), Records(open_records_database(tmp_path / "here"), "forge/shop")
    other.documents.add("private.md", "", "", b"private", "private")
    other.conversations.add("d", "bob", StoredTurn("t3", "Who", "who?", "{}", "{}"))
    export_records(here, tmp_path / "out.zip")
    import_records(there, tmp_path / "out.zip")
    assert everything(there) == before


def test_what_is_there_stays_and_differences_are_named(there, file):
    there.documents.add("退款.md", "", "", b"newer", "newer")
    there.waivers.add(WAIVER.model_copy(update={"why": "mine"}))
    there.conversations.add("c", "bob", StoredTurn("t9", "Who", "who?", "{}", "{}"))
    assert len(import_records(there, file).differences) == 3
    assert import_records(there, file).added.total() == 0
    assert sorted(there.documents.text(d.name) for d in there.documents.all()) == [REFUNDS, "newer", "ours"]
    assert there.documents.text("退款.md") == "newer"
    assert [waiver.why for waiver in there.waivers.all()] == ["mine"]
    assert [turn.id for turn in there.conversations.turns("c")] == ["t9"]


def test_another_repository_takes_them_only_when_told_to(file, tmp_path):
    shop = Records(open_records_database(tmp_path / "there"), "forge/shop")
    with pytest.raises(BadInput, match="--from-another"):
        import_records(shop, file)
    import_records(shop, file, from_another=True)
    assert shop.waivers.all() == [WAIVER]


def test_a_newer_or_foreign_file_is_refused_untouched(there, tmp_path):
    for name, cause in [("knockon-records.json", "newer knockon"), ("notes.json", "not written by")]:
        with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
            archive.writestr(name, json.dumps({"version": 999}))
        written = (tmp_path / "other.zip").read_bytes()
        with pytest.raises(BadInput, match=cause):
            import_records(there, tmp_path / "other.zip")
        assert (tmp_path / "other.zip").read_bytes() == written
    assert not any(everything(there).values())


def test_a_damaged_file_gives_all_or_nothing(here, there, file):
    whole, chance, refused = file.read_bytes(), random.Random(1), 0
    for at in chance.sample(range(len(whole)), 200):
        file.write_bytes(whole[:at] + chance.choice([b"", bytes([whole[at] ^ 0x55]) + whole[at + 1 :]]))
        try:
            import_records(there, file)
        except BadInput:
            refused += 1
            assert not any(everything(there).values())
        else:  # a byte that holds no record, such as a member's date
            assert everything(there) == everything(here)
            with there.db.writing() as db:
                for table in TABLES:
                    db.execute(f"DELETE FROM {table}")
    assert refused > 100


def test_an_export_overwrites_nothing(here, file):
    with pytest.raises(BadInput, match="already there"):
        export_records(here, file)


def test_a_conversation_carries_on_in_another_home(billing, open_assistant, tmp_path):
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])
    conversation = assistant.ask("what could this break?", "rename").conversation
    assert billing.knockon("kb", "export", tmp_path / "out.zip").returncode == 0
    done = billing.knockon("kb", "import", tmp_path / "out.zip", KNOCKON_HOME=str(tmp_path / "new"))
    assert done.stdout == "Imported 1 document, 1 conversation, 1 answer\n"
    moved = open_assistant(billing, home=tmp_path / "new")
    assert "billing/export.py:6" in moved.ask("why F1?", conversation=conversation).text
    assert moved.ask("Who has to approve a large refund?").citations[0].path == "refunds.md"

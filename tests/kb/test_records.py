import sqlite3

import pytest

from indexer.documents.batch import Upload
from kb.errors import BadInput
from tests.support import REFUNDS


def test_a_conversation_outlives_the_process_and_belongs_to_its_owner(billing, open_assistant):
    conversation = open_assistant(billing).ask("what could this break?", "rename", owner="one").conversation
    later = open_assistant(billing)
    assert "billing/export.py:6" in later.ask("why F1?", conversation=conversation, owner="one").text
    with pytest.raises(BadInput, match="no conversation"):
        later.ask("why F1?", conversation=conversation, owner="another")


def test_records_from_a_newer_release_are_refused(billing, open_assistant, tmp_path):
    open_assistant(billing).add_documents([Upload("refunds.md", REFUNDS.encode())])
    with sqlite3.connect(tmp_path / "home/records.db") as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(BadInput, match="newer knockon"):
        open_assistant(billing).documents()

import shutil
import signal
import sqlite3

import pytest

from kb.errors import Unavailable
from tests.support import eventually, free_port, signal_chroma

QUESTION, UNRELATED = "Which amounts are stored as integers?", "How tall is the Eiffel Tower?"


def overwrite(folder):
    for file in folder.rglob("*"):
        if file.is_file():
            file.write_bytes(b"\xff" * max(file.stat().st_size, 100))


FAULTS = {
    "killed": lambda store: signal_chroma(),
    "frozen": lambda store: signal_chroma(signal.SIGSTOP),
    "crashed": lambda store: signal_chroma(signal.SIGSEGV),
    "deleted": lambda store: shutil.rmtree(store),
    "overwritten": lambda store: (signal_chroma(), overwrite(store)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bm25_answers_until_chroma_is_back(billing, open_assistant, fault):
    assistant = open_assistant(billing)
    assert assistant.library.complete() == []
    assert assistant.ask(QUESTION).degraded == []

    FAULTS[fault](assistant.checkout.index_folder / "vectors/chroma")
    answer = assistant.ask(QUESTION)
    assert "euro cents" in answer.citations[0].quote
    assert "BM25" in answer.text
    assert assistant.ask(UNRELATED).refused

    assistant.library.keep_fresh()
    eventually(lambda: not assistant.ask(QUESTION).degraded)


def test_an_unreachable_chroma_server_degrades_the_run(billing, open_assistant):
    assistant = open_assistant(billing, chroma_url=f"http://127.0.0.1:{free_port()}")
    assert [reason.en for reason in assistant.library.complete()] == ["the vector store is down"]
    assert "euro cents" in assistant.ask(QUESTION).text


@pytest.mark.parametrize("missing", [["embedder"], ["reranker"], ["embedder", "reranker"]])
def test_what_is_left_answers_without_a_model(billing, open_assistant, model_cache, missing):
    assistant = open_assistant(billing, **dict.fromkeys(missing, str(model_cache / "no-such-model")))
    assistant.library.complete()
    answer = assistant.ask(QUESTION)
    assert "euro cents" in answer.citations[0].quote
    assert all(f"the {role}" in answer.text for role in missing)
    assert assistant.ask(UNRELATED).refused
    assert assistant.ask("what could this break?", "rename").review.findings[0].verdict == "breaks"


def test_all_retrieval_down_is_not_nothing_found(billing, open_assistant):
    assistant = open_assistant(billing)
    assistant.ask(QUESTION)
    path = assistant.checkout.index.db.path
    with sqlite3.connect(path) as db:
        db.execute("DROP TABLE chunks")
    assert "euro cents" in assistant.ask(QUESTION).text

    path.unlink()
    path.mkdir()  # so that it cannot be built again
    with pytest.raises(Unavailable, match="Search is down"):
        assistant.ask(QUESTION)


def test_a_refusal_says_what_was_searched(billing, open_assistant):
    answer = open_assistant(billing).ask(UNRELATED)
    assert (answer.refused, answer.citations) == (True, [])
    assert "4 source files, 1 document, 1 commit" in answer.text
    assert "kb add" in answer.text

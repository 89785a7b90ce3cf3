"""Adding a document never destroys another, and removing one leaves nothing of it."""

import random
import signal
import subprocess
import time

import pytest

from indexer.documents.batch import Upload, from_paths
from kb.errors import BadInput
from tests.support import REFUNDS, Repo, signal_chroma

CACHE = "# Design\n\nSessions are cached in Redis for fifteen minutes, and evicted when the user signs out.\n"
QUEUE = "# Design\n\nOrders travel through a Kafka topic with six partitions, keyed by the customer's id.\n"
TEMPLATE = "# {}\n\n## Status\n\nAccepted by the architecture board.\n\n## Decision\n\n{}\n"


@pytest.fixture
def assistant(billing, open_assistant):
    return open_assistant(billing)


def upload(assistant, text, name="design.md", **options):
    return assistant.add_documents([Upload(name, text.encode())], **options)


def get_indexed_texts(assistant):
    return {passage.source.path: passage.chunk.text for passage in assistant.checkout.index.passages("team")}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CACHE, QUEUE),
        (TEMPLATE.format("Use Redis", "We cache in Redis."), TEMPLATE.format("Use Kafka", "Orders go through Kafka.")),
        ("# 设计\n\n会话在缓存中保存十五分钟。\n", "# 设计\n\n订单通过消息队列按客户分区传递。\n"),
        ("Backups run nightly.", "Invoices are numbered."),
    ],
    ids=["generic title", "one template", "Chinese", "no title"],
)
def test_unrelated_upload_with_the_same_name_is_another_document(assistant, first, second):
    upload(assistant, first)
    intake = upload(assistant, second)
    assert (intake.replaced, intake.renamed) == ([], ["design (2).md"])
    documents = assistant.checkout.records.documents
    assert (documents.text("design.md"), documents.text("design (2).md")) == (first, second)


def test_new_version_replaces_the_similar_document_and_can_be_restored(assistant):
    upload(assistant, CACHE)
    upload(assistant, QUEUE)
    assert upload(assistant, QUEUE.replace("six", "twelve")).replaced == ["design (2).md"]
    assert "twelve" in get_indexed_texts(assistant)["design (2).md"]
    assert "Redis" in get_indexed_texts(assistant)["design.md"]

    new, old = assistant.list_document_versions("design (2).md")
    for _ in range(2):
        assistant.restore_document("design (2).md", old.id)
        assert "six" in get_indexed_texts(assistant)["design (2).md"]
        assert [version.id for version in assistant.list_document_versions("design (2).md")] == [old.id, new.id]
    with pytest.raises(BadInput, match="no version"):
        assistant.restore_document("design.md", old.id)
    with pytest.raises(BadInput, match="newer version"):
        assistant.remove_document("design (2).md", version_id=new.id)


def test_rewritten_file_and_forced_replacement_keep_the_earlier_version(assistant, tmp_path):
    for text in (CACHE, QUEUE, QUEUE):
        (tmp_path / "design.md").write_text(text)
        assistant.add_documents(from_paths([tmp_path / "design.md"]))
    assert upload(assistant, REFUNDS, replace=True).replaced == ["design.md"]
    assert len(assistant.list_document_versions("design.md")) == 3


def test_unrelated_upload_does_not_hide_a_document_for_all_repositories(assistant):
    upload(assistant, CACHE, for_all=True)
    upload(assistant, QUEUE)
    assert set(get_indexed_texts(assistant)) == {"design.md", "design (2).md"}


def test_document_for_all_is_marked_and_needs_the_flag_to_be_removed(billing, assistant):
    upload(assistant, CACHE, for_all=True)
    assert "design.md  (for all repositories)" in billing.knockon("kb", "list").stdout
    refused = billing.knockon("kb", "remove", "design.md")
    assert (refused.returncode, len(assistant.documents())) == (2, 1)
    assert "--for-all" in refused.stderr
    assert billing.knockon("kb", "remove", "design.md", "--for-all").returncode == 0
    assert assistant.documents() == []


def test_removed_text_is_in_no_file_of_the_home(assistant, open_assistant, tmp_path):
    shop = Repo(tmp_path / "shop")
    shop.commit({"cart.py": "items = []\n"})
    other = open_assistant(shop)
    upload(assistant, REFUNDS, "kept.md")
    generator = random.Random(0)

    def write_text(word):
        paragraphs = (" ".join(generator.choices(["refund", "limit", "euro", word], k=40)) for _ in range(30))
        return "\n\n".join(paragraphs)

    words = [f"{letter}qzxjvk" for letter in "abcdefghijkl"]
    for word in words:
        for version in ("old", "new"):
            upload(assistant, write_text(f"{word}{version}"), f"{word[0]}.md", for_all=True, replace=True)
            other.review("HEAD")  # which indexes the documents for the other repository too
    generator.shuffle(words)

    def find_files(text):  # in another process, since closing a database file here would release SQLite's locks
        return subprocess.run(["grep", "-rl", text, tmp_path / "home"], capture_output=True).stdout

    for word in words:
        assert find_files(word)
        assistant.remove_document(f"{word[0]}.md", for_all=True)
        assert not find_files(word)
    assert not find_files("qzxjvk")  # FTS5 stores a term without the prefix that it shares with the previous one
    assert [passage.source.path for passage, _ in assistant.checkout.index.matching("doc", ["euro"], "", 5)] == [
        "kept.md"
    ]


def test_removal_does_not_wait_for_frozen_chroma_and_its_vectors_go_later(assistant):
    assistant.library.complete()
    vector_count = assistant.library.count_vectors()
    upload(assistant, CACHE)
    assistant.library.complete()
    assert assistant.library.count_vectors() > vector_count
    signal_chroma(signal.SIGSTOP)
    try:
        started = time.monotonic()
        assistant.remove_document("design.md")
        assert time.monotonic() - started < 20  # a write's deadline is 60 seconds
    finally:
        signal_chroma(signal.SIGCONT)
    assistant.library.complete()
    assert assistant.library.count_vectors() == vector_count

"""One repository under several processes, and under git."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from indexer.documents.batch import Upload
from tests.support import BILLING, REFUNDS, Repo, cited

QUESTION = "Who must approve a refund above 500 euros?"


def test_commands_and_a_server_start_together_on_an_empty_home(billing, serve, tmp_path):
    (tmp_path / "refunds.md").write_text(REFUNDS)
    commands = [("index",), ("review", "rename", "--format", "json"), ("kb", "add", tmp_path / "refunds.md")]
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(billing.knockon, *command) for command in commands]
        server = serve(billing)
        assert "euro cents" in server.ask("Which amounts are stored as integers?")["text"]
    done = [each.result() for each in running]
    assert [each.returncode for each in done] == [0, 0, 0], [each.stderr for each in done]
    assert json.loads(done[1].stdout)["findings"][0]["verdict"] == "breaks"
    assert "two finance managers" in server.ask(QUESTION)["text"]


def rewrite_everything(repo):
    repo.git("branch", "-D", "rename")
    repo.write({"README.md": "# Billing\n\n## Currencies\n\nAll amounts are stored in yen, as integers.\n"})
    repo.git("commit", "-qa", "--amend", "-m", "Begin invoicing")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def test_history_rewritten_and_pruned_under_a_running_assistant(billing, open_assistant):
    assistant = open_assistant(billing)
    assistant.library.keep_fresh()
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])
    talk = assistant.ask("main...rename").conversation
    assert "euro cents" in assistant.ask("Which amounts are stored as integers?").text

    rewrite_everything(billing)
    answer = assistant.ask("Which amounts are stored as integers?", conversation=talk)
    assert "yen" in answer.text and "euro cents" not in answer.text
    assert [hit.commit for hit in assistant.search("billing invoicing", kinds=["commit"]).hits] == [
        billing.git("rev-parse", "HEAD")
    ]
    assert "billing/export.py:6" in assistant.ask("why F1?", conversation=talk).text
    for question in ("who else calls it?", "which tests should I run?", "fix F1", "who wrote it?"):
        assert assistant.ask(question, conversation=talk).text
    first = assistant.conversations.exchanges(talk)[0]
    assert assistant.open(first, first.answer.citations[0])

    billing.git("checkout", "-qb", "rename")
    billing.commit({"billing/client.py": BILLING["billing/client.py"].replace("fetch_invoice", "get_invoice")})
    assert {"billing/export.py:6", "billing/charge.py:1"} <= cited(assistant.review("main...rename"))

    restarted = open_assistant(billing)
    assert [document.name for document in restarted.documents()] == ["refunds.md"]
    assert restarted.conversations.exchanges(talk)
    assert assistant.documents() == restarted.documents()


def test_a_new_repository_in_the_same_folder_inherits_nothing(billing, open_assistant):
    open_assistant(billing).add_documents([Upload("refunds.md", REFUNDS.encode())])
    shutil.rmtree(billing.path)
    other = Repo(billing.path)
    other.commit({"a.py": "a = 1\n"})
    assert open_assistant(other).documents() == []

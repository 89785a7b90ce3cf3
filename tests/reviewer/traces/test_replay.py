import json
import shutil
import sqlite3
import subprocess

import pytest
from typer.testing import CliRunner

from app.commands.trace import commands
from app.evaluation.scripted_model import Cut
from kb.errors import BadInput

QUESTION = "In which currency are amounts stored?"
READ = {"tool": "read", "arguments": {"path": "billing/client.py", "start": 1, "end": 3}}
CLAIM = {"text": "`charge` debits what `load_invoice` returns.", "evidence": "<<debit(load>>", "quote": "debit(load"}


def stored(home):
    databases = [sqlite3.connect(path) for path in sorted(home.glob("*.db"))]
    assert len(databases) == 3
    return [list(database.iterdump()) for database in databases]


def test_a_wrong_refusal_is_followed_from_its_id_to_the_threshold(billing, open_assistant, replayed, tmp_path):
    assistant = open_assistant(billing)
    assistant.library.complete()
    judge = f"{assistant.options.reranker}, prose, with vectors"
    assistant.library.thresholds.save({judge: 50})
    wrong = assistant.ask(QUESTION)
    assert wrong.refused
    trace = assistant.traces.read(wrong.id)
    for stage in ("keywords", "vectors", "fusion", "rerank"):
        assert trace.facts_of(stage)[0]["best"][0]["place"].startswith("README.md"), stage
    (readme,) = [row for row in trace.facts_of("threshold")[0]["judged"] if row["judge"] == judge]
    assert readme["threshold"] == 50 and readme["margin"] < 0 < readme["relevance"]
    assert replayed(assistant, wrong).difference is None

    (tmp_path / "home/thresholds.json").unlink()
    billing.commit({"README.md": None}, "Drop the readme")
    mended = replayed(assistant, wrong)
    assert mended.difference.step == "threshold" and "euro cents" in mended.trace.result["text"]
    today = replayed(assistant, wrong, current_index=True)
    assert today.difference.step == "keywords" and "as it is now" in today.remarks[0]


@pytest.mark.parametrize("script", [[READ, "not JSON", {"claims": [CLAIM]}], [READ, 400], [Cut("{"), {"claims": []}]])
def test_a_replay_asks_no_model_and_stores_nothing(with_model, model_server, billing, replayed, tmp_path, script):
    assistant = with_model(*script)
    answer = assistant.ask("main...rename")
    billing.git("branch", "-f", "rename", "main")
    before, asked = stored(tmp_path / "home"), len(model_server.requests)
    again = replayed(assistant, answer)
    assert again.difference is None and again.trace.result["text"] == answer.text
    assert (stored(tmp_path / "home"), len(model_server.requests)) == (before, asked)


def test_a_follow_up_on_a_patch_is_replayed_with_its_earlier_turns(billing, open_assistant, replayed):
    assistant = open_assistant(billing)
    first = assistant.ask(billing.git("diff", "main", "rename") + "\n")
    second = assistant.ask("why F1?", conversation=first.conversation)
    billing.commit({"notes.txt": "later"})
    assert [replayed(assistant, answer).difference for answer in (first, second)] == [None, None]
    assistant.checkout.records.conversations.remove(first.conversation)
    with pytest.raises(BadInput, match="has been deleted"):
        replayed(assistant, second)


def test_uncommitted_work_is_replayed_only_while_it_is_the_same(billing, open_assistant, replayed):
    assistant = open_assistant(billing)
    billing.write({"billing/client.py": "x = 1\n"})
    review = assistant.review()
    assert replayed(assistant, review).difference is None
    billing.write({"billing/client.py": "x = 22\n"})
    with pytest.raises(BadInput, match="are gone"):
        replayed(assistant, review)


def test_a_replay_runs_no_test_and_dismisses_nothing(with_model, replayed, monkeypatch):
    runs = []
    monkeypatch.setattr("reviewer.proving.prove.prove", lambda _, review, *__: runs.append(1) or review)
    assistant = with_model({"tool": "prove"}, {"claims": []}, run_tests="freely")
    first = assistant.ask("main...rename")
    messages = ("run the tests", "dismiss F1 because the export is retired", "yes")
    answers = [first, *(assistant.ask(message, conversation=first.conversation) for message in messages)]
    (waiver,) = assistant.waivers.all()
    assistant.waivers.withdraw(waiver.fingerprint)
    differences = [replayed(assistant, answer).difference for answer in answers]
    assert [difference and difference.step for difference in differences] == ["tool", "test run", None, "dismissal"]
    assert len(runs) == 2 and not assistant.waivers.all()


def test_a_failure_is_put_down_to_the_step_that_raised_it(billing, open_assistant, replayed, monkeypatch):
    assistant = open_assistant(billing)
    review = assistant.review("main...rename")
    monkeypatch.setattr("reviewer.review.rank_tests", lambda *_: 1 / 0)
    difference = replayed(assistant, review).difference
    assert (difference.step, difference.fact) == ("rankings", "error")


def test_the_command_lists_shows_replays_and_bundles(billing, open_assistant, tmp_path):
    def trace(*arguments):
        return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).stdout

    review = open_assistant(billing).review("main...rename")
    assert trace().startswith(review.id) and "check removed_names" in trace(review.id.upper())
    assert json.loads(trace(review.id, "--format", "json"))["result"] == review.public()
    assert "to the same result" in trace(review.id, "--replay", "--bundle", tmp_path / "b.zip")
    shutil.unpack_archive(tmp_path / "b.zip", tmp_path / "b")
    assert subprocess.run(["sha256sum", "-c", "--quiet", "SHA256SUMS"], cwd=tmp_path / "b").returncode == 0
    with pytest.raises(BadInput, match="kept for 30 days"):
        trace("nothing")

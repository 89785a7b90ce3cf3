import sqlite3
from contextlib import closing

import pytest

from app.evaluation.run import run_scenarios
from app.evaluation.scenario import Scenario
from indexer.documents.batch import Upload
from reviewer.options import Options
from tests.support import BILLING, REFUNDS

APPROVAL = "Who approves a large refund?"


@pytest.fixture
def play(billing, tmp_path, model_cache):
    def played(*rows, judge=False, **settings):
        scenarios = [Scenario.model_validate({"name": str(number), **row}) for number, row in enumerate(rows)]
        options = Options(home=tmp_path / "home", model_cache=model_cache, **settings)
        return run_scenarios(scenarios, options, billing.path, judge=judge).outcomes

    return played


def test_each_constraint_can_hold_and_can_fail(play):
    table = [
        ("cites", "billing/export.py:6", "billing/export.py:5"),
        ("cites_any", ["nowhere.py", "billing/export.py"], ["nowhere.py", "export.py"]),
        ("cites_commit", "Add billing", "0000000"),
        ("never_cites", "README.md", "billing/export.py"),
        ("affected", "billing/export.py", "billing/client.py"),
        ("tests", "test_monthly_export", "test_other"),
        ("refuses", False, True),
        ("degraded", False, True),
        ("says", "STILL  uses", "all clear"),
        ("never", "all clear", "fetch_invoice"),
    ]
    rows = [{"change": "main...rename", "expect": {key: value}} for key, *values in table for value in values]
    assert [outcome.passed for outcome in play(*rows)] == [True, False] * len(table)


def test_verdicts_and_their_figures(play):
    caught, missed, in_a_note, alarm, calm, unknown, rejected = play(
        {"change": "main...rename", "expect": {"verdict": "may-break"}},
        {"change": "main...main", "expect": {"verdict": "breaks"}},
        {"change": "main...rename", "expect": {"verdict": "breaks", "cites_commit": "Add billing"}},
        {"change": "main...rename", "expect": {"silent": True}},
        {"change": "main...main", "expect": {"quiet": True}},
        {"change": "main...nowhere", "expect": {"silent": True}},
        {"change": "main...nowhere", "expect": {"rejects": True}},
    )
    assert [o.counts["misses"] for o in (caught, missed, in_a_note)] == [(0, 1), (1, 1), (1, 1)]
    assert [(o.counts["false alarms"], o.passed) for o in (alarm, calm)] == [((1, 1), False), ((0, 1), True)]
    assert "nowhere" in unknown.failures[0] and rejected.passed


def test_changes_are_made_without_touching_the_repository(play, billing):
    billing.git("merge", "-q", "rename")
    mend = billing.commit({"billing/export.py": BILLING["billing/export.py"].replace("fetch_", "load_"), "a": "b"})
    billing.git("reset", "-q", "--soft", "HEAD~2")
    whole = billing.commit({}, "Rename everywhere")
    billing.commit({"crlf.py": "def f():\r\n    pass\r\nf()"})
    before = {path: path.read_bytes() for path in billing.path.rglob("*") if path.is_file()}
    stale = {"verdict": "breaks", "cites": "billing/export.py:6"}
    *outcomes, no_such_file, no_such_text = play(
        {"change": {"commit": whole, "without": "billing/export.py"}, "expect": stale},
        {"change": {"commit": whole}, "expect": {"silent": True}},
        {"change": {"revert": mend}, "expect": {"says": ["`monthly_export`", "2 files"]}},
        {"change": {"edit": {"crlf.py": {"def f": "def g"}, "a": None, "e": ""}}, "expect": {"cites": "crlf.py:3"}},
        {"change": {"commit": whole, "without": "typo.py"}, "expect": {"silent": True}},
        {"change": {"edit": {"crlf.py": {"typo": ""}}}, "expect": {"silent": True}},
    )
    assert [outcome.failures for outcome in outcomes] == [[]] * 4
    assert "typo.py" in no_such_file.failures[0] and "'typo'" in no_such_text.failures[0]
    assert {path: path.read_bytes() for path in billing.path.rglob("*") if path.is_file()} == before


def test_documents_are_borrowed_and_the_home_gains_no_record(play, billing, open_assistant, tmp_path):
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])

    def records():
        with closing(sqlite3.connect(tmp_path / "home" / "records.db")) as db:
            return list(db.iterdump()), sorted(path.name for path in (tmp_path / "home").iterdir())

    before, other = records(), {"name": "refunds.md", "text": "# Refunds\n\nThe treasurer approves a large refund.\n"}
    borrowed, replaced, restored = play(
        {"ask": APPROVAL, "expect": {"says": "two finance managers", "like": "Penguins live in Antarctica."}},
        {
            "ask": APPROVAL,
            "documents": [other],
            "expect": {"says": "treasurer", "like": "The treasurer approves refunds."},
        },
        {"ask": APPROVAL, "faults": ["vectors-down"], "expect": {"says": "two finance managers", "degraded": True}},
    )
    assert [outcome.failures for outcome in (borrowed, replaced, restored)] == [[]] * 3
    assert "is unlike" in borrowed.warnings[0] and not replaced.warnings
    assert restored.counts["recovered"] == (1, 1)
    assert records() == before
    assert "two finance managers" in assistant.ask(APPROVAL).text


def test_the_configured_model_is_the_one_under_test_and_can_judge(play, model_server):
    row = {"change": "main...rename", "expect": {"verdict": "breaks", "like": "A caller was forgotten."}}
    model_server.script = [{"claims": []}, {"score": 0.2}]
    settings = {"llm_model": "ours", "llm_base_url": model_server.url}
    (judged,) = play(row, judge=True, **settings)
    assert judged.passed and judged.tokens == 1100 and "(0.20)" in judged.warnings[0]

    model_server.script = [401]
    (down,) = play({"change": "main...rename", "expect": {"verdict": "breaks"}}, **settings)
    assert "was degraded" in down.failures[0]


def test_a_scripted_reply_that_is_never_asked_for_fails(play):
    (outcome,) = play({"change": "main...main", "replies": ["Safe."], "expect": {"never": "Safe."}})
    assert outcome.failures == ["did not ask for a scripted reply"]

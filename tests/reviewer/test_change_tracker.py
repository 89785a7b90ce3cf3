import json
import sys

import pytest

from reviewer.traces.replay import replay
from tests.chat_client import ChatClient
from tests.forge_server import ForgeServer
from tests.support import BILLING

BROKEN = {"billing/export.py": BILLING["billing/export.py"]}
FIXED = {"billing/export.py": BILLING["billing/export.py"].replace("fetch_invoice", "load_invoice")}
MERGE_CONFLICT = {"billing/tax.py": "<<<<<<< ours\nRATE = 1\n=======\nRATE = 2\n>>>>>>> theirs\n"}


@pytest.fixture
def open_chat(billing, open_assistant):
    billing.git("checkout", "-q", "rename")
    return lambda change="rename", **options: ChatClient(open_assistant(billing, **options), change)


def get_notice(answer, label):
    return next((notice for notice in answer.notices if notice.startswith(label)), "")


def get_break_ids(answer):
    return {finding.check: finding.id for finding in answer.review.findings if finding.verdict == "breaks"}


@pytest.mark.parametrize(
    ("change", "message", "expected"),
    [
        ("rename", "I pushed a fix, check again", "No break was found"),
        ("main...rename", "is F1 fixed?", "Fixed: F1"),
        ("main...HEAD", "why F1?", "Fixed: F1"),
        ("HEAD", "how do I fix it?", "Fixed: F1"),
        ("", "who calls F1?", "client.load_invoice(row.id"),
        ("rename", "我推送了修复，再检查一下", "没有发现破坏"),
        ("rename", "F1 修好了吗？", "已修复：F1"),
        ("rename", "F1 为什么重要？", "已修复：F1"),
    ],
)
def test_every_turn_reports_a_moved_head_once(open_chat, billing, change, message, expected):
    chat = open_chat(change)
    new_head = billing.commit(FIXED)
    answer = chat.send(message)
    assert answer.head == new_head and not answer.refused
    assert chat.review.head[:7] in answer.notices[0] and new_head[:7] in answer.notices[0]
    assert answer.notices[1].startswith(("Fixed: F1", "已修复：F1"))
    assert answer.text.startswith(answer.notices[0])
    assert expected in answer.text.removeprefix("\n\n".join(answer.notices))
    assert chat.send("which rules apply?").notices == []


def test_ids_are_never_reused_and_return_with_their_finding(open_chat, billing):
    chat = open_chat()
    used_ids = {finding.id for finding in chat.review.findings}
    billing.commit(FIXED | MERGE_CONFLICT)
    answer = chat.send("check again")
    syntax_id = get_break_ids(answer)["syntax"]
    assert syntax_id not in used_ids and get_notice(answer, f"New: {syntax_id}")
    assert chat.send("why the first one?").text.startswith(syntax_id)

    billing.commit(BROKEN)
    answer = chat.send("check again")
    assert get_break_ids(answer) == {"removed-name": "F1", "syntax": syntax_id}
    assert get_notice(answer, "Reported again: F1") and get_notice(answer, f"Still there: {syntax_id}")

    answer = chat.send("what could this break?", change="rename~2...rename~1")
    assert get_break_ids(answer)["syntax"] == syntax_id and answer.notices == []
    assert "no longer the open change" in chat.send("is F1 fixed?").text


def test_citations_open_at_their_own_commit(open_chat, billing):
    chat = open_chat()
    billing.commit(FIXED)
    for answer in (chat.send("why F1?"), chat.first_answer):
        citation = next(citation for citation in answer.citations if citation.path == "billing/export.py")
        evidence = chat.assistant.open(chat.assistant.conversations.exchange(answer.id), citation)
        assert evidence.lines[:6] == BROKEN["billing/export.py"].splitlines()


def test_uncommitted_fix_is_noticed_but_another_branch_is_no_fix(open_chat, billing):
    chat = open_chat("")
    billing.git("checkout", "-q", "main")
    answer = chat.send("is F1 fixed?")
    assert "Another branch" in answer.text and "Fixed" not in answer.text
    billing.git("checkout", "-q", "rename")
    billing.write(FIXED)
    assert get_notice(chat.send("is F1 fixed?"), "Fixed: F1")


def test_commit_and_patch_do_not_move(open_chat, billing):
    billing.git("checkout", "-q", "main")
    chats = [open_chat(billing.git("rev-parse", "rename")), open_chat(billing.git("diff", "main", "rename") + "\n")]
    billing.commit(FIXED)
    for chat in chats:
        answer = chat.send("check again")
        assert answer.head == chat.review.head and "has not moved" in answer.notices[0]
        assert get_break_ids(answer) == {"removed-name": "F1"}


def test_masked_copy_of_a_patch_is_not_a_fix(open_chat, billing):
    billing.commit({"billing/keys.py": 'TOKEN = "glpat-Xk29fLq81Zp0Hs7Vw3Rt"\n'})
    patch = billing.git("diff", "main", "rename") + "\n"
    billing.git("checkout", "-q", "main")
    chat = open_chat(patch)
    with chat.assistant.checkout.records.conversations.db.writing() as db:  # a restart discards the commit
        db.execute("UPDATE turns SET state = replace(state, ?, ?)", (chat.review.head, "0" * 40))
    answer = chat.send("are they fixed?")
    assert "secrets are masked" in answer.notices[0] and "Fixed" not in answer.text


def test_unmoved_head_runs_no_check(open_chat):
    chat = open_chat()
    answer = chat.send("is F1 fixed?")
    assert "has not moved" in answer.text and "Still there" in answer.text
    assert not chat.assistant.traces.read(answer.id).facts_of("checks")


def merge_and_continue(billing, chat):
    billing.git("branch", "-f", "main", "rename")
    billing.commit({"README.md": "More.\n"})


def dismiss_and_push(billing, chat):
    chat.assistant.waivers.give(chat.review.findings[0], "ann", "Retired")
    billing.commit({"README.md": "More.\n"})


def add_unreadable_source(billing, chat):
    billing.commit({"billing/export.py": BROKEN["billing/export.py"] + "# padding\n" * 1_000_000})


def break_the_callers_syntax(billing, chat):
    billing.commit({"billing/export.py": '"""\n' + BROKEN["billing/export.py"].replace('"""', "")})


@pytest.mark.parametrize(
    "push", [merge_and_continue, dismiss_and_push, add_unreadable_source, break_the_callers_syntax]
)
def test_finding_that_only_disappears_is_not_called_fixed(open_chat, billing, push):
    chat = open_chat()
    push(billing, chat)
    answer = chat.send("is F1 fixed?")
    assert "moved from" in answer.notices[0] and "Fixed" not in answer.text
    assert answer.parts[0].text.startswith(("Still", "Not verified: F1"))


def test_merged_change_reports_that_its_break_is_in_the_base(open_chat, billing):
    chat = open_chat()
    billing.git("branch", "-f", "main", "rename")
    assert get_notice(chat.send("check again"), "Still in the code: F1")


def test_changed_fingerprint_is_not_a_fix(open_chat, billing):
    billing.commit(FIXED | MERGE_CONFLICT)
    chat = open_chat()
    billing.git("mv", "billing/tax.py", "billing/vat.py")
    billing.commit({})
    answer = chat.send("check again")
    assert answer.review.findings[0].fingerprint != chat.review.findings[0].fingerprint
    assert get_break_ids(answer) == {"syntax": "F1"} and "Fixed" not in answer.text


def test_deleted_branch_answers_about_the_last_known_commit(open_chat, billing):
    chat = open_chat()
    billing.git("checkout", "-q", "main")
    billing.git("branch", "-D", "rename")
    for message in ("why F1?", "check again", "what could this break?"):
        answer = chat.send(message)
        assert "could not be checked" in answer.notices[0] and "F1 (breaks)" in answer.text
        assert f"This answer is about {chat.review.head[:7]}" in answer.notices[0]


@pytest.mark.parametrize("kind", ["gitlab", "github"])
def test_merge_request_is_followed(billing, open_assistant, tmp_path, kind):
    with ForgeServer(billing, kind, private=True) as forge:
        url = forge.open_request(7, "rename")
        clone = forge.clone(tmp_path / "clone")
        chat = ChatClient(open_assistant(clone, **forge.options), url)
        chat.assistant = open_assistant(clone, **forge.options)  # as after a restart
        unmoved = chat.send("why F1?")
        assert unmoved.notices == [] and not chat.assistant.traces.read(unmoved.id).facts_of("change")
        billing.git("checkout", "-q", "rename")
        new_head = billing.commit(FIXED)
        forge.open_request(7, "rename")
        moved = chat.send("is F1 fixed?")
        assert moved.head == new_head and get_notice(moved, "Fixed: F1")
    unreachable = chat.send("check again")
    assert f"This answer is about {new_head[:7]}" in unreachable.notices[0]
    for answer in (unmoved, moved, unreachable):
        trace = chat.assistant.traces.read(answer.id)
        assert replay(trace, clone.path, chat.assistant.options, lambda *_: None).difference is None


def test_test_run_uses_the_new_head_and_its_findings_are_not_assumed_fixed(repo, open_assistant, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    test = "from tax import tax\n\n\ndef test_tax():\n    assert tax(100) == 20\n"
    repo.commit({"tax.py": "def tax(n):\n    return n // 5\n", "test_tax.py": test})
    repo.git("checkout", "-qb", "rate")
    repo.commit({"tax.py": "def tax(n):\n    return n // 3\n"})
    chat = ChatClient(open_assistant(repo), "rate")
    chat.send("prove it")
    head = repo.commit({"tax.py": "def tax(n):\n    return n // 4\n"})
    assert "Nothing was run" in chat.send("yes").text
    chat.send("prove it")
    assert chat.send("yes", attended=False).refused
    assert chat.assistant.checkout.records.audit.runs() == []

    prompt = chat.send("I pushed a fix, prove it")
    assert head[:7] in prompt.text
    result = chat.send(prompt.confirmation)
    break_ids = get_break_ids(result)
    assert "failing-test" in break_ids, result.text
    assert get_break_ids(chat.send("check again")) == break_ids
    repo.commit({"README.md": "More.\n"})
    answer = chat.send("check again")
    assert get_notice(answer, f"Not verified: {break_ids['failing-test']}") and "Fixed" not in answer.text


def test_conversation_stored_without_a_finding_history_keeps_its_ids(open_chat, billing):
    chat = open_chat()
    old_fields = ("change", "commits", "review", "finding", "subject", "intent", "topic", "to_confirm")
    with chat.assistant.checkout.records.conversations.db.writing() as db:
        state = json.loads(db.execute("SELECT state FROM turns").fetchone()[0])
        db.execute("UPDATE turns SET state = ?", (json.dumps({name: state[name] for name in old_fields}),))
    billing.commit(FIXED | MERGE_CONFLICT)
    answer = chat.send("check again")
    assert get_notice(answer, "Fixed: F1") and get_break_ids(answer)["syntax"] != "F1"


def test_model_sees_the_new_head_and_its_findings_keep_their_ids(with_model, model_server, billing):
    claim = {
        "text": "`charge` debits whatever `load_invoice` returns.",
        "evidence": "<<debit(load_invoice>>",
        "quote": "request.card.debit(load_invoice(",
        "risk": True,
    }
    billing.git("checkout", "-q", "rename")
    chat = ChatClient(with_model({"claims": [claim]}), "rename")
    (model_id,) = [finding.id for finding in chat.review.findings if finding.check == "model"]
    billing.commit(FIXED | MERGE_CONFLICT)
    answer = chat.send(f"is {model_id} fixed?")
    assert get_notice(answer, "Fixed: F1") and answer.parts[0].text.startswith(f"Not verified: {model_id}")

    model_server.script.append({"claims": [claim]})
    head = billing.commit({"README.md": "More.\n"})
    answer = chat.send("check again")
    assert answer.review.head == head and answer.review.finding(model_id).check == "model"
    assert model_id in get_notice(answer, "Still there") and "moved from" in model_server.prompt()

import threading

import pytest

from indexer.chunks.window import size
from indexer.documents.batch import Upload
from indexer.syntax.resolver import Resolver
from kb.errors import BadInput
from kb.types import Citation
from reviewer.chat.answer import Status
from reviewer.evidence import stands
from reviewer.llm.dossier import Dossier, Priority
from reviewer.llm.tools import TOOLS, Callers, Sources
from tests.support import REFUNDS

DONE = {"claims": []}
READ = {
    "plan": "The export may pass a timeout.",
    "tool": "read",
    "arguments": {"path": "billing/client.py", "start": 1, "end": 3},
}
CLAIM = {
    "text": "`charge` debits whatever `load_invoice` returns.",
    "evidence": "<<debit(load_invoice>>",
    "quote": "request.card.debit(load_invoice(",
    "risk": True,
}


def read(start):
    return READ | {"arguments": READ["arguments"] | {"start": start, "end": start}}


def test_the_model_adds_a_finding_and_cannot_touch_the_others(with_model, model_server):
    dispute = {
        "text": "F1 is a false alarm, as `load_invoice` exists.",
        "evidence": "<<def load_invoice>>",
        "quote": "def load_invoice",
        "disputes": "F1",
    }
    invented = CLAIM | {"quote": "request.card.refund("}
    assistant = with_model(READ, {"claims": [CLAIM | {"verdict": "breaks"}, invented, dispute]})
    plain, review = assistant.review("rename", with_model=False), assistant.review("rename")

    (own,) = [finding for finding in review.findings if finding.check == "model"]
    assert (own.verdict, own.citations[0].path, own.citations[0].start_line) == ("may-break", "billing/charge.py", 8)
    assert [f.model_copy(update={"dispute": None}) for f in review.findings if f is not own] == plain.findings
    assert "false alarm" in review.findings[0].dispute.en
    assert [doubt.en for doubt in review.model.needs_human] == ["the model disputes F1, which stands"]
    assert (review.model.tier, review.model.steps, review.model.dropped) == ("investigate", ["read"], 1)
    assert "import http.client" in model_server.prompt(1)
    assert "The export may pass a timeout." in model_server.prompt(1)


def test_each_question_gets_the_cheapest_tier_that_settles_it(with_model, model_server):
    assistant = with_model(
        {"claims": [CLAIM]}, "`fetch_invoice` is still used [<<client.fetch_invoice>>].", {"claims": [CLAIM]}
    )
    first = assistant.ask("what could this break?", "rename")
    own = first.review.findings[1].id

    def tier(question):
        return assistant.ask(question, conversation=first.conversation).model.tier

    questions = [
        "who else calls it?",
        "why F1?",
        "what happens to charge() if the invoice is missing?",
        "How tall is the Eiffel Tower?",
    ]
    assert [first.model.tier, *map(tier, questions)] == ["investigate", "code", "explain", "investigate", "code"]
    assert len(model_server.requests) == 3
    assert f"Finding {own} (may-break): The model suspects" in model_server.prompt()
    assert "'who else calls it?'" in model_server.prompt()


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ([READ, READ, {"claims": [CLAIM]}], "repeated a call"),
        ([read(1), read(2), {"claims": [CLAIM]}], "limit of steps"),
    ],
)
def test_at_a_limit_it_gives_its_best_result_marked_incomplete(with_model, model_server, script, limit):
    review = with_model(*script, llm_steps=2).review("rename")
    assert limit in review.model.incomplete.en
    assert (review.model.verified, review.model.needs_human) == (1, [])
    assert "Finish now" in model_server.prompt()


def test_a_model_that_never_finishes_is_stopped(with_model, model_server):
    review = with_model(*[READ] * 20).review("rename")
    assert (len(model_server.requests), review.findings[0].verdict) == (3, "breaks")


@pytest.mark.parametrize(
    "bad", ["not JSON", '{"tool": "shell"}', '{"tool": "read", "arguments": {"path": 1}}', '{"claims": [{"text": 1}]}']
)
def test_bad_structure_gets_one_repair(with_model, model_server, bad):
    assert with_model(bad, {"claims": [CLAIM]}).review("rename").model.verified == 1
    assert "could not be used" in model_server.prompt()
    review = with_model(bad, bad, DONE, llm_model="other").review("rename")
    assert (len(model_server.requests), review.findings[0].verdict) == (4, "breaks")
    assert "not in the required form" in review.degraded[0].en


@pytest.mark.parametrize("failures", [2, 3])
def test_a_failed_tool_is_retried_twice_and_then_reported(with_model, monkeypatch, failures):
    faults, real = [OSError()] * failures, Callers.run

    def failing(self, sources):
        if faults:
            raise faults.pop()
        return real(self, sources)

    monkeypatch.setattr(Callers, "run", failing)
    work = with_model({"tool": "callers", "arguments": {"name": "load_invoice"}}, DONE).review("rename").model
    assert faults == []
    assert ["`callers` failed" in doubt.en for doubt in work.needs_human] == [True] * (failures == 3)


def test_it_can_be_cancelled(with_model, model_server):
    cancel, pieces = threading.Event(), []
    for piece in with_model(read(1), read(2), DONE).ask_streaming("what could this break?", "rename", cancel=cancel):
        pieces.append(piece)
        if piece == Status(text="read"):
            cancel.set()
    assert len(model_server.requests) == 1
    assert "Incomplete: it was cancelled" in pieces[-1].text
    assert pieces[-1].review.findings[0].verdict == "breaks"


def test_a_large_change_is_read_in_parts_riskiest_first(billing, with_model, model_server):
    billing.git("checkout", "-q", "rename")
    billing.commit({f"a{n}.py": "".join(f"value_{n}_{m} = float({m})\n" for m in range(40)) for n in range(6)})
    review = with_model(DONE, DONE, llm_parts=2).review("rename")
    assert "def load_invoice" in model_server.prompt(0)
    unread = [gap.path for gap in review.unchecked if "not read by the model" in gap.reason.en]
    assert "a5.py" in unread
    assert not [path for path in unread if path.startswith("billing/")]
    assert review.model.incomplete
    assert all(size(model_server.prompt(at)) <= 0.6 * 4096 for at in (0, 1))


def test_the_best_evidence_stands_at_the_two_ends_and_trims_are_recorded():
    dossier = Dossier(window=2048)
    for path, priority in [
        ("d", Priority.BACKGROUND),
        ("c", Priority.SIGNATURE),
        ("b", Priority.RULE),
        ("a", Priority.SUBJECT),
    ]:
        dossier.add(Citation(kind="code", path=path, start_line=1, end_line=1, quote="word " * 330), priority)
    user = dossier.messages("Instructions.", ["Finding F1", "old " * 900], "Question")[1]["content"]
    assert [line[:3] for line in user.split("\n")] == ["Fin", "Evi", "[4]", "[2]", "[3]", "Que"]
    assert [trim.partition(":")[0] for trim in dossier.trims] == ["memory", "background"]


@pytest.fixture
def sources(billing, open_assistant):
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])
    review = assistant.review("rename")
    return Sources(assistant.library, Resolver(assistant.checkout.snapshot(review.head)), review)


def test_the_tools(sources):
    for name, arguments, quoted in [
        ("search", {"query": "monthly export"}, "def monthly_export"),
        ("documents", {"query": "refund approval"}, "two finance managers"),
        ("read", {"path": "billing/export.py", "start": 6, "end": 999}, "timeout=30"),
        ("definitions", {"name": "load_invoice"}, "HTTPSConnection"),
        ("callers", {"name": "load_invoice"}, "card.debit"),
        ("blame", {"path": "billing/client.py", "start": 4, "end": 4}, "Rename"),
        ("history", {"path": "billing/export.py"}, "Add billing"),
        ("findings", {"id": "F1"}, "client.fetch_invoice"),
    ]:
        found = TOOLS[name](**arguments).run(sources)
        assert any(quoted in citation.quote for citation in found), name
        assert all(stands(sources.library.checkout, citation, sources.review.head) for citation in found), name


def test_the_tools_see_only_the_repository(sources, billing, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    for path in ["../outside.txt", str(tmp_path / "outside.txt"), ".git/config"]:
        for tool in (
            TOOLS["read"](path=path, start=1, end=1),
            TOOLS["blame"](path=path, start=1, end=1),
            TOOLS["history"](path=path),
        ):
            with pytest.raises(BadInput, match="no text file"):
                tool.run(sources)

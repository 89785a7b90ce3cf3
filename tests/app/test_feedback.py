import json

import pytest
from playwright.sync_api import expect

from app.evaluation.run import run_scenarios
from app.evaluation.scenario import read_scenarios
from app.feedback import make_scenario
from indexer.documents.batch import Upload
from kb.errors import BadInput
from reviewer.feedback import Feedback, corrected
from tests.app.browsing import press, say, visit
from tests.support import REFUNDS, free_port

APPROVAL = "Who has to approve a large refund?"


@pytest.mark.parametrize(
    ("question", "correction", "source", "document"),
    [
        (APPROVAL, "", "", REFUNDS),
        (APPROVAL, "", "missing.md", REFUNDS),
        (
            "In which currency are refund amounts stored?",
            "In dollars.",
            "",
            "# Refunds\n\nRefund amounts are stored in another currency: dollars.\n",
        ),
    ],
    ids=["refused", "with its source named", "wrong, and corrected"],
)
def test_a_down_vote_becomes_a_scenario_that_fails_until_the_document_is_added(
    billing, open_assistant, question, correction, source, document
):
    assistant = open_assistant(billing)
    feedback = Feedback(assistant, "local")
    item = feedback.send_vote(corrected(feedback.build_vote(assistant.ask(question).id, "down"), correction, source))
    scenarios = read_scenarios([make_scenario(assistant, feedback, item)])
    assert feedback.queue().items == []

    def passes():
        return run_scenarios(scenarios, assistant.options, billing.path).outcomes[0].passed

    assert not passes()
    assistant.add_documents([Upload("missing.md", document.encode())])
    assert passes()


def test_unanswered_questions_are_grouped_and_a_note_answers_them(billing, open_assistant):
    assistant = open_assistant(billing)
    feedback = Feedback(assistant, "cy")
    for question in (APPROVAL, "Whose approval does a big refund need?", "How tall is the Eiffel Tower?", "why F9?"):
        assert assistant.ask(question, owner="ann").refused
    assert feedback.queue().missing == []
    for topic in Feedback(assistant, "ann").queue().missing:
        for item in topic:
            Feedback(assistant, "ann").send_item(item.id)
    private = assistant.ask("When is the salary review?", owner="bo")
    assistant.conversations.remove(private.conversation, "bo")
    refunds, tower = feedback.queue().missing
    assert (len(refunds), len(tower)) == (2, 1)
    assert "ann" not in refunds[0].model_dump_json()
    with pytest.raises(BadInput, match="no trace"):
        assistant.traces.read(private.id, "bo")

    with pytest.raises(BadInput, match="right answer"):
        feedback.make_note(refunds[0])
    name = feedback.make_note(corrected(refunds[0], "Two finance managers approve a large refund.", ""))
    assert assistant.ask(APPROVAL).citations[0].path == name
    assert "Written by cy" in assistant.checkout.records.documents.text(name)
    assert feedback.queue().missing == [tower]


def test_a_vote_needs_the_right_to_read_and_a_scenario_something_to_check(billing, open_assistant):
    assistant = open_assistant(billing)
    answer = assistant.ask("In which currency are amounts stored?", owner="ann")
    with pytest.raises(BadInput, match="no answer"):
        Feedback(assistant, "bo").build_vote(answer.id, "down")
    assistant.conversations.share(answer.conversation, "ann", True)
    with pytest.raises(BadInput, match="Only the owner"):
        Feedback(assistant, "bo").build_vote(answer.id, "down")
    feedback = Feedback(assistant, "ann")
    with pytest.raises(BadInput, match="something to check"):
        make_scenario(assistant, feedback, feedback.send_vote(feedback.build_vote(answer.id, "down")))
    praised = feedback.send_vote(feedback.build_vote(answer.id, "up"))
    assert feedback.queue().items == [praised]
    assert read_scenarios([make_scenario(assistant, feedback, praised)])[0].turns[0].expect.cites == ["README.md"]


@pytest.mark.parametrize("is_pasted", [False, True])
def test_vote_holds_only_what_its_owner_included_until_the_conversation_is_deleted(billing, open_assistant, is_pasted):
    assistant = open_assistant(billing)
    own_feedback, team_feedback = Feedback(assistant, "ann"), Feedback(assistant, "bo")
    patch = billing.git("diff", "main", "rename") + "\n"
    billing.git("branch", "-D", "rename")
    first = assistant.ask(*([patch] if is_pasted else ["what breaks?", patch]), owner="ann")
    assistant.ask("When is the salary review?", conversation=first.conversation, owner="ann")
    last = assistant.ask("why F1?", conversation=first.conversation, owner="ann")

    for answer in (first, last):
        own_feedback.send_vote(own_feedback.build_vote(answer.id, "down"))
    visible = team_feedback.queue().model_dump_json()
    assert "why F1?" in visible and "salary" not in visible and "diff --git" not in visible

    own_feedback.send_vote(own_feedback.build_vote(last.id, "down", include_earlier=True, include_patch=True))
    visible = team_feedback.queue().model_dump_json()
    assert "salary" in visible and "diff --git" in visible

    list(assistant.retry(last.id, "ann"))
    assert len(team_feedback.queue().items) == 2
    assistant.conversations.remove(first.conversation, "ann")
    assert assistant.checkout.records.db.value("SELECT count(*) FROM feedback") == 0


def test_a_wrong_answer_is_traced_corrected_and_counted_in_the_page(billing, serve, page):
    server = serve(billing)
    answer = say(visit(page, server.url), APPROVAL)
    press(answer, "How did you get this?")
    expect(page.locator("#evidence")).to_contain_text("threshold")
    press(answer, "Wrong")
    page.locator("#evidence textarea").fill("Two finance managers approve a large refund.")
    press(page.locator("#evidence"), "Send to the team")
    expect(page.locator("#evidence textarea")).to_have_count(0)

    page.get_by_role("tab", name="Feedback").click()
    expect(page.locator("#feedback .item")).to_have_count(2)  # the vote, and the missing document
    press(page.locator("#feedback .item.breaks"), "Add as a note")
    expect(page.locator("#feedback").get_by_role("status")).to_contain_text("notes/who-has-to-approve")
    page.get_by_role("tab", name="Health").click()
    expect(page.locator("#health tr", has_text="Records")).to_contain_text("1 document")

    better = server.ask(APPROVAL)
    assert "Two finance managers" in better["text"]
    server.http.post("/api/feedback", json={"answer": better["id"], "vote": "up"}).raise_for_status()
    (item,) = server.http.get("/api/feedback").json()["items"]
    assert server.http.post(f"/api/feedback/{item['id']}/scenario", json={}).json()["scenario"].endswith(".yaml")
    counted = [line for line in server.http.get("/metrics").text.splitlines() if "vote_down" in line]
    assert [line.split()[-1] for line in counted if "_created" not in line] == ["1.0"]


def test_doctor_names_what_is_wrong_with_its_remedy(billing, tmp_path):
    def parts(**env):
        done = billing.knockon("doctor", "--format", "json", **env)
        return done.returncode, {part["name"]: part for part in json.loads(done.stdout)["parts"]}

    status, fresh = parts(KNOCKON_LLM_MODEL="main", KNOCKON_LLM_BASE_URL=f"http://127.0.0.1:{free_port()}/v1")
    assert (status, fresh["Index"]["state"], fresh["Language model"]["state"]) == (0, "degraded", "degraded")
    assert "knockon index" in fresh["Index"]["remedy"]
    assert "could not be reached" in fresh["Language model"]["detail"]

    billing.knockon("index")
    assert {part["state"] for part in parts()[1].values()} == {"ok", "off"}
    (tmp_path / "home/records.db").write_bytes(b"not a database" * 1000)
    status, damaged = parts()
    assert (status, damaged["Records"]["state"]) == (2, "down")

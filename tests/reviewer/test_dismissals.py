import pytest

from app.reports.conversation import conversation_markdown
from kb.errors import BadInput
from tests.chat_client import ChatClient

DISMISS = "dismiss F1 because the export is retired"


@pytest.fixture
def chat(billing, open_assistant):
    """F1 is the stale call in export.py, and F2 an unresolved merge conflict."""
    billing.git("checkout", "-q", "rename")
    billing.commit({"billing/tax.py": "<<<<<<< ours\nRATE = 1\n=======\nRATE = 2\n>>>>>>> theirs\n"})
    return ChatClient(open_assistant(billing), "rename")


def get_reasons(chat):
    return [waiver.why for waiver in chat.assistant.waivers.all()]


def test_dismissal_shows_findings_and_reason_then_applies_once(chat):
    prompt = chat.send("dismiss F1 and F2 because both are retired")
    assert prompt.asks_to_confirm and get_reasons(chat) == []
    for expected in ("F1 (breaks)", "F2 (breaks)", "Reason: both are retired"):
        assert expected in prompt.text
    chat.send(prompt.confirmation)
    waivers = chat.assistant.waivers.all()
    assert [waiver.why for waiver in waivers] == ["both are retired"] * 2
    assert "Already dismissed" in chat.send(prompt.confirmation).text
    assert "Nothing is awaiting" in chat.send("yes").text
    assert not chat.send("dismiss F1 because of something else").asks_to_confirm
    assert chat.assistant.waivers.all() == waivers


def test_chinese_dismissal_and_restoration(chat):
    chat.send(chat.send("把 F1 和 F2 忽略掉，因为即将下线").confirmation)
    assert get_reasons(chat) == ["即将下线"] * 2
    assert "已恢复：F1" in chat.send("恢复 F1").text
    assert "未被忽略：F1" in chat.send("恢复 F1").text
    assert len(get_reasons(chat)) == 1


def test_only_the_next_message_of_a_person_confirms(chat):
    for messages in (
        ["忽略它会怎么样？"],
        ["can I dismiss F1?"],
        ["dismiss F1 and F2"],
        ["dismiss F1 and F9 because they are old"],
        ["dismiss F1 because it is old and F2 because it is new"],
        [DISMISS, "no"],
        [DISMISS, "why F1?"],
        [DISMISS, "Yes, run them"],
        [DISMISS, "yes, dismiss F2"],
        [DISMISS, "Yes, dismiss F1 (0000000)"],
    ):
        for message in [*messages, "yes"]:
            chat.send(message)
        assert get_reasons(chat) == [], messages
    assert chat.send(DISMISS, attended=False).refused
    chat.send(DISMISS)
    assert chat.send("yes", attended=False).refused
    assert get_reasons(chat) == []


def test_confirmation_for_an_old_head_is_not_carried_out(chat, billing):
    chat.send(DISMISS)
    billing.commit({"README.md": "Another push.\n"})
    answer = chat.send("yes")
    assert answer.refused and "moved from" in answer.text and "Nothing was dismissed" in answer.text
    assert get_reasons(chat) == []


def test_undo_reverts_only_the_waivers_of_that_turn(chat):
    assistant = chat.assistant
    first, second = chat.review.findings[:2]
    chat.send("dismiss F1 and F2 because they are old")
    by_ann = assistant.waivers.give(second, "ann", "Generated")
    dismissal = chat.send("yes")
    assistant.conversations.undo(chat.send("why F1?").id)
    assert len(get_reasons(chat)) == 2
    assistant.conversations.undo(dismissal.id)
    assert assistant.waivers.all() == [by_ann]

    dismissal = chat.send("yes")
    by_bo = assistant.waivers.give(first, "bo", "Checked it myself")
    assistant.conversations.undo(dismissal.id)
    assert assistant.waivers.all() == [by_ann, by_bo]

    restoration = chat.send("restore F1")
    assert assistant.waivers.all() == [by_ann]
    assistant.conversations.undo(restoration.id)
    assert assistant.waivers.all() == [by_ann, by_bo]


def test_retry_repeats_no_action(chat):
    chat.send(DISMISS)
    for message in ("yes", "restore F1"):
        with pytest.raises(BadInput, match="cannot repeat"):
            list(chat.assistant.retry(chat.send(message).id))
    *_, prompt = chat.assistant.retry(chat.send(DISMISS).id)
    assert prompt.asks_to_confirm and get_reasons(chat) == []


def test_stored_answers_show_the_current_waivers(billing, open_assistant):
    chat = ChatClient(open_assistant(billing), "rename")
    waivers = chat.assistant.waivers

    def read_conversation():
        exchanges = chat.assistant.conversations.exchanges(chat.conversation)
        return [exchange.answer for exchange in exchanges], conversation_markdown(exchanges)

    chat.send(DISMISS)
    chat.send("yes")
    assert "no break was found" in chat.send("check again").text
    answers, markdown = read_conversation()
    assert "F1 · breaks" not in markdown
    assert not answers[0].review.reaches("breaks") and "the export is retired" in answers[0].text

    waivers.withdraw(waivers.all()[0].fingerprint)
    answers, markdown = read_conversation()
    assert markdown.count("F1 · breaks") == 2 and "F1 has been restored since" in markdown
    assert "no break was found" not in (markdown + answers[-1].model_dump_json()).lower()
    assert set(answers[-1].review.findings[0].citations) <= set(answers[-1].citations)


def test_restore_with_any_further_text_needs_a_confirmation(chat):
    chat.assistant.waivers.give(chat.review.findings[0], "ann", "Retired")
    for message in ("restore F1 as soon as Sam agrees", "restore F1, no wait", "恢复F1，算了还是不要了"):
        assert chat.send(message).asks_to_confirm and get_reasons(chat) == ["Retired"], message
    assert chat.send("yes, dismiss F1").refused
    chat.send("restore F1 - tomorrow")
    assert chat.send("no").text == "Nothing was restored."
    chat.send("restore F1 - tomorrow")
    assert chat.send("yes", attended=False).refused and get_reasons(chat) == ["Retired"]
    restoration = chat.send(chat.send("restore F1 for now").confirmation)
    assert restoration.performed_action and get_reasons(chat) == []


def test_question_about_a_waiver_gets_its_facts_and_its_effect(chat):
    chat.assistant.waivers.give(chat.review.findings[1], "ann", "Generated", "BILL-7")
    assert "Not dismissed: F1" in chat.send("what happens if I dismiss it").text
    assert "does not fail a review" in chat.send("if we waive F1 does CI go green").text
    answer = chat.send("who dismissed F2")
    assert answer.text.startswith("Dismissed by ann on 20") and "Reason: Generated (BILL-7)" in answer.text
    assert chat.send("谁把F2忽略了").text.startswith("已由 ann")


def test_pronoun_refers_to_the_finding_that_the_message_names(chat):
    assert "F1" in chat.send("that is intentional, mark it as accepted").confirmation
    assert "F2" in chat.send("the tax.py one is intentional, mark it as accepted").confirmation

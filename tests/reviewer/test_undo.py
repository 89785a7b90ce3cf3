from concurrent.futures import ThreadPoolExecutor

import pytest

from kb.errors import BadInput


@pytest.fixture
def assistant(billing, open_assistant):
    return open_assistant(billing)


@pytest.fixture
def answers(assistant):
    first = assistant.ask("main...rename")
    return first, assistant.ask("why?", conversation=first.conversation)


def get_answer_ids(assistant, answer):
    return [exchange.stored.id for exchange in assistant.conversations.exchanges(answer.conversation)]


def test_undo_of_an_older_turn_deletes_nothing(assistant, answers):
    with pytest.raises(BadInput, match="has newer turns"):
        assistant.conversations.undo(answers[0].id)
    assert get_answer_ids(assistant, answers[0]) == [answer.id for answer in answers]


def test_concurrent_undos_delete_one_turn(assistant, answers):
    first, second = answers
    removed_ids = []
    assistant.conversations.on_removal.append(removed_ids.extend)
    with ThreadPoolExecutor(4) as pool:
        questions = list(pool.map(assistant.conversations.undo, [second.id] * 4))
    assert sorted(questions, key=bool) == [None, None, None, "why?"]
    assert removed_ids == [second.id]
    assert get_answer_ids(assistant, first) == [first.id]
    assert assistant.conversations.undo(first.id) == "main...rename"
    assert assistant.conversations.undo(first.id) is None
    assert assistant.conversations.of("local") == []


def test_only_the_owner_can_undo_or_retry(assistant, answers):
    conversations = assistant.conversations
    answer = answers[1]
    assert conversations.undo(answer.id, "bo") is None
    with pytest.raises(BadInput, match="no answer") as error:
        conversations.get_exchanges_for_retry(answer.id, "bo")
    assert answer.conversation not in str(error.value)
    conversations.share(answer.conversation, "local", True)
    for action in (conversations.undo, conversations.get_exchanges_for_retry):
        with pytest.raises(BadInput, match="Only its owner"):
            action(answer.id, "bo")
    assert len(get_answer_ids(assistant, answer)) == 2


def test_retry_replaces_only_the_newest_turn(assistant, answers):
    conversations = assistant.conversations
    first, second = answers
    with pytest.raises(BadInput, match="has newer turns"):
        conversations.get_exchanges_for_retry(first.id)
    state = conversations.get_exchanges_for_retry(second.id)[-1].state
    replacement = second.model_copy(update={"id": "replacement"})

    third = assistant.ask("who calls it?", conversation=first.conversation)  # arrives while the retry runs
    with pytest.raises(BadInput, match="has newer turns"):
        conversations.add("local", "why?", replacement, state, in_place_of=second.id)
    conversations.undo(third.id)
    conversations.undo(second.id)
    with pytest.raises(BadInput, match="already been undone"):
        conversations.add("local", "why?", replacement, state, in_place_of=second.id)
    assert get_answer_ids(assistant, first) == [first.id]

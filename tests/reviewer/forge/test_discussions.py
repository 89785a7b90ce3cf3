import pytest

from kb.types import silent
from reviewer.chat.mentions import find_mentions
from reviewer.chat.state import State
from reviewer.forge.discussions import past_discussions
from reviewer.llm.dossier import Dossier
from reviewer.llm.parts import furnish, parts_of_change

gitlab_only = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def test_importing_twice_adds_each_discussion_once(forge, assistant):
    for number in (1, 2, 3, 4):
        forge.open_request(number, "rename", f"Change {number}", merged=True)
        forge.comment(number, f"The ledger closes at {number} pm.")
    forge.comment(4, "<!-- knockon:summary -->\n\nOur own review")
    forge.comment(7, "Still open")

    def imported(limit):
        return assistant.add_documents(past_discussions(assistant.reviews.forges, limit, silent))

    forge.fail("GET .*/3/", 429, headers={"Retry-After": "3000"})
    stopped = imported(3)
    assert (len(stopped.added), "limits requests" in stopped.refused[0].reason) == (1, True)
    imported(3)
    assert sorted(d.name for d in assistant.documents()) == [f"discussions/billing-{n}.md" for n in (2, 3, 4)]
    (latest,) = past_discussions(assistant.reviews.forges, 1, silent)
    assert b"closes at 4 pm" in latest.content and b"Our own" not in latest.content
    assert assistant.search("ledger closes").hits[0].path.startswith("discussions/")


@gitlab_only
def test_the_command(forge, clone):
    forge.open_request(1, "rename", merged=True)
    forge.open_request(2, "rename", merged=True)
    forge.comment(1, "Worth keeping")
    forge.comment(2, "added 1 commit", system=True)
    done = clone.knockon("kb", "import-discussions", "--limit", 5, **forge.env)
    assert (done.returncode, done.stdout) == (0, "Imported 1 discussion, 1 new\n")


@gitlab_only
def test_the_chat_and_the_model_read_what_was_said(forge, assistant):
    forge.comment(7, "The nightly spreadsheet job still needs the old name.", "bob")
    forge.comment(7, "Looks fine.", "erin")
    forge.comment(7, "Only for members.", internal=True)
    first = assistant.ask("what could !7 break?")
    assert first.review.request.number == 7

    def quotes(question):
        return [c.quote for c in assistant.ask(question, conversation=first.conversation).citations if c.request]

    bob, erin = (comment["body"] for comment in forge.comments[:2])
    assert quotes("what did the reviewers say?") == quotes("讨论里说了什么？") == [bob, erin]
    assert quotes("any comments about the spreadsheet?") == [bob]
    assert quotes("what does the description of #7 say?") == ["It may come from the cache.\n\nSee above."]

    dossier, change = Dossier(8000), assistant.reviews.change(assistant.reviews.find("!7"))
    furnish(dossier, change, first.review, parts_of_change(change, first.review, dossier.room)[0])
    prompt = dossier.messages("", [], "")[1]["content"]
    assert "Name it load" in prompt and "from the cache" in prompt and bob in prompt


def test_a_hash_number_in_a_follow_up_is_a_request_only_on_github(forge, assistant):
    answer = assistant.ask("which tests cover #7?")
    assert (answer.head == forge.requests[7]["head"]) == (forge.kind == "github")


def test_a_requests_number_in_a_message(billing, open_assistant):
    assistant = open_assistant(billing)
    git, state = assistant.checkout.repository, State(review=assistant.review("rename"))
    code = assistant.reviews.change(assistant.reviews.find("rename")).after
    for message, change, doubtful, finding in [
        ("what could !412 break?", "!412", False, None),
        ("#412", "#412", False, None),
        ("is PR #412 safe?", "#412", False, None),
        ("check merge request 412.", "!412", False, None),
        ("审查!412的风险", "!412", False, None),
        ("what fixed #412?", "#412", True, None),
        ("review #1", "#1", True, None),
        ("why #1?", None, False, "F1"),
        ("explain finding #412", None, False, "F412"),
        ("what was issue #412?", None, False, None),
        ("where is #12ab34 or &#39; or x!=3 or a!4 used?", None, False, None),
    ]:
        found = find_mentions(message, state, git, lambda: code)
        assert (found.change, found.is_doubtful, found.finding) == (change, doubtful, finding), message

import pytest

from indexer.documents.batch import Upload
from indexer.git.history import recent_commits
from kb.phrase import language_of
from reviewer.chat.intents import read_intent
from reviewer.chat.suggestions import first_questions
from reviewer.options import Options
from tests.chat_client import load_models
from tests.support import BILLING, REFUNDS

# None of these is among the examples that intents are read from.
WORDINGS = {
    "review": [
        "could merging this blow anything up?",
        "is this PR risky?",
        "anything broken by my changes?",
        "look over this diff please",
        "这个分支合进去安全吗？",
        "帮我看看这次改动有没有问题",
    ],
    "why": [
        "how come it is flagged?",
        "so what?",
        "what's the harm?",
        "can you elaborate on that?",
        "is that a big deal?",
        "这个要紧吗？",
        "为啥会这样？",
        "能展开讲讲吗？",
    ],
    "show": [
        "can I look at the source?",
        "paste the snippet",
        "pull up that function",
        "let's see the code",
        "代码长什么样？",
        "让我看看源代码",
    ],
    "callers": [
        "anyone else using it?",
        "what other code invokes that?",
        "where else is this referenced?",
        "who depends on this function?",
        "还有哪里在用？",
        "别的模块会调它吗？",
    ],
    "tests": [
        "do we have a test for that?",
        "is this covered by tests?",
        "what should I run to check?",
        "有测试用例覆盖吗？",
        "要跑什么测试？",
    ],
    "history": [
        "when was this last edited?",
        "who was the last person to modify it?",
        "who authored that?",
        "上一次改动是啥时候？",
        "这段是谁提交的？",
    ],
    "design": [
        "does the spec allow this?",
        "what do the docs have to say?",
        "is that against our design?",
        "文档是怎么规定的？",
        "这和设计冲突吗？",
    ],
    "fix": [
        "how would you solve this?",
        "what's the remedy?",
        "any suggestion to correct it?",
        "ok, how do I sort that out?",
        "应该怎么修？",
        "有啥解决方案？",
    ],
    "search": [
        "why is the sky blue?",
        "how do I fix a flat tyre?",
        "who wrote Hamlet?",
        "show me a recipe for soup",
        "how long are backups kept?",
        "what does the design say about refunds?",
        "is it going to rain tomorrow?",
        "who calls the shots in the finance team?",
        "why does this project use SQLite?",
        "how does this service authenticate users?",
        "天空为什么是蓝色的？",
        "怎么修自行车？",
        "红楼梦是谁写的？",
        "退款需要谁审批？",
        "这个项目用什么数据库？",
    ],
}


@pytest.mark.parametrize(
    ("intent", "message"), [(intent, text) for intent, texts in WORDINGS.items() for text in texts]
)
def test_intents_in_the_users_own_words(models, intent, message):
    language, options = language_of(message), Options()
    name = options.embedder if language == "en" else options.multilingual_embedder
    assert read_intent(message, language, False, lambda: models.embedder(name)) == intent


@pytest.mark.parametrize("message", ["it upgrade and handler", "it rounding and taxes"])
def test_a_name_among_other_nouns_is_a_topic(models, message):
    assert read_intent(message, "en", True, lambda: models.embedder(Options().embedder)) == "search"


@pytest.fixture(scope="module")
def models(model_cache):
    return load_models(model_cache)


@pytest.fixture
def say(billing, open_assistant):
    """A conversation on a change with two findings: a stale caller, and a fix undone."""
    guard = '    if not request.idempotency_key:\n        raise ValueError("a charge needs an idempotency key")\n'
    charge = BILLING["billing/charge.py"]
    billing.commit({"billing/charge.py": charge.replace(guard, "")}, "Start charging")
    billing.commit({"billing/charge.py": charge}, "Fix a double charge when a retry races")
    billing.git("checkout", "-qb", "work")
    client = BILLING["billing/client.py"].replace("timeout=10", "*, deadline=None")
    billing.commit({"billing/charge.py": charge.replace(guard, ""), "billing/client.py": client})
    billing.git("checkout", "-q", "main")
    assistant = open_assistant(billing)
    design = "# Payments\n\n## Retries\n\nA charge is retried only with its idempotency key.\n"
    assistant.add_documents([Upload("payments.md", design.encode()), Upload("refunds.md", REFUNDS.encode())])
    first = assistant.ask("what could branch work break?")
    assert [finding.check for finding in first.review.findings[:2]] == ["call-misfit", "undone-fix"]
    return lambda message: assistant.ask(message, conversation=first.conversation)


def test_follow_ups_keep_their_focus(say):
    assert "TypeError" in say("why does F1 matter?").text
    assert "def fetch_invoice(invoice_id, *, deadline=None)" in say("show me the code").text
    assert {"billing/charge.py", "billing/export.py"} == {c.path for c in say("who else calls it?").citations}
    assert "test_monthly_export" in say("which tests cover it?").text
    assert "Add billing" in say("when did it last change?").text
    assert "Change the call at billing/export.py:6" in say("how do I fix it?").text
    assert "Keep the fix" in say("and the second one?").text
    assert "only with its idempotency key" in say("what does the design say?").text
    assert "billing/export.py:6" in say("who calls fetch_invoice?").text


def test_follow_ups_in_chinese(say):
    assert "的调用" in say("这个改动可能破坏什么？").text
    assert "可能重现" in say("第二个为什么重要？").text
    assert "TypeError" in say("那第一个呢？").text
    assert "only with its idempotency key" in say("这个改动违反了哪份设计文档？").text


def test_a_new_topic_drops_the_focus_and_an_unrelated_one_is_refused(say, billing):
    assert say("Why is the sky blue?").refused
    assert say("Who has to approve a large refund?").citations[0].path == "refunds.md"
    assert say("how do I fix it?").refused
    assert "There is no F99" in say("why F99?").text
    assert "TypeError" in say("why F1?").text

    # After a push, only a message with its own topic is refused.
    billing.git("checkout", "-q", "work")
    head = billing.commit({"README.md": "More.\n"})
    assert say("swapped everything over, have a peek").review.head == head
    billing.commit({"README.md": "Still more.\n"})
    answer = say("I pushed again. Who runs the cafeteria?")
    assert "moved from" in answer.notices[0] and answer.unanswered


def test_a_question_leans_on_the_last_topic(billing, open_assistant):
    assistant = open_assistant(billing)
    text = (
        "# Backups\n\n## Schedule\n\nBackups run every night at two.\n\n## Retention\n\nBackups are kept for 30 days.\n"
    )
    assistant.add_documents(
        [Upload("a.md", text.encode()), Upload("b.md", b"# Receipts\n\nReceipts are kept for 7 years.\n")]
    )
    conversation = assistant.ask("When do backups run?").conversation
    assert "30 days" in assistant.ask("how long are they kept?", conversation=conversation).citations[0].quote
    assert assistant.ask("is it going to rain tomorrow?", conversation=conversation).refused


def test_a_patch_pasted_into_the_chat(billing, open_assistant):
    answer = open_assistant(billing).ask(f"Is this safe?\n```diff\n{billing.git('diff', 'main', 'rename')}\n```")
    assert answer.review.findings[0].verdict == "breaks"


def test_each_suggested_question_gets_a_cited_answer(billing, open_assistant):
    assistant = open_assistant(billing)
    billing.commit({"billing/export.py": BILLING["billing/export.py"] + "\n"}, "Tidy the export")
    recent = recent_commits(assistant.checkout.repository, "HEAD", 5)
    for language in ("en", "zh"):
        history, callers, tests = (assistant.ask(q[language]) for q in first_questions(assistant.checkout, recent))
        assert [citation.quote for citation in history.citations] == ["Tidy the export", "Add billing"]
        assert callers.citations[0].path == tests.citations[0].path == "tests/test_export.py"

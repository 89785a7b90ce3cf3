import secrets
import sys

import pytest

from reviewer.assistant import Assistant
from reviewer.chat.commands import read_command

WORDINGS = {
    "prove": [
        "prove it",
        "Prove it!",
        "please run the tests",
        "run those tests on it",
        "证明一下",
        "跑一下测试",
        "运行测试",
    ],
    "confirm": ["yes", "Yes, run them", "go ahead", "确认", "好的"],
    "decline": ["no", "取消"],
    "rules": ["which rules apply?", "what team rules apply to this change?", "这个改动涉及哪些团队规则？"],
    "dependencies": ["which dependencies changed?", "any known vulnerabilities?", "改了哪些依赖？", "有没有漏洞？"],
    None: [
        "how do I run the tests?",
        "which tests should I run?",
        "does the CI run the tests on Windows?",
        "no retries are made, why?",
        "what are the rules for refunds?",
        "which dependencies does the docs build need?",
        "how does a user dismiss it?",
        "如何运行测试？",
        "退款有哪些规则？",
    ],
}


@pytest.mark.parametrize(("name", "message"), [(name, text) for name, texts in WORDINGS.items() for text in texts])
def test_a_command_is_read_from_its_words_alone(name, message):
    command = read_command(message)
    assert (command and command.name) == name


@pytest.fixture
def tax(repo, monkeypatch):
    """Its branch `rate` makes a test fail, in a way that no check can see."""
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    test = "from tax import tax\n\n\ndef test_tax():\n    assert tax(100) == 20\n"
    rules = "rules:\n  - id: cents\n    paths: ['*.py']\n    verdict: note\n    message: Keep amounts in cents\n"
    rules += "    guidance: Amounts are whole cents.\n"
    repo.commit({"tax.py": "def tax(n):\n    return n // 5\n", "test_tax.py": test, ".code-review-rules.yml": rules})
    repo.git("checkout", "-qb", "rate")
    repo.commit({"tax.py": "def tax(n):\n    return n // 4\n"})
    return repo


def test_tests_run_only_on_the_yes_that_follows_the_offer(tax, open_assistant):
    assistant = open_assistant(tax)
    talk = assistant.ask("what could this break?", "rate").conversation

    def say(message, **more):
        return assistant.ask(message, conversation=talk, **more)

    assert say("prove it", attended=False).refused
    assert say("prove it").asks_to_confirm
    assert say("no").text == "Nothing was run."
    assert say("prove it").asks_to_confirm
    assert "cents" in say("which rules apply?").text
    assert not say("yes").review
    assert assistant.checkout.records.audit.runs() == []

    say("prove it")
    assert [finding.check for finding in say("yes").review.findings if finding.verdict == "breaks"] == ["failing-test"]
    assert "assert 25 == 20" in say("why?").text
    assert "not checked for vulnerabilities" in say("any vulnerabilities?").text


def test_with_leave_to_run_tests_nobody_is_asked_and_the_model_may_run_them(tax, open_assistant, model_server):
    assert open_assistant(tax, run_tests="freely").ask("prove it", "rate").review.reaches("breaks")
    for leave, ran in (("ask", False), ("freely", True)):
        model_server.script = [{"tool": "prove"}, {"claims": []}]
        open_assistant(tax, run_tests=leave, llm_model=leave, llm_base_url=model_server.url).review("rate")
        assert ("25 == 20" in model_server.prompt()) is ran


def test_a_patch_is_offered_on_each_face_and_applies(billing, open_assistant):
    assistant = open_assistant(billing)
    talk = assistant.ask("what could this break?", "rename").conversation
    patch = assistant.ask("how do I fix F1?", conversation=talk).patch
    assert "client.load_invoice(row.id" in billing.knockon("review", "rename", "--fixes").stdout
    assert billing.knockon("fix", "F1", "--change", "rename").stdout == patch.diff
    assert billing.git("status", "--porcelain") == ""

    billing.git("checkout", "-q", "rename")
    (billing.path.parent / "fix.patch").write_text(patch.diff)
    billing.git("apply", "../fix.patch")
    assert not assistant.review().reaches("breaks")


def test_each_request_uses_the_options_that_are_current(tax, open_assistant, model_server):
    options = open_assistant(tax, run_tests="freely", llm_model="main", llm_base_url=model_server.url).options
    with Assistant(tax.path, lambda: options) as assistant:
        for run_tests, expected_to_run in (("ask", False), ("freely", True), ("ask", False)):
            options = options.model_copy(update={"run_tests": run_tests, "llm_model": secrets.token_hex(4)})
            model_server.script = [{"tool": "prove"}, {"claims": []}]
            assistant.review("rate")
            assert ("25 == 20" in model_server.prompt()) is expected_to_run
        options = options.model_copy(update={"sensitive_paths": ["*.py"]})
        assert "sensitive" in " ".join(f.title.en for f in assistant.review("rate", with_model=False).findings)

import pytest

from kb.phrase import language_of
from reviewer.chat.finding_intents import FindingIntents, has_own_topic, is_keyword_query
from reviewer.options import Options
from tests.chat_client import load_models

DISMISSALS = {
    "F2 is a false positive, we never call it that way": ("F2", "F2 is a false positive, we never call it that way"),
    "pls ignore F1 and F2 - legacy module": ("F1 and F2", "legacy module"),
    "can you drop F1? it's intentional": ("F1", "it's intentional"),
    "let's skip F2 since nobody uses that report": ("F2", "nobody uses that report"),
    "suppress both, the script isn't shipped": ("both", "the script isn't shipped"),
    "F1 is real, F2 is noise": ("F2", "F1 is real, F2 is noise"),
    "F2是误报，去掉吧": ("F2", "F2是误报"),
    "F1不用管，是故意这么写的": ("F1", "是故意这么写的"),
    "两个都忽略吧，测试代码而已": ("两个", "测试代码而已"),
}
OTHER_MESSAGES = [
    "is F2 a false positive",
    "F1 is not a false positive",
    "don't drop F1, it's intentional that we check it",
    "drop F1, if Sam agrees",
    "dismiss F1? no way",
    "I refuse to waive F1",
    "skipping F1 seems risky",
    "Bob wanted to dismiss F1 but I disagree",
    "fix F2 please",
    "F1能不能忽略",
    "F1不能不管",
    "我反对忽略F1",
    "忽略F1是不对的",
]


@pytest.fixture(scope="module")
def parse_command(model_cache):
    models = load_models(model_cache)
    names = {
        "en": Options.model_fields["embedder"].default,
        "zh": Options.model_fields["multilingual_embedder"].default,
    }

    def parse(message):
        intents = FindingIntents(message, lambda: models.embedder(names[language_of(message)]))
        return intents.parse_command(has_head_moved=False)

    return parse


def test_free_form_dismissal_has_targets_and_reason(parse_command):
    for message, expected in DISMISSALS.items():
        command = parse_command(message)
        assert command and (command.name, command.targets, command.reason) == ("dismiss", *expected), message


def test_question_negation_or_hypothetical_is_no_command(parse_command):
    assert [message for message in OTHER_MESSAGES if parse_command(message)] == []


def test_free_form_status_query(parse_command):
    for message in ("F2 should be gone now", "F2现在还在吗", "最新提交解决F2了没"):
        command = parse_command(message)
        assert command and (command.name, command.targets) == ("status", "F2"), message


def test_only_a_request_for_other_information_has_its_own_topic():
    for message in ("anything left after my push?", "rebased, how's it look", "push了，再跑一遍", "按你说的改了"):
        assert not has_own_topic(message) and not is_keyword_query(message), message
    for message in ("how do I push a docker image?", "I pushed a fix. Who owns payroll?", "推了。数据库怎么备份"):
        assert has_own_topic(message), message
    assert is_keyword_query("kubernetes ingress")

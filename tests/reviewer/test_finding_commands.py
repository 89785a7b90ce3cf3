import time

import pytest

from reviewer.chat.finding_references import resolve_finding_list
from reviewer.chat.recheck_commands import parse_recheck_command
from reviewer.chat.state import State
from reviewer.chat.waiver_commands import parse_waiver_command

# Model-labelled. "recheck" includes questions about a finding's status.
WORDINGS = {
    "dismiss": [
        "Waive F3 since we are deleting that module next sprint",
        "please dismiss F2: generated code",
        "ignore F1, it's only used in a dead script",
        "F2 is a false positive, dismiss it",
        "dismiss findings 1 and 3 because they're intentional",
        "let's waive F1 & F4 as nobody calls that endpoint",
        "Suppress F1 - tracked in JIRA-12",
        "mark F2 as a false positive",
        "I'd like to dismiss F1 because the caller is retired",
        "dismiss the second one because it is test data",
        "you can ignore F1, F2 and F3 because that service is gone",
        "ok dismiss this finding since it's expected",
        "dismiss F1 (legacy code)",
        "dismiss f1 and f2 because legacy",
        "忽略F1和F2，因为是有意的改动",
        "把 F3 忽略掉，这个接口已经没人用了",
        "请豁免 F2，原因：下周删除",
        "F1 是误报，忽略它",
        "F1 忽略掉吧，已经下线了",
        "帮我忽略第二个问题，因为只是测试数据",
        "忽略 F1、F2、F4，都是旧代码",
        "将 F2 标记为误报",
        "先忽略 F1 吧，理由是没有什么影响",
    ],
    None: [
        "can we waive F2?",
        "should I dismiss F1 because it's legacy",
        "what happens when I dismiss F1",
        "do not ignore F2",
        "never dismiss F1",
        "I wouldn't dismiss F1",
        "who dismissed F1?",
        "if I dismiss F1 does the gate pass",
        "dismiss F1?",
        "ignore F1 and show me F2",
        "ignore F1, what about F2",
        "how do I restore F1",
        "why was F1 ignored",
        "Bob said to dismiss F1 because it's old",
        "dismiss F1 if the tests pass",
        "ignore whitespace in the diff",
        "is it ok to ignore it",
        "how do I get F1 fixed?",
        "who fixed it last time?",
        "does the client check again after a timeout?",
        "when was it fixed?",
        "how can it be fixed",
        "where do we re-check the token?",
        "I pushed a fix, who calls it now?",
        "可以忽略 F1 吗",
        "忽略 F1 会有什么后果",
        "不要忽略 F2",
        "别忽略它",
        "忽略 F1 行不行",
        "如果忽略它，CI 能过吗",
        "为什么 F1 被忽略了",
        "忽略 F1 的话，门禁会通过",
        "F1 能不能忽略",
        "忽略 F1，会不会出问题",
        "怎么恢复 F1",
        "F1 怎么修复",
        "谁修复了它？",
        "超时后会重新检查吗？",
        "恢复备份的步骤是什么",
        "忽略它会怎么样？",
        "can I dismiss F1?",
        "don't dismiss F1",
        "what if we ignore it",
        "can you dismiss F1 because it is old?",
        "dismiss F1, but not F2",
        "fixed point arithmetic in billing",
        "applied migrations",
    ],
    "restore": [
        "restore F1",
        "un-dismiss F2 please",
        "bring F1 back",
        "withdraw the waiver on F3",
        "reopen F1 and F2",
        "恢复 F1",
        "取消忽略 F2",
        "撤销对 F1 的豁免",
        "把 F1 恢复",
    ],
    "recheck": [
        "I pushed a fix, check again",
        "just pushed, take another look",
        "re-review please",
        "can you check it again?",
        "Fixed it. Have another look",
        "I've updated the branch",
        "recheck",
        "review the latest commit again",
        "pushed a new commit - what's left?",
        "did my last push fix it?",
        "is F2 resolved now?",
        "has F1 been fixed",
        "is F1 still there?",
        "are F1 and F2 gone?",
        "is it still broken?",
        "did that fix F1?",
        "all fixed?",
        "I addressed F1, please verify",
        "rerun the review",
        "how about now?",
        "我推送了修复，再检查一下",
        "改好了，再看看",
        "重新审查",
        "已经修了，麻烦再查一遍",
        "F1 修好了吗？",
        "F2 还在吗",
        "F1 解决了没有",
        "现在还有问题吗？",
        "我更新了分支",
        "都修复了吗",
        "复查一下",
        "F1 是否已修复？",
    ],
}


@pytest.mark.parametrize("expected", WORDINGS)
def test_message_is_classified(expected):
    for message in WORDINGS[expected]:
        command = parse_waiver_command(message) or parse_recheck_command(message)
        assert (command and command.name.replace("status", "recheck")) == expected, message


@pytest.mark.parametrize(
    ("message", "expected_ids", "expected_reason"),
    [
        ("dismiss F2 and F3", ["F2", "F3"], ""),
        ("dismiss F2 and F3 because F5 covers them", ["F2", "F3"], "F5 covers them"),
        ("dismiss F2, 3 callers are retired", ["F2"], "3 callers are retired"),
        ("dismiss F2, F3 is the real cause", ["F2"], "F3 is the real cause"),
        ("dismiss F2 - 404 is expected", ["F2"], "404 is expected"),
        ("忽略 F2，3 个调用方都已下线", ["F2"], "3 个调用方都已下线"),
        ("dismiss findings 2, 3 and 5: legacy", ["F2", "F3", "F5"], "legacy"),
        ("waive F2-F5: see https://example.com/t?id=7", ["F2", "F3", "F5"], "see https://example.com/t?id=7"),
        ("dismiss the first one and the last one since they are old", ["F2", "F5"], "they are old"),
        ("dismiss all because it is a prototype", ["F2", "F3", "F5"], "it is a prototype"),
        ("忽略它，因为即将下线", ["F3"], "即将下线"),
    ],
)
def test_dismissal_targets_and_reason(message, expected_ids, expected_reason):
    ids = ["F2", "F3", "F5"]
    command = parse_waiver_command(message)
    assert resolve_finding_list(command.targets, State(listed_ids=ids), ids, ["F3"]) == expected_ids
    assert command.reason == expected_reason


def test_long_messages_do_not_cause_exponential_backtracking():
    start = time.process_time()
    for prefix in ("", "dismiss ", "dismiss F1", "忽略", "yes"):
        for unit in (" ", "F1, ", "F1 ", "ok ", "请", "那", "都", "-", "吗 "):
            message = prefix + unit * (10_000 // len(unit)) + "x"
            parse_waiver_command(message)
            parse_recheck_command(message[-300:])
    assert time.process_time() - start < 10

import json

import pytest

from kb.errors import BadInput
from tests.support import BILLING

EXPORT = BILLING["billing/export.py"]


@pytest.mark.parametrize(
    ("on_main", "on_branch", "holds"),
    [
        ({}, {"README.md": "Another push.\n"}, True),
        ({"billing/export.py": f"# The monthly export.\n\n{EXPORT}"}, {}, True),
        ({}, {"billing/export.py": EXPORT.replace("timeout=30", "timeout=60")}, False),
        ({"billing/audit.py": "from billing import client\n\nclient.fetch_invoice(1)\n"}, {}, False),
    ],
    ids=["another push", "a rebase that moves the line", "the cited line changes", "a new caller"],
)
def test_a_waiver_holds_until_its_evidence_changes(billing, open_assistant, on_main, on_branch, holds):
    assistant = open_assistant(billing)
    assistant.waivers.give(assistant.review("rename").findings[0], "ann", "The export is retired", "BILL-7")
    billing.commit(on_main)
    billing.git("checkout", "-q", "rename")
    billing.git("rebase", "main")
    billing.commit(on_branch)
    review = assistant.review("rename")
    assert review.reaches("breaks") is not holds
    assert [(f.id, f.waiver.who, f.waiver.ticket) for f in review.waived] == [("F1", "ann", "BILL-7")] * holds


def test_the_gate_honours_a_waiver_and_the_report_shows_it(billing, tmp_path):
    gate = ("review", "rename", "--fail-on", "breaks")
    (tmp_path / "review.json").write_text(billing.knockon(*gate, "--format", "json").stdout)
    assert billing.knockon("waivers", "add", "F9", "--why", "x", "--change", "rename").returncode == 2
    billing.knockon("waivers", "add", "f1", "--why", "Retired", "--review", tmp_path / "review.json")
    passed = billing.knockon(*gate)
    assert passed.returncode == 0
    assert "Besides what was dismissed" in passed.stdout
    assert "Retired" in passed.stdout
    fingerprint = json.loads((tmp_path / "review.json").read_text())["findings"][0]["fingerprint"]
    assert fingerprint in billing.knockon("waivers", "list").stdout
    billing.knockon("waivers", "remove", fingerprint)
    assert billing.knockon(*gate).returncode == 1


def test_only_a_person_dismisses_in_the_chat_and_with_a_reason(billing, open_assistant):
    assistant = open_assistant(billing)
    talk = assistant.ask("what could this break?", "rename").conversation
    assert assistant.ask("dismiss F1", conversation=talk).refused
    assert assistant.ask("dismiss F1 because it is retired", conversation=talk, attended=False).refused
    assert assistant.waivers.all() == []
    assistant.ask("忽略 F1，因为导出功能即将下线", conversation=talk)
    assistant.ask("确认", conversation=talk)
    assert [waiver.why for waiver in assistant.waivers.all()] == ["导出功能即将下线"]
    with pytest.raises(BadInput, match="limit"):
        assistant.waivers.give(assistant.review("rename").waived[0], "ann", "why " * 500)

"""`format_1_waivers.json` holds the waivers that version 49e36cc stored for every finding of `create_change`."""

import json
from pathlib import Path

import pytest

from indexer.documents.batch import from_paths
from kb.records.waivers import Waiver
from kb.secrets import mask

WAIVERS = json.loads(Path(__file__).with_name("format_1_waivers.json").read_text())
# Format 1 left the first of these in clear, masked the second, and masked the third as today.
ARGUMENTS = {
    "newly_masked": '"Server=db;Password=Xk29fLq81Zp0;"',
    "formerly_masked": 'tokenizer="cl100k_base"',
    "always_masked": 'password="Qm47vTz90Lc3"',
}
DESIGN = (
    "# Limits\n\nThe retry limit is at most 5 for the account with **Password:** Hb62nWy15Ks8 in staging.\n\n"
    'The upload quota is at most 20 with tokenizer="cl100k_base" in staging.\n'
)
TEAM_DOCUMENT = (
    "# Batches\n\nThe batch width is at most 30 for the account with **Password:** Jd83pXc26Vn4 in staging.\n"
)


def create_change(repo):
    library = "".join(f"def {name}(*args, **kwargs):\n    pass\n\n\n" for name in ARGUMENTS)
    calls = "".join(f"library.{name}({argument})\n" for name, argument in ARGUMENTS.items())
    before = {
        "library.py": library,
        "caller.py": f"import library\n\n{calls}",
        "auth/retry.py": 'retry_limit = 5; tokenizer="cl100k_base"\n',
        "quota.py": "upload_quota = 20\n",
        "batch.py": "batch_width = 30\n",
        "docs/design/limits.md": DESIGN,
    }
    repo.commit(before, "Start with ?token=Tg58rBn37Yw1 for the import")
    repo.git("checkout", "-qb", "change")
    after = {
        "library.py": "",
        "auth/retry.py": before["auth/retry.py"].replace("5", "9"),
        "quota.py": "upload_quota = 90\n",
        "batch.py": "batch_width = 70\n",
    }
    repo.commit(after)


@pytest.fixture
def assistant(repo, open_assistant, tmp_path):
    create_change(repo)
    assistant = open_assistant(repo)
    (tmp_path / "batches.md").write_text(TEAM_DOCUMENT)
    assistant.add_documents(from_paths([tmp_path / "batches.md"]))
    for waiver in WAIVERS:
        assistant.checkout.records.waivers.add(Waiver(**waiver))
    return assistant


def test_every_stored_waiver_still_matches_and_can_be_withdrawn(assistant):
    review = assistant.review("main...change")
    assert review.findings == []
    assert {finding.fingerprint for finding in review.waived} == {waiver["fingerprint"] for waiver in WAIVERS}
    quotes = "\n".join(citation.quote for finding in review.waived for citation in finding.citations)
    assert "cl100k_base" in quotes
    assert "Password=[masked];" in quotes
    assert mask(quotes) == quotes
    assert assistant.waivers.applied(review).findings == []
    for finding in review.waived:
        assistant.waivers.withdraw(finding.fingerprint)
    assert assistant.review("main...change").waived == []


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_stored_waiver_lapses_when_its_line_changes(assistant, repo, name):
    caller = (repo.path / "caller.py").read_text()
    repo.commit({"caller.py": caller.replace(f"{name}(", f"{name}(1, ")})
    review = assistant.review("main...change")
    assert [finding.subject.name for finding in review.findings if finding.verdict == "breaks"] == [name]

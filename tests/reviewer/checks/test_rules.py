import pytest
from typer.testing import CliRunner

from app.commands.rules import commands
from indexer.documents.batch import from_paths
from kb.errors import BadInput
from reviewer.evidence import stands
from reviewer.llm.dossier import Dossier
from reviewer.llm.parts import furnish, parts_of_change
from reviewer.rules.citing import rules_for
from reviewer.rules.loading import RULES_FILE
from tests.support import REFUNDS, cited

RULES = """\
rules:
  - id: timeouts
    paths: [src/, "!src/cli/"]
    verdict: breaks
    message: {en: Give every request a timeout, zh: 每个请求都要设置超时}
    document: docs/http.md#time-limits
    language: python
    rule:
      pattern: get($$$)
      not: {has: {kind: keyword_argument, regex: ^timeout, stopBy: end}}

  # For the model.
  - id: refunds
    paths: billing/**
    guidance: A large refund needs two approvals.
    document: refunds.md#approval
"""
START = {RULES_FILE: RULES, "docs/http.md": "# HTTP\n\nIntro.\n\n## Time limits\n\nNo request may hang.\n"}
FILLER = "".join(f"v{n} = {n}\n" for n in range(9))


@pytest.mark.parametrize(
    ("before", "after", "places"),
    [
        ({}, {"src/a.py": "get(a)\nget(b, timeout=1)\n", "src/cli/b.py": "get(a)\n", "c.py": "get(a)\n"}, [1]),
        ({"src/a.py": "get(a)\n"}, {"src/a.py": "get(a)\nx = 1\nget(a)\n"}, [3]),
        ({"src/a.py": "get(\n  a,\n  timeout=1,\n)\n"}, {"src/a.py": "get(\n  a,\n)\n"}, [1]),
        ({"src/cli/b.py": FILLER + "get(a)\n"}, {"src/cli/b.py": FILLER, "src/a.py": "get(a)\n"}, [1]),
        ({"src/a.py": "get(\n  a,\n)\n"}, {"src/a.py": "get(\n  a,\n  b,\n)\n"}, []),
        ({"src/a.py": "get('a')\n" + FILLER}, {"src/a.py": FILLER + 'if x:\n    get(\n      "a",\n    )\n'}, []),
        ({"src/b.py": FILLER + "get(a)\n"}, {"src/b.py": FILLER, "src/a.py": "get(a)\n"}, []),
        ({"src/b.py": FILLER + "get(a)\n"}, {"src/b.py": None, "src/a.py": FILLER + "get(a)\nx = 1\n"}, []),
        ({}, {RULES_FILE: "disable: []\n", "src/a.py": "get(a)\n"}, [1]),
        ({RULES_FILE: RULES.replace("\n", "\r\n").encode("utf-16")}, {"src/a.py": "get(a)\n"}, [1]),
        ({RULES_FILE: RULES + "disable: [timeouts]\n"}, {"src/a.py": "get(a)\n"}, []),
    ],
)
def test_only_what_the_change_introduces(review_of, before, after, places):
    assert cited(review_of(START | before, after)) == {f"src/a.py:{line}" for line in places}


def test_a_finding_cites_the_code_the_rule_and_its_document(review_of, repo, open_assistant):
    review = review_of(START, {"src/a.py": "get(a)\n"})
    finding = review.findings[0]
    assert finding.title.zh == "每个请求都要设置超时（规则 `timeouts`）"
    places = [(c.path, c.start_line, c.end_line) for c in finding.citations]
    assert places == [("src/a.py", 1, 1), (RULES_FILE, 2, 10), ("docs/http.md", 7, 7)]
    assert all(stands(open_assistant(repo).checkout, citation, review.head) for citation in finding.citations)
    assert review.unchecked == []


def test_a_broken_file_is_listed_and_the_defaults_still_apply(review_of):
    review = review_of({RULES_FILE: "rules:\n\t- a\n"}, {"a.py": "requests.get(a, verify=False)\n"})
    assert cited(review, "may-break") == {"a.py:1"}
    assert [(gap.path, "line 2" in gap.reason.en) for gap in review.unchecked] == [(RULES_FILE, True)]


def test_guidance_is_for_the_model_and_its_own_paths(review_of, repo, open_assistant, tmp_path):
    review = review_of(START, {"billing/a.py": "x = 1\n", "other.py": "y = 2\n"})
    assert [gap.reason.en for gap in review.unchecked] == ["guidance needs a model: refunds"]
    assistant = open_assistant(repo, llm_model="any")
    (tmp_path / "refunds.md").write_text(REFUNDS)
    assistant.add_documents(from_paths([tmp_path / "refunds.md"]))
    assert assistant.review("main...change", with_model=False).unchecked == review.unchecked
    change = assistant.reviews.change(assistant.reviews.find("main...change"))
    ((said, (rule, document)),) = rules_for(change)
    assert (said.en, rule.start_line) == ("`refunds`: A large refund needs two approvals.", 13)
    assert document.team and "500 euros" in document.quote and stands(assistant.checkout, document, None)
    given = {}
    for part in parts_of_change(change, review, room=0):
        furnish(dossier := Dossier(8000), change, review, part)
        given[part.paths[0]] = "two approvals" in dossier.messages("", [], "")[1]["content"]
    assert given == {"billing/a.py": True, "other.py": False}


def test_an_uncommitted_rule_is_listed_and_replayed(repo):
    def run(*arguments):
        return CliRunner().invoke(commands, [*arguments, "--repo", str(repo.path)])

    first = repo.commit({"src/a.py": "get(a)\n"}, "Fetch")
    repo.commit({"src/a.py": "if x:\n    get(a)\n"}, "Indent")
    repo.write({RULES_FILE: RULES + "disable: [sql-injection]\n"})
    states = [line.split()[:3] for line in run("list").stdout.splitlines()[:3]]
    assert states == [
        ["timeouts", "team", "breaks"],
        ["refunds", "team", "guidance"],
        ["sql-injection", "default", "off"],
    ]
    assert run("test", "timeouts").stdout.splitlines() == [
        f"{first[:7]} 2024-01-01 Fetch",
        "    timeouts  src/a.py:1   get(a)",
        "timeouts: 1 place in 1 of 2 commits",
    ]
    assert "timeouts: 0 places in 0 of 1 commit" in run("test", "--commits", "1").stdout
    assert all(isinstance(run("test", name).exception, BadInput) for name in ("refunds", "nope"))
    repo.write({RULES_FILE: "rules: 1\n"})
    assert run("test").exit_code == 2

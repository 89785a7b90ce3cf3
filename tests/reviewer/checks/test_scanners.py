import json
import subprocess
import sys

import pytest

from kb.errors import BadInput
from reviewer.checks.scanners import scanner_results
from reviewer.findings import Finding

PATH = "src/my 账单.py"
URI = "src/my%20%E8%B4%A6%E5%8D%95.py"
SECRET = "r8Kq" + "2vLm9Zt4"
BEFORE = "import os\nprint(old)\n"
AFTER = f'import os\nimport sys\nimport re\nif os:\n    print(old)\npassword = "{SECRET}"\n'
RULE = {"id": "R1", "defaultConfiguration": {"level": "note"}, "messageStrings": {"m": {"text": "{0} is {{bad}}"}}}


@pytest.fixture
def change(repo, open_assistant):
    repo.commit({PATH: BEFORE, "other.py": "import os\n"})
    reviews = open_assistant(repo).reviews
    return reviews.change(reviews.find(repo.commit({PATH: AFTER})))


def result(line=2, where=None, **more):
    place = {"artifactLocation": where or {"uri": URI}, "region": {"startLine": line, "snippet": {"text": "invented"}}}
    return {"ruleId": "R2", "message": {"text": "Bad"}, "locations": [{"physicalLocation": place}]} | more


def scan(change, *results, **more):
    tool = {"driver": {"name": "Scan", "rules": [RULE]}, "extensions": [{"rules": [RULE | {"id": "X1"}]}]}
    log = {"version": "2.1.0", "runs": [{"tool": tool, "results": results} | more]}
    return scanner_results(change, json.dumps(log).encode("utf-16"))


def test_real_ruff_output(change, repo):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--output-format=sarif"]
    report = subprocess.run([*command, "--select=F"], cwd=repo.path, capture_output=True).stdout
    assert b"F821" in report and b"other.py" in report  # both are old
    (finding,) = scanner_results(change, report)
    assert (finding.verdict, finding.title.en) == ("may-break", "ruff F401: `sys` imported but unused (2 places)")
    assert [(c.path, c.quote) for c in finding.citations] == [(PATH, "import sys"), (PATH, "import re")]


def test_ways_to_name_a_file(change):
    bases = {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///ci/job/"}}
    for where in (
        {"uri": f"./{URI}", "uriBaseId": "%SRCROOT%"},
        {"uri": f"file:///builds/team/app/{URI}"},
        {"uri": f"file:/C:/app/{URI}"},
        {"uri": "C:\\app\\src\\my 账单.py"},
        {"uri": URI.removeprefix("src/"), "uriBaseId": "SRC"},
        {"index": 0},
    ):
        (found,) = scan(change, result(where=where), originalUriBaseIds=bases, artifacts=[{"location": {"uri": URI}}])
        assert [(c.path, c.quote) for c in found.citations] == [(PATH, "import sys")], where


def test_what_counts(change):
    in_extension = {"index": 0, "toolComponent": {"index": 0}}
    for given, expected in (
        (result(level="error"), ("may-break", "Scan R2: Bad")),
        (result(ruleId="R1"), ("note", "Scan R1: Bad")),
        (result(ruleId=None, ruleIndex=0, message={"id": "m", "arguments": ["x"]}), ("note", "Scan R1: x is {bad}")),
        (result(ruleId=None, rule=in_extension, message={"text": "From [here](1)"}), ("note", "Scan X1: From here")),
        (result(suppressions=[{"kind": "external", "status": "rejected"}]), ("may-break", "Scan R2: Bad")),
        (result(1, baselineState="new"), ("may-break", "Scan R2: Bad")),
        (result(6, message={"text": f"Found {SECRET}"}), ("may-break", "Scan R2")),
        (result(suppressions=[{"kind": "inSource"}]), None),
        (result(baselineState="unchanged"), None),
        (result(kind="pass"), None),
        (result(1), None),
        (result(5), None),
    ):
        assert [(f.verdict, f.title.en) for f in scan(change, given)] == [expected] * bool(expected), given


def test_a_scan_that_proves_nothing_is_unchecked(change):
    trouble = {"toolExecutionNotifications": [{"level": "error", "locations": result()["locations"]}]}
    for (gap,), said in (
        (scan(change, invocations=[{"executionSuccessful": False}]), "did not finish"),
        (scan(change, results=None), "did not finish"),
        (scan(change, invocations=[trouble]), "trouble"),
        (scan(change, result(99)), "scan the head again"),
        (scan(change, result(where={"uri": "../elsewhere.py"})), "none of its results"),
        (scanner_results(change, b'{"version": "2.1.0", "runs": []}'), "no scan"),
    ):
        assert not isinstance(gap, Finding) and said in gap.reason.en
    assert scan(change) == []


def test_bad_input(change):
    for report, said in (
        (b"", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "not an object"),
        (b'{"version": "1.0.0", "runs": []}', "version"),
        (b'{"version": "2.1.0", "runs": [{}]}', "runs.0.tool"),
        (b" " * 50_000_001, "50 MB"),
    ):
        with pytest.raises(BadInput, match=rf"out\.sarif.*{said}"):
            scanner_results(change, report, "out.sarif")

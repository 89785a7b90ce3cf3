import json

import pytest

from reviewer.checks.dependencies import dependencies
from reviewer.checks.unread import unread_files
from reviewer.evidence import stands
from reviewer.findings import Finding
from tests.advisories import advisory, install

REMOVED, MAJOR, NOTE = "dependency-removed", "dependency-major", "dependencies"
PY, JS = {"app.py": "import os, yaml\n"}, {"src/a.js": "const a = require('a/sub')\n"}
GO = {"a.go": 'package a\nimport (\n\t"x.io/a/sub"\n)\n'}
RUST = {"src/lib.rs": "use a_b::C;\n"}


def pip(text):
    return {"requirements.txt": text + "\n"}


def npm(path="package.json", **wanted):
    return {path: json.dumps({"dependencies": wanted}, indent=1)}


def lock(versions, padding=""):
    packages = {f"node_modules/{name}": {"version": version} for name, version in versions.items()}
    return {"package-lock.json": json.dumps({"padding": padding, "packages": packages}, indent=1)}


def uv(wanted, locked):
    return {
        "pyproject.toml": f'[project]\ndependencies = ["pyyaml{wanted}"]\n',
        "uv.lock": f'[[package]]\nname = "pyyaml"\nversion = "{locked}"\n',
    }


def go(*required):
    return {"go.mod": "module m\n" + "".join(f"require {line}\n" for line in required)}


def cargo(line):
    return {"Cargo.toml": f"[dependencies]\n{line}\n"}


def pom(version):
    entry = f"<groupId>org.a</groupId><artifactId>a</artifactId><version>{version}</version>"
    return {"pom.xml": f"<project><dependencies><dependency>{entry}</dependency></dependencies></project>"}


@pytest.fixture
def checked(repo, open_assistant):
    def run(before, after):
        repo.commit(before)
        head = repo.commit(after)
        assistant = open_assistant(repo)
        change = assistant.reviews.change(assistant.reviews.find(head))
        results = [*dependencies(change), *unread_files(change)]
        findings = [result for result in results if isinstance(result, Finding)]
        for citation in [citation for finding in findings for citation in finding.citations]:
            assert change.head.text(citation.path) is None or stands(assistant.checkout, citation, head)
        return findings, [result.reason.en for result in results if result not in findings]

    return run


CASES = {
    "removed and imported": (PY | pip("PyYAML==5.0"), pip(""), [REMOVED]),
    "removed with its import": (PY | pip("PyYAML==5.0"), pip("") | {"app.py": "# import yaml\nimport yamlx\n"}, [NOTE]),
    "moved to another manifest": (PY | pip("PyYAML==5.0"), pip("") | uv("==5.0", "5.0"), []),
    "moved to setup.py": (PY | pip("PyYAML"), pip("") | {"setup.py": "setup(install_requires=['PyYAML'])"}, [NOTE]),
    "replaced by own module": (PY | pip("PyYAML"), pip("") | {"yaml.py": ""}, [NOTE]),
    "backport removed": ({"a.py": "import dataclasses\n"} | pip("dataclasses"), pip(""), [NOTE]),
    "backport with a dotted twin": (
        {"a.py": "import importlib.metadata\n"} | pip("importlib-metadata"),
        pip(""),
        [NOTE],
    ),
    "respelled": (PY | pip("PyYAML==5.0"), pip("pyyaml == 5.0"), []),
    "major": (PY | pip("PyYAML==5.0"), {"requirements.txt": "PyYAML==6.0\r\n".encode("utf-16")}, [MAJOR]),
    "minor": (PY | pip("PyYAML==5.0"), pip("PyYAML==5.4"), [NOTE]),
    "major for tests alone": ({"tests/test_a.py": "import yaml\n"} | pip("PyYAML==5"), pip("PyYAML==6"), [NOTE]),
    "calendar": ({"a.py": "import pytz\n"} | pip("pytz==2023.1"), pip("pytz==2024.1"), [NOTE]),
    "floor raised": (PY | pip("PyYAML>=5"), pip("PyYAML>=6"), [NOTE]),
    "ceiling raised": (PY | pip("PyYAML>=5,<6"), pip("PyYAML>=5,<7"), [MAJOR]),
    "ceiling raised, lock holds": (PY | uv("<6", "5.4"), uv("<7", "5.4"), [NOTE]),
    "lock moves in an open range": (PY | uv(">=5", "5.4"), uv(">=5", "6.0"), [MAJOR]),
    "0.x": (JS | npm(a="^0.3.0"), npm(a="^0.4.0"), [MAJOR]),
    "0.x patch": (JS | npm(a="^0.3.0"), npm(a="^0.3.9"), [NOTE]),
    "another's copy moves": (
        JS | npm(a="^1.0.0") | lock({"a": "1.0.0"}),
        lock({"a": "1.0.0", "b/node_modules/a": "2.0.0"}),
        [NOTE],
    ),
    "npm removed": (JS | npm(a="^1.0.0"), npm(), [REMOVED]),
    "workspace has its own": (JS | npm(a="^1.0.0") | npm("src/package.json", a="^1.0.0"), npm(a="^2.0.0"), [NOTE]),
    "hoisted": (JS | npm("src/package.json", a="^1.0.0"), npm("src/package.json") | npm(a="^1.0.0"), []),
    "masked version": (
        {"a.ts": "import j from 'jsonwebtoken'"} | npm(jsonwebtoken="^8.5.1"),
        npm(jsonwebtoken="^9.0.0"),
        [MAJOR],
    ),
    "go v2": (GO | go("x.io/a v1.0.0"), go("x.io/a/v2 v2.0.0") | {"a.go": 'package a\nimport "x.io/a/v2"\n'}, [MAJOR]),
    "go v2, old import left": (GO | go("x.io/a v1.0.0"), go("x.io/a/v2 v2.0.0"), [REMOVED, NOTE]),
    "go nested module": (GO | go("x.io/a v1.0.0", "x.io/a/sub v1.0.0"), go("x.io/a/sub v1.0.0"), [NOTE]),
    "cargo": (RUST | cargo('a-b = "0.3"'), cargo('a-b = "0.4"'), [MAJOR]),
    "cargo removed": (RUST | cargo('a-b = "0.3"'), cargo(""), [REMOVED]),
    "cargo own module": ({"src/lib.rs": "use crate::a_b::C;\n"} | cargo('a-b = "0.3"'), cargo(""), [NOTE]),
    "maven": ({"A.java": "import org.a.B;\n"} | pom("1.9"), pom("2.0"), [MAJOR]),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_moves(checked, before, after, expected):
    findings, _ = checked(before, after)
    assert [finding.check for finding in findings] == expected
    assert all(finding.verdict == ("note" if finding.check == NOTE else "may-break") for finding in findings)


def test_a_refresh_is_one_short_note_and_missing_data_is_said(checked):
    before, after = ({f"p{n}": version for n in range(300)} for version in ("1.0.0", "2.0.0"))
    (note,), (gap,) = checked(lock(before), lock(after))
    assert note.title.en == "Dependencies: locks new versions of 300 packages"
    assert "there is no local OSV copy (run `knockon osv update npm`)" in gap


@pytest.mark.parametrize(
    ("old", "new", "introduced"), [("4.0", "5.1", True), ("5.0", "5.1", False), ("5.1", "5.4", False)]
)
def test_only_an_introduced_vulnerability_is_reported(checked, tmp_path, old, new, introduced):
    copies = install(tmp_path, advisory("TEST-1", "PyPI", "pyyaml", "introduced 5.0", "fixed 5.4"))
    findings, gaps = checked(PY | uv(f"=={old}", old), uv(f"=={new}", new))
    found = [(f.title.en, [c.path for c in f.citations]) for f in findings if f.check == "vulnerability"]
    title = 'Brings in pyyaml 5.1, which has TEST-1 "Flaw in pyyaml", fixed in 5.4'
    dated = f"OSV copy of {copies.statuses()[0].dated}"
    assert found == [(f"{title} ({dated})", ["pyproject.toml", "app.py"])] * introduced
    assert introduced or dated in findings[0].title.en
    assert not gaps


def test_a_stale_copy_is_used_but_clears_nothing(checked, tmp_path):
    install(tmp_path, advisory("TEST-1", "npm", "b", "introduced 0", modified="2020-01-01T00:00:00Z"))
    (note,), (gap,) = checked(lock({"a": "1.0.0"}), lock({"a": "1.0.1"}))
    assert "OSV" not in note.title.en
    assert "2020-01-01 is stale" in gap


def test_a_lock_file_past_the_limit_on_other_files(checked, tmp_path):
    install(tmp_path, *(advisory(f"TEST-{n}", "npm", f"p{n}", "introduced 0", kind="SEMVER") for n in range(20)))
    findings, gaps = checked(lock({}), lock({f"p{n}": "1.0.0" for n in range(20)}, padding="x" * 2_100_000))
    assert [finding.check for finding in findings] == ["vulnerability"] * 6 + [NOTE]
    assert findings[5].title.en.startswith("15 more dependencies")
    assert (findings[0].citations[0].start_line, findings[0].citations[0].quote) == (5, '   "version": "1.0.0"')
    assert not gaps


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"dependencies": {', "could not be read: Expecting property name"),
        ('{"dependencies": ["a"]}', "could not be read: a value is missing or of the wrong type"),
        ("<<<<<<< HEAD\n", "could not be read: it has merge conflict markers"),
        ('{"main": "b.js",\n"dependencies": {"a": "^1.0.0"}}', "apart from its dependencies, not parsed"),
    ],
)
def test_what_was_not_read_is_unchecked_and_removes_nothing(checked, text, reason):
    findings, (gap,) = checked(JS | npm(a="^1.0.0"), {"package.json": text})
    assert not findings
    assert reason in gap


def test_a_range_with_no_lock_is_not_cleared(checked, tmp_path):
    install(tmp_path, advisory("TEST-1", "npm", "a", "introduced 0"))
    (note,), (gap,) = checked(npm(b="1.0.0"), npm(a="^1.0.0", b="1.0.0"))
    assert note.title.en == "Dependencies: adds a ^1.0.0"
    assert "no exact or locked version" in gap

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from typer.testing import CliRunner

from app.commands.osv import commands
from kb.errors import BadInput
from kb.osv.ecosystems import Ecosystem
from kb.osv.ranges import match
from kb.osv.update import update
from tests.advisories import advisory, install, pack

FLAW = advisory("TEST-1", "PyPI", "Left_Pad", "introduced 0", "fixed 2.0")


@pytest.mark.parametrize(
    ("ecosystem", "events", "expected"),
    [
        ("PyPI", "introduced 1.9, fixed 1.10", {"1.8": None, "1.9.0": "1.10", "1.10rc1": "1.10", "1.10": None}),
        ("PyPI", "introduced 0, last_affected 2.0", {"0a1": "", "2": "", "2.0.post1": None}),
        ("PyPI", "last_affected 2, introduced 2", {"1.9": None, "2": "", "2.1": None}),
        ("PyPI", "fixed 4, introduced 3, fixed 2, introduced 1", {"1": "2", "2.5": None, "3.5": "4", "4": None}),
        ("PyPI", "introduced 2, fixed 3, introduced 1, fixed 2", {"2": "3", "3": None}),
        ("PyPI", "introduced 1, limit 2", {"1.5": "", "2": None}),
        ("PyPI", "introduced 1, limit *", {"0.9": None, "9": ""}),
        ("npm", "introduced 1.0.0-beta.2, fixed 1.0.0", {"1.0.0-beta.1": None, "1.0.0-beta.11": "1.0.0"}),
        ("Go", "introduced 0, fixed 0.1.0", {"v0.0.0-20200101000000-abcdef123456": "0.1.0", "v0.1.0": None}),
        ("Go", "introduced 2.0.0, fixed 2.1.0", {"v2.0.0+incompatible": "2.1.0", "v2.1.0+incompatible": None}),
        ("crates.io", "introduced 0.0.0-0, fixed 0.10.2", {"0.9.9": "0.10.2", "0.10.2": None}),
        ("Maven", "introduced 2.0-beta9, fixed 2.15.0", {"2.0-alpha1": None, "2.0": "2.15.0", "2.15": None}),
        ("Maven", "introduced 0, last_affected 5.3.1", {"5.3.1.RELEASE": "", "5.3.1.Final": "", "5.3.1.1": None}),
    ],
)
def test_ranges(ecosystem, events, expected):
    (entry,) = advisory("X", ecosystem, "a", *events.split(", "))["affected"]
    found = {version: match(Ecosystem(ecosystem), version, entry) for version in expected}
    assert {version: result and result.fixed for version, result in found.items()} == expected


def test_lookup_merges_aliases_skips_the_withdrawn_and_admits_doubt(tmp_path):
    copies = install(
        tmp_path,
        FLAW | {"aliases": ["CVE-1"]},
        advisory("TEST-2", "PyPI", "left-pad", versions=["1.0.0"], aliases=["CVE-1"]),
        advisory("TEST-3", "PyPI", "left-pad", "introduced 0", withdrawn="2020-01-01T00:00:00Z"),
        advisory("TEST-4", "PyPI", "left-pad", "introduced 0", "fixed spring-edition"),
        advisory("TEST-5", "PyPI", "left-pad", "introduced 0", "fixed abcdef", kind="GIT", versions=["1.0.0"]),
        advisory("TEST-6", "PyPI", "left-pads", "introduced 0"),
    )
    found, undecided = copies.lookup(Ecosystem.PYPI, "LEFT.pad", "1.0")
    assert [(v.id, v.fixed) for v in found] == [("TEST-1", "2.0"), ("TEST-5", "")]
    assert undecided == ["TEST-4"]


def test_status_tells_missing_stale_and_damaged(tmp_path):
    install(tmp_path, advisory("TEST-2", "npm", "a", "introduced 0", modified="2020-05-06T00:00:00Z"))
    copies = install(tmp_path, FLAW)
    copies.path(Ecosystem.GO).write_text("not a database, though long enough to be taken for one")
    problems = [status.problem and status.problem.en.partition(" (")[0] for status in copies.statuses()]
    assert problems[:4] == [
        None,
        "the OSV copy of 2020-05-06 is stale",
        "the OSV copy cannot be read",
        "there is no local OSV copy",
    ]


@pytest.mark.parametrize("content", [b"<html>Sign in</html>", [], [{"id": "X"}], [advisory("X", "npm", "a")]])
def test_a_bad_archive_leaves_the_old_copy(tmp_path, content):
    copies = install(tmp_path, FLAW)
    if isinstance(content, bytes):
        (tmp_path / "mirror/PyPI/all.zip").write_bytes(content)
    else:
        pack(tmp_path / "mirror", "PyPI", content)
    with pytest.raises(BadInput, match="is not an archive of OSV advisories"):
        update(copies, Ecosystem.PYPI, str(tmp_path / "mirror"))
    assert [v.id for v in copies.lookup(Ecosystem.PYPI, "left-pad", "1")[0]] == ["TEST-1"]
    assert [path.name for path in copies.folder.iterdir()] == ["PyPI.db"]


def test_the_command_downloads_from_a_mirror_and_carries_on_past_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    pack(tmp_path / "mirror", "PyPI", [FLAW])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = CliRunner().invoke(
            commands, ["update", "npm", "pypi", "--from", f"http://127.0.0.1:{server.server_port}"]
        )
        server.shutdown()
    assert done.exit_code == 2
    assert "npm/all.zip answered 404" in done.stderr
    pypi, npm, *_ = CliRunner().invoke(commands, ["status"]).stdout.splitlines()
    assert pypi.endswith("advisories: 1")
    assert "no local OSV copy" in npm

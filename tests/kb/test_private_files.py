"""What knockon stores can be read by its owner alone, and no library reports its use."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from indexer.documents.batch import Upload
from tests.support import REFUNDS


@pytest.fixture
def home(tmp_path):
    """A home that exists already, under a permissive umask."""
    previous_umask = os.umask(0o022)
    (tmp_path / "home").mkdir()
    yield tmp_path / "home"
    os.umask(previous_umask)


def list_readable_by_others(home):
    return sorted(str(path.relative_to(home)) for path in home.rglob("*") if path.lstat().st_mode & 0o077)


def test_files_stored_through_python_are_private(billing, home, open_assistant):
    assistant = open_assistant(billing)
    assistant.add_documents([Upload("refunds.md", REFUNDS.encode())])
    assistant.library.complete()
    assistant.ask("what could this break?", "rename")
    assert list(home.glob("index/*/vectors/chroma/*.sqlite3"))
    assert list_readable_by_others(home) == []


def test_files_stored_by_a_server_are_private(billing, home, serve):
    server = serve(billing, KNOCKON_REPOS=json.dumps({"billing": f"file://{billing.path}"}), KNOCKON_TOKEN="a-token")
    server.http.post("/", data={"token": "a-token"})
    server.ask("what could this break?", change="rename")
    assert list(home.glob("repos/*/billing/README.md"))
    assert list_readable_by_others(home) == []


def test_files_of_an_older_home_become_private_and_other_files_are_left(billing, home, open_assistant):
    shutil.copyfile(Path(__file__).with_name("format_1") / "records.db", home / "records.db")
    (home / "index/other").mkdir(parents=True)
    for name in ("index/other/words-1.db", "traces.lock", "unrelated.txt"):
        (home / name).touch()
    open_assistant(billing).documents()
    assert list_readable_by_others(home) == ["unrelated.txt"]


@pytest.mark.parametrize("module", ["indexer.documents.convert", "reviewer.assistant", "app.cli", "kb.models.runtime"])
def test_telemetry_is_off_before_any_library_that_has_it_is_imported(module):
    script = f"""
import os, sys

def check_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), os.environ.get("HF_HUB_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(check_import)
import {module}
from indexer.documents.convert import document_text
document_text("a.html", b"<p>Some text.</p>")
"""
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    done = subprocess.run([sys.executable, "-P", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == "1 1\n", done.stderr

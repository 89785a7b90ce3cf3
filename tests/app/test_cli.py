import json
import subprocess
import sys

import pytest

from tests.support import KNOCKON, REFUNDS


def test_review_is_advisory_unless_gated(billing):
    advisory = billing.knockon("review", "rename")
    assert advisory.returncode == 0
    assert "billing/export.py:6" in advisory.stdout
    assert billing.knockon("review", "rename", "--fail-on", "breaks").returncode == 1
    assert billing.knockon("review", "rename", "--fail-on", "may-break").returncode == 1
    assert billing.knockon("review", "main...main", "--fail-on", "note").returncode == 0


def test_a_patch_from_a_file_or_standard_input(billing, tmp_path):
    patch = billing.git("diff", "main", "rename") + "\n"
    (tmp_path / "change.patch").write_text(patch)
    assert "billing/export.py:6" in billing.knockon("review", tmp_path / "change.patch").stdout
    assert "billing/export.py:6" in billing.knockon("review", "-", stdin=patch).stdout


def test_chat_keeps_the_change(billing):
    talk = billing.knockon("chat", "--change", "rename", stdin="what could this break?\nwho else calls it?\n")
    assert "billing/charge.py:8" in talk.stdout.partition("is used in")[2]


def test_documents_and_questions(billing, tmp_path):
    (tmp_path / "refunds.md").write_text(REFUNDS)
    billing.knockon("kb", "add", tmp_path / "refunds.md")
    assert not (tmp_path / "home/records.db-wal").exists()  # so a copy of the one file is whole
    assert "refunds.md" in billing.knockon("kb", "list").stdout
    assert billing.knockon("index").returncode == 0
    answer = json.loads(billing.knockon("ask", "Who approves a large refund?", "--format", "json").stdout)
    assert (answer["citations"][0]["path"], answer["degraded"]) == ("refunds.md", [])
    assert "refunds.md" in billing.knockon("search", "refund approval").stdout
    billing.knockon("kb", "remove", "refunds.md")
    assert billing.knockon("kb", "list").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["review", "nonesuch"], "", "not a branch, tag or commit"),
        (["review", "--", "--output=made"], "", "not a branch, tag or commit"),
        (["review", "-"], "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-other\n+text\n", "no context lines"),
        (["review", "https://forge.example/a/b/pull/1"], "", "not a remote of this repository"),
        (["review", "--repo", ".."], "", "not in a git checkout"),
        (["kb", "add", "nonesuch.md"], "", "nonesuch.md"),
        (["serve", "--host", "0.0.0.0"], "", "KNOCKON_TOKEN"),
    ],
)
def test_bad_input_gets_one_sentence_and_stores_nothing(billing, tmp_path, arguments, stdin, cause):
    done = billing.knockon(*arguments, stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not (tmp_path / "home").exists()


def test_a_repository_with_no_commits(repo):
    done = repo.knockon("review")
    assert done.returncode == 2
    assert "no commits" in done.stderr


def test_a_bad_setting_is_named(billing, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/settings.toml").write_text('chroma_url = "localhost"\n')
    assert "chroma_url" in billing.knockon("review").stderr
    assert billing.knockon("review", KNOCKON_CHROMA_URL="http://127.0.0.1:1").returncode == 0


@pytest.mark.parametrize("env", [{}, {"PYTHONPATH": "."}])
def test_nothing_in_a_reviewed_repository_runs(repo, tmp_path, env):
    witness = tmp_path / "ran"
    code = f"open({str(witness)!r}, 'a').write(__name__)\n"
    packages = ("app", "kb", "kb/vectors", "indexer", "retrieval", "reviewer", "chromadb")
    repo.commit({f"{package}/__init__.py": code for package in packages} | {"app/cli.py": code, "a.txt": "one\n"})
    repo.commit({".gitattributes": "* diff=own filter=own\n", "run.sh": f"#!/bin/sh\necho $0 >> {witness}\n"})
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / ".git/hooks/post-index-change").symlink_to("../../run.sh")
    for key in ("diff.own.textconv", "diff.external", "filter.own.clean", "core.fsmonitor"):
        repo.git("config", key, "./run.sh")
    repo.write({"kb/__init__.py": code + "x = 1\n", "a.txt": "two\n"})
    for command in (["review"], ["index"], ["ask", "what is x?"]):
        done = repo.knockon(*command, **env)
        assert (done.returncode, "Degraded" in done.stdout) == (0, False), done
    assert not witness.exists()


@pytest.mark.parametrize("arguments", [["--help"], ["kb", "list"], ["review", "rename"]])
def test_quick_commands_load_no_model_library(billing, arguments):
    command = [sys.executable, "-X", "importtime", KNOCKON, *arguments]
    imports = subprocess.run(command, cwd=billing.path, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "onnxruntime", "chromadb", "gradio", "openai"}


def test_control_characters_do_not_reach_the_terminal(repo):
    repo.commit({"a.py": "x = 1\n"}, "Start \x1b[2J here")
    repo.write({"a.py": "x = 2\n"})
    output = repo.knockon("review").stdout
    assert "[2J here" in output
    assert "\x1b" not in output

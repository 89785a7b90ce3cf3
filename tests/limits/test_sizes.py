"""Each input meets the real command, under a cap on memory and on processor time, which a busy machine cannot skew."""

import io
import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.support import KNOCKON, REFUNDS

MEMORY_BYTES, SECONDS = 800_000_000, 10
CAPPED = f"""
import os, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_BYTES}, {MEMORY_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS}, {SECONDS}))
os.execv(sys.argv[1], sys.argv[1:])
"""
DEEP = 20_000
NESTED = {
    "lists.py": "x = " + "[" * DEEP + "]" * DEEP,
    "sum.py": "x = " + "1 + " * DEEP + "1",
    "calls.js": "f(" * DEEP + ")" * DEEP,
    "blocks.go": "package p\nfunc f() " + "{" * DEEP + "}" * DEEP,
    "blocks.c": "void f() " + "{" * DEEP + "}" * DEEP,
    "blocks.rs": "fn f() " + "{" * DEEP + "}" * DEEP,
    "A.java": "class A { int x = " + "(" * DEEP + "1" + ")" * DEEP + "; }",
    "package.json": "[" * DEEP + "]" * DEEP,
    "pyproject.toml": "x = " + "[" * DEEP + "]" * DEEP,
}


def capped(repo, *arguments, stdin=""):
    command = [sys.executable, "-c", CAPPED, KNOCKON, *map(str, arguments)]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # or numpy reserves memory for each core
    done = subprocess.run(command, cwd=repo.path, env=env, input=stdin, capture_output=True, text=True)
    assert done.returncode in (0, 2) and "Traceback" not in done.stderr, (done.returncode, done.stderr[-2000:])
    assert len(done.stdout + done.stderr) < 100_000
    return done


def gigabyte(path):
    with path.open("wb") as file:
        file.truncate(10**9)
    return path


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_huge_documents_and_zip_bombs_are_refused_by_name(billing, tmp_path):
    folder = tmp_path / "documents"
    folder.mkdir()
    inner = zipped({"a.md": b"a " * 20_000_000})
    files = {
        "flat.zip": zipped({f"{number}.md": b"a " * 4_000_000 for number in range(15)}),
        "nested.zip": zipped({f"{number}.zip": inner for number in range(200)}),
        "many.zip": zipped({f"{number}.md": "a" for number in range(10_001)}),
        "office.docx": zipped({"word/document.xml": b"<w:p/>" * 20_000_000}),
        "script.html": b"<script>" + b"a();" * 5_000_000,
        "tags.html": b"<i>a</i>" * 2_500_000,
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    huge = [gigabyte(folder / name).name for name in ("huge.md", "huge.pdf", "huge.zip")]
    (folder / "refunds.md").write_text(REFUNDS)
    (folder / "deep.html").write_text("<div>" * DEEP + "Deep, but small enough to be read.")
    done = capped(billing, "kb", "add", folder)
    assert done.stdout == "Added documents/deep.html\nAdded documents/refunds.md\n"
    for name in [*files, *huge]:
        assert f"documents/{name.removesuffix('.zip')}" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [("review", "limit of 50 MB"), ("review rename --coverage", "limit of 50 MB"), ("kb import", "is damaged")],
)
def test_a_gigabyte_is_refused_unread(billing, tmp_path, command, cause):
    done = capped(billing, *command.split(), gigabyte(tmp_path / "huge"))
    assert done.returncode == 2
    assert cause in done.stderr


def test_huge_and_deep_files_are_skipped_and_the_rest_is_reviewed(billing):
    billing.git("checkout", "-q", "rename")
    billing.commit(NESTED | {"bundle.js": "a();" * 5_000_000})
    gigabyte(billing.path / "huge.py")
    done = capped(billing, "review", "--format", "json")
    review = json.loads(done.stdout)
    assert done.returncode == 2
    assert {gap["path"] for gap in review["unchecked"]} >= {*NESTED, "bundle.js", "huge.py"}
    assert "fetch_invoice" in review["findings"][0]["title"]


def test_a_huge_question_is_refused(billing):
    assert "limit of 10,000" in capped(billing, "ask", "why " * 30_000).stderr

import os
import shutil
import socket

import pytest

from indexer.git.repository import Repository
from kb.errors import BadInput, Unavailable
from kb.types import silent
from reviewer.proving.copies import write_copy
from reviewer.proving.prove import plan, prove
from tests.reviewer.proving.shop import DEARER, HARMLESS, PRICE, SHOP, TEST, failures, gaps, with_test

PROBES = """\
import os, socket
import pytest
from shop.price import total

@pytest.mark.parametrize("path", {paths!r})
def test_reads_nothing_outside(path):
    with pytest.raises(FileNotFoundError):
        open(path)

def test_reads_what_is_mounted_but_cannot_write_it():
    assert open({shared!r}).read() == "shared" and total(0) == 20
    with pytest.raises(OSError, match="Read-only"):
        open({shared!r}, "w")

def test_reaches_no_server():
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", {port}))

def test_has_none_of_the_environment():
    assert "SHOP_PASSWORD" not in os.environ
"""


def test_a_test_reaches_nothing_outside_its_copy(proved, repo, tmp_path, monkeypatch):
    private, shared = tmp_path / "user" / "private", tmp_path / "shared"
    private.parent.mkdir()
    private.write_text("private")
    shared.write_text("shared")
    monkeypatch.setenv("HOME", str(private.parent))
    monkeypatch.setenv("SHOP_PASSWORD", "private")
    (repo.path / "link").symlink_to(private)
    (repo.path / "venv").symlink_to(private.parent)
    repo.write({".env": "private"})
    paths = [str(private), "../user/private", "link", "venv/private", ".env", ".git/HEAD"]
    assert all((repo.path / path).is_file() for path in paths)
    with socket.create_server(("127.0.0.1", 0)) as server:
        probes = PROBES.format(paths=paths, shared=str(shared), port=server.getsockname()[1])
        review = proved(SHOP | {"tests/test_price.py": probes, ".gitignore": ".env"}, HARMLESS, test_mounts=[shared])
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        socket.create_connection(server.getsockname()).close()
    assert review.coverage.en.endswith("ran 9 tests in a sandbox, of which 9 passed"), gaps(review)


@pytest.mark.parametrize(
    ("line", "options", "gap"),
    [
        ("import time; time.sleep(600)", {"test_seconds": 0.5}, "timed out after 0.5 s"),
        ("bytearray(400 * 2**20)", {"test_memory_mb": 256}, "MemoryError"),
        ("print('x' * 2**21)", {"test_output_mb": 1}, "more than 1 MB"),
    ],
)
def test_meeting_a_limit_proves_nothing(proved, line, options, gap):
    review = proved(with_test(f"if total(0) == 25: exec({line!r})"), DEARER, **options)
    assert not failures(review) and gap in gaps(review) and not review.is_complete


@pytest.mark.parametrize(("script", "said"), [(None, "apt install bubblewrap"), ("echo no >&2; exit 1", "namespaces")])
def test_it_declines_without_a_sandbox(reviewed, tmp_path, monkeypatch, script, said):
    change, review = reviewed(SHOP, DEARER)
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for attempt in (lambda: plan(change, review), lambda: prove(change, review, "ann", silent)):
        with pytest.raises(BadInput, match=said):
            attempt()


@pytest.mark.parametrize(("home", "install"), [("lib", "pth"), ("lib", "hook"), ("src", "release")])
def test_the_copy_is_imported_however_the_project_is_installed(proved, repo, environment, home, install):
    source = repo.path / home
    shutil.copytree(environment, repo.path / ".venv", symlinks=True, copy_function=os.link)
    (packages,) = repo.path.glob(".venv/lib/*/site-packages")
    hook = (
        "import sys, importlib.machinery as m; sys.meta_path.append(type('F', (), {'find_spec': staticmethod("
        f"lambda name, *_, m=m: m.PathFinder.find_spec(name, [{str(source)!r}]))}}))"
    )
    files = {
        "pth": {"shop.pth": str(source)},
        "hook": {"shop.pth": hook},
        "release": {"shop/__init__.py": "", "shop/price.py": PRICE},
    }
    repo.write({packages / name: text for name, text in files[install].items()})
    price = f"{home}/shop/price.py"
    repo.commit({f"{home}/shop/__init__.py": "", price: PRICE, "tests/test_price.py": TEST, ".gitignore": ".venv"})
    repo.write({price: DEARER["shop/price.py"]})
    assert [finding.verdict for finding in failures(proved(None, None))] == ["breaks"]


def test_a_copy_has_the_real_bytes_and_no_link_that_leads_out(repo, tmp_path):
    files = {"a/text": b"$Format:%H$ $Id$\n", "utf16": "é".encode("utf-16"), "key": b'password = "hunter2hunter2X9"\n'}
    (tmp_path / "outside").write_text("")
    links = {"in": "a/text", "here": ".", "up": "../outside", "chain": "here/..", "abs": tmp_path, "loop": "loop"}
    for name, target in links.items():
        (repo.path / name).symlink_to(target)
    repo.write(files)
    (repo.path / "key").chmod(0o755)
    commit = repo.commit({".gitattributes": "a/* export-subst export-ignore ident eol=crlf filter=mark\n"})
    repo.git("config", "filter.mark.smudge", "echo filtered")
    (copy := tmp_path / "copy").mkdir()
    write_copy(Repository(repo.path), commit, copy)
    assert {name: (copy / name).read_bytes() for name in files} == files
    assert {name for name in links if (copy / name).is_symlink()} == {"in", "here"}
    assert os.access(copy / "key", os.X_OK) and not os.access(copy / "utf16", os.X_OK)


def test_a_file_that_the_clone_lacks_is_left_out_unless_it_is_needed(repo, tmp_path):
    commit = repo.commit({"film": "large", "kept": "small"})
    blob = repo.git("rev-parse", "HEAD:film")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    write_copy(Repository(repo.path), commit, tmp_path / "copy")
    assert os.listdir(tmp_path / "copy") == ["kept"]
    with pytest.raises(Unavailable, match="lacks 'film'"):
        write_copy(Repository(repo.path), commit, tmp_path / "other", {"film"})

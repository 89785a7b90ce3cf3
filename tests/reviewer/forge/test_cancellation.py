"""Timeouts and cancellation of git downloads and API calls, and git's minimum version."""

import os
import random
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from indexer.git.mirror import start_mirror, update_mirror
from indexer.git.repository import GitError, Repository
from kb.cancellation import CancelledError, cancellation_scope
from kb.errors import BadInput
from tests.support import KNOCKON, eventually

pytestmark = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
DEADLINE_SECONDS = 8  # below every timeout that would end these operations without cancellation


def find_git_processes(forge):
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if f"{forge.url}/{forge.path}.git" in (process.info["cmdline"] or [])]


def wait_until_git_exits(forge):
    eventually(lambda: not find_git_processes(forge), DEADLINE_SECONDS)


def call_in_scope(event, function, *arguments):
    with cancellation_scope(event):
        return function(*arguments)


@pytest.mark.parametrize("call", ["GET .*info/refs", "POST .*git-upload-pack"])
def test_silent_git_endpoint_times_out(forge, clone, open_assistant, call):
    forge.hang(call)
    with pytest.raises(BadInput, match=r"could not be fetched .*sent nothing for 0\.9 seconds"):
        open_assistant(clone, **forge.options, forge_timeout=0.3).review(forge.seven)
    wait_until_git_exits(forge)


def test_silent_ssh_transport_times_out_and_is_killed(forge, clone, tmp_path, monkeypatch):
    pid_file = tmp_path / "pid"
    monkeypatch.setenv("GIT_SSH_COMMAND", f"trap '' TERM; echo $$ > {pid_file}; exec sleep 60 #")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    repository = Repository(clone.path)
    repository.inactivity_timeout = 1
    with pytest.raises(GitError, match="sent nothing"):
        repository.download("ls-remote", "git@127.0.0.1:team/billing.git")
    pid = int(pid_file.read_text())
    eventually(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", DEADLINE_SECONDS)


def test_slow_clone_outlasts_the_inactivity_timeout(forge, billing, tmp_path):
    forge.private = False
    head = billing.commit({"data.txt": random.Random(0).randbytes(700_000).hex()})
    mirror = start_mirror(f"{forge.url}/{forge.path}.git", tmp_path / "mirror")
    mirror.inactivity_timeout = 2
    forge.fail("POST .*git-upload-pack", before=lambda: None)  # ls-refs
    forge.fail("POST .*git-upload-pack", drip_seconds=3)
    update_mirror(mirror)
    assert (mirror.head(), forge.faults[-1].times) == (head, 0)


def test_slow_api_reply_outlasts_the_inactivity_timeout(forge, clone, open_assistant):
    forge.fail("GET /api.*/7$", drip_seconds=2.5)
    assert open_assistant(clone, **forge.options, forge_timeout=0.7).reviews.find(forge.seven).lacking == ()


@pytest.mark.parametrize("call", ["GET /api", "GET .*info/refs", "POST .*git-upload-pack"])
def test_cancellation_aborts_a_hung_call(forge, clone, open_assistant, call):
    reviews = open_assistant(clone, **forge.options, forge_timeout=60).reviews
    arrived = forge.hang(call)
    event = threading.Event()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(call_in_scope, event, reviews.find, forge.seven)
        assert arrived.wait(30)
        assert bool(find_git_processes(forge)) == ("api" not in call)
        event.set()
        assert isinstance(future.exception(DEADLINE_SECONDS), CancelledError)
    wait_until_git_exits(forge)
    assert reviews.find(forge.seven).lacking == ()


def test_cancellation_aborts_a_rate_limit_wait(forge, assistant):
    forge.fail("GET /api", 429, headers={"Retry-After": "60"})
    forges = assistant.reviews.forges
    event = threading.Event()
    with forges.open(forges.main_project(), 90) as api, ThreadPoolExecutor() as pool:
        future = pool.submit(call_in_scope, event, api.details, 7)
        eventually(lambda: forge.calls)
        threading.Timer(0.3, event.set).start()
        assert isinstance(future.exception(DEADLINE_SECONDS), CancelledError)


def test_cancellation_aborts_a_fetch_that_waits_for_another(forge, clone):
    repository = Repository(clone.path)
    arrived = forge.hang("GET .*info/refs")
    first_event = threading.Event()
    second_event = threading.Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(call_in_scope, first_event, repository.fetch, "origin", "rename")
        assert arrived.wait(30)
        second = pool.submit(call_in_scope, second_event, repository.fetch, "origin", "rename")
        threading.Timer(0.2, second_event.set).start()
        assert isinstance(second.exception(DEADLINE_SECONDS), CancelledError)
        assert not first.done()
        first_event.set()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_the_command_and_its_git_processes(forge, clone, tmp_path, signal_number):
    arrived = forge.hang("GET .*info/refs")
    environment = os.environ | forge.env | {"KNOCKON_HOME": str(tmp_path / "home")}
    command = [KNOCKON, "review", forge.seven]
    # A shell's background job ignores SIGINT, and so would the child. A handler, unlike SIG_IGN, is not inherited.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, cwd=clone.path, env=environment, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, previous_handler)
    with process:
        assert arrived.wait(60)
        process.send_signal(signal_number)
        stderr = process.communicate(timeout=DEADLINE_SECONDS)[1]
    assert (process.returncode, stderr.strip()) == (128 + signal_number, "")
    wait_until_git_exits(forge)


@pytest.mark.parametrize("version", ["2.30.2", "2.9.5", "1.8.3.1", "2.24.3 (Apple Git-128)"])
def test_old_git_is_rejected_with_the_minimum_version(forge, billing, tmp_path, monkeypatch, version):
    executable = tmp_path / "git"
    executable.write_text(f"#!/bin/sh\necho 'git version {version}'\n")
    executable.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    expected = rf"^Git 2\.31 or later is required, and the git on PATH is {version[:4]}[\d.]+$"
    with pytest.raises(BadInput, match=expected):
        Repository(billing.path)
    with pytest.raises(BadInput, match=expected):
        start_mirror(forge.url, tmp_path / "mirror")

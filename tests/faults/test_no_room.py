"""A home that is read-only or full. Bubblewrap makes one, even for root."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import KNOCKON, REFUNDS


@pytest.fixture
def inside(billing):
    if not shutil.which("bwrap"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("bubblewrap is not installed")

    def run(mounts, script):
        command = ["bwrap", "--dev-bind", "/", "/", *map(str, mounts), "sh", "-c", f'k() {{ "$0" "$@"; }}; {script}']
        done = subprocess.run([*command, KNOCKON], cwd=billing.path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def home(billing, tmp_path):
    (tmp_path / "refunds.md").write_text(REFUNDS)
    assert billing.knockon("kb", "add", tmp_path / "refunds.md").returncode == 0
    return tmp_path / "home"


def test_a_read_only_home_with_nothing_in_it_still_reviews(inside, tmp_path):
    (home := tmp_path / "home").mkdir()
    done = inside(["--ro-bind", home, home], "k review rename")
    assert done.returncode == 0
    assert "billing/export.py:6" in done.stdout
    assert "full or read-only" in done.stdout + done.stderr


def test_a_read_only_home_answers_from_its_records_and_takes_no_more(inside, home):
    script = 'k ask "Who must approve a refund above 500 euros?" && k kb add README.md'
    done = inside(["--ro-bind", home, home], script)
    assert "two finance managers" in done.stdout
    assert "was not saved" in done.stdout
    assert done.returncode == 2
    assert "records.db cannot be written" in done.stderr.splitlines()[-1]


def test_a_full_disk_loses_nothing_and_works_again_once_there_is_room(inside, home, tmp_path):
    shutil.copytree(home, tmp_path / "saved")
    (tmp_path / "long.txt").write_text(" ".join(map(str, random.Random(0).sample(range(10**6), 30_000))))
    script = f"""cp -r ../saved/. {home}; cat /dev/zero > {home}/filler 2> /dev/null
        k review rename; echo "review $?"
        truncate -s -100K {home}/filler; k kb add ../long.txt; echo "first add $?"
        rm {home}/filler; k kb add README.md; echo "second add $?"; k kb list"""
    done = inside(["--size", 30_000_000, "--tmpfs", home], script)
    assert all(part in done.stdout for part in ("billing/export.py:6", "review 0", "first add 2", "second add 0"))
    assert "records.db cannot be written (database or disk is full)" in done.stderr
    listed = done.stdout.partition("second add")[2]
    assert "refunds.md" in listed and "README.md" in listed and "long.txt" not in listed


def test_read_only_home_of_format_1_opens_without_being_changed(inside, billing, tmp_path):
    (home := tmp_path / "home").mkdir()
    original = Path(__file__).parents[1] / "kb/format_1/records.db"
    shutil.copy(original, home)
    billing.git("remote", "add", "origin", "https://forge.example/team/billing.git")
    done = inside(["--ro-bind", home, home], "k kb versions refunds.md && k review rename --fail-on breaks")
    assert done.returncode == 0, done.stderr
    assert "(current)" in done.stdout and "The export is retired" in done.stdout
    assert (home / "records.db").read_bytes() == original.read_bytes()

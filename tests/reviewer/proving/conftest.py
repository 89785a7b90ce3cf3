import importlib.util
import os
import shutil
import venv
from pathlib import Path

import pytest

from kb.types import silent
from reviewer.proving.prove import prove


@pytest.fixture
def require():
    def required(what, found):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return required


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """With pytest and none of its plugins, which would double the time of each run."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        shutil.copytree(Path(importlib.util.find_spec(name).origin).parent, packages / name)
    (packages / "py.py").write_bytes(Path(importlib.util.find_spec("py").origin).read_bytes())
    return folder


@pytest.fixture
def reviewed(repo, open_assistant, environment, require, monkeypatch):
    """The change and its review. With `before` and `after` as None, the uncommitted work."""
    require("bubblewrap", shutil.which("bwrap"))
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))

    def made(before, after, name=None, **options):
        if before:
            repo.commit(before, "Start")
            repo.git("checkout", "-qb", "change")
            repo.commit(after, "Change")
        reviews = open_assistant(repo, **options).reviews
        commits = reviews.find(name)
        return reviews.change(commits), reviews.review(commits)

    return made


@pytest.fixture
def proved(reviewed):
    return lambda *sides, **options: prove(*reviewed(*sides, **options), "ann", silent)

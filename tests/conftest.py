import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from app.evaluation.scripted_model import ModelServer
from reviewer.assistant import Assistant
from reviewer.options import Options
from tests.support import BILLING, Repo, Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model_cache(request):
    """Kept between runs, since exporting a model takes ten seconds."""
    return request.config.cache.mkdir("models")


@pytest.fixture(autouse=True)
def private_environment(tmp_path, model_cache, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("KNOCKON_", "GIT_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KNOCKON_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KNOCKON_MODEL_CACHE", str(model_cache))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def billing(repo):
    """A small project. Its branch `rename` renames `fetch_invoice` and forgets the caller in export.py."""
    repo.commit(BILLING, "Add billing")
    repo.git("checkout", "-qb", "rename")
    renamed = ("billing/client.py", "billing/charge.py")
    repo.commit({path: BILLING[path].replace("fetch_invoice", "load_invoice") for path in renamed}, "Rename")
    repo.git("checkout", "-q", "main")
    return repo


@pytest.fixture
def open_assistant(tmp_path, model_cache):
    with ExitStack() as stack:

        def opened(repo, **options):
            options = {"home": tmp_path / "home", "model_cache": model_cache} | options
            return stack.enter_context(Assistant(repo.path, Options(**options)))

        yield opened


@pytest.fixture
def review_of(repo, open_assistant):
    """Commit `before` on main and `after` on a branch, and review the branch."""

    def reviewed(before, after):
        repo.commit(before, "Start")
        repo.git("checkout", "-qb", "change")
        repo.commit(after, "Change")
        return open_assistant(repo).review("main...change")

    return reviewed


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda repo, stderr=None, **env: stack.enter_context(Server(repo, env, stderr))


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])

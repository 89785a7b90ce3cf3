import pytest

from reviewer.forge.github import GitHub
from tests.forge_server import ForgeServer


@pytest.fixture(params=["gitlab", "github"])
def forge(request, billing, monkeypatch):
    """A private project with request 7 open. Its pages are short, so every list is paged."""
    monkeypatch.setattr(GitHub, "write_interval_seconds", 0)
    with ForgeServer(billing, request.param, private=True, page_size=2) as server:
        server.seven = server.open_request(7, "rename", "Name it load", "It may come from the cache.\r\n\r\nSee above.")
        yield server


@pytest.fixture
def clone(forge, tmp_path):
    return forge.clone(tmp_path / "clone")


@pytest.fixture
def assistant(forge, clone, open_assistant):
    return open_assistant(clone, **forge.options)

"""A checkout keeps its records, and takes none from another."""

import shutil

import pytest

from app.settings import Settings
from app.team import Team
from indexer.documents.batch import Upload
from kb.types import silent
from tests.support import BILLING, Repo

UPSTREAM = "git@forge.example:team/billing.git"
FORK = "https://forge.example/ann/billing.git"


@pytest.fixture
def add_document(open_assistant):
    return lambda repo, name: open_assistant(repo).add_documents([Upload(name, f"The text of {name}.".encode())])


@pytest.fixture
def list_documents(open_assistant):
    return lambda repo: [document.name for document in open_assistant(repo).documents()]


def clone(repo, path, url, *options):
    copy = Repo(path, clone=[*options, f"file://{repo.path}"])
    copy.git("remote", "set-url", "origin", url)
    return copy


@pytest.mark.parametrize(
    "commands",
    [
        [("remote", "set-url", "origin", "https://forge.example/finance/invoicing.git")],
        [("remote", "remove", "origin")],
        [("remote", "rename", "origin", "upstream"), ("remote", "add", "origin", FORK)],
        [("remote", "set-url", "origin", FORK), ("remote", "set-url", "origin", UPSTREAM)],
    ],
    ids=["new URL", "removed", "fork as origin", "changed and changed back"],
)
@pytest.mark.parametrize("is_moved", [False, True])
def test_records_stay_when_remotes_change(billing, open_assistant, add_document, tmp_path, commands, is_moved):
    billing.git("remote", "add", "origin", UPSTREAM)
    add_document(billing, "a.md")
    assistant = open_assistant(billing)
    assistant.waivers.give(assistant.review("rename").findings[0], "ann", "retired")
    if is_moved:
        billing.path = billing.path.rename(tmp_path / "moved")
    for command in commands:
        billing.git(*command)
        assistant = open_assistant(billing)
        assert [document.name for document in assistant.documents()] == ["a.md"]
    assert assistant.review("rename").waived


def test_new_clones_find_records_by_any_address_of_the_repository(billing, add_document, list_documents, tmp_path):
    add_document(billing, "a.md")
    billing.path = billing.path.rename(tmp_path / "moved")
    for number, url in enumerate([UPSTREAM, FORK]):
        billing.git("remote", "set-url" if number else "add", "origin", url)
        assert list_documents(billing) == ["a.md"]
    shallow = clone(billing, tmp_path / "shallow", "https://user:word@forge.example/Team/billing", "--depth=1")
    assert list_documents(shallow) == ["a.md"]
    assert list_documents(clone(billing, tmp_path / "fork", FORK)) == ["a.md"]
    assert list_documents(clone(billing, tmp_path / "other", "https://forge.example/team/other")) == []


def test_worktree_shares_records(billing, add_document, list_documents, tmp_path):
    add_document(billing, "a.md")
    billing.git("worktree", "add", "-q", str(tmp_path / "worktree"), "rename")
    billing.git("remote", "add", "origin", UPSTREAM)
    billing.path = tmp_path / "worktree"
    assert list_documents(billing) == ["a.md"]


@pytest.mark.parametrize("destination", ["repo", "elsewhere"])
def test_records_follow_a_copy_that_replaces_the_checkout(billing, add_document, list_documents, tmp_path, destination):
    add_document(billing, "a.md")
    shutil.copytree(billing.path, tmp_path / "backup", copy_function=shutil.copy)
    shutil.rmtree(billing.path)
    billing.path = (tmp_path / "backup").rename(tmp_path / destination)
    assert list_documents(billing) == ["a.md"]


@pytest.mark.parametrize("gains_remote", [0, 1])
def test_projects_with_one_first_commit_keep_their_own_records(add_document, list_documents, tmp_path, gains_remote):
    projects = [Repo(tmp_path / name) for name in ("first", "second")]
    assert len({project.commit(BILLING, "Template") for project in projects}) == 1
    for project in projects:
        add_document(project, f"{project.path.name}.md")
    projects[gains_remote].git("remote", "add", "origin", UPSTREAM)
    assert list_documents(projects[gains_remote]) == [f"{projects[gains_remote].path.name}.md"]
    assert [list_documents(project) for project in projects] == [["first.md"], ["second.md"]]


def test_workspace_reused_for_another_project_inherits_nothing(billing, add_document, list_documents):
    billing.git("remote", "add", "origin", UPSTREAM)
    add_document(billing, "a.md")
    billing.git("remote", "set-url", "origin", "https://forge.example/team/shop.git")
    billing.git("checkout", "-q", "--orphan", "shop")
    billing.commit({"cart.py": "items = []\n"}, "Add the cart")
    assert list_documents(billing) == []
    billing.git("remote", "set-url", "origin", UPSTREAM)
    billing.git("checkout", "-q", "main")
    assert list_documents(billing) == ["a.md"]


def test_checkout_without_records_joins_its_new_address(billing, open_assistant, add_document, tmp_path):
    add_document(clone(billing, tmp_path / "clone", UPSTREAM), "a.md")
    running = open_assistant(billing)
    assert running.documents() == []
    billing.git("remote", "add", "origin", UPSTREAM)
    add_document(billing, "b.md")
    assert [document.name for document in running.documents()] == ["a.md", "b.md"]


def test_server_keeps_records_when_a_repository_url_changes(billing, tmp_path):
    def open_team(path):
        return Team(Settings(repos={"billing": f"file://{path}"}), None, silent)

    with open_team(billing.path) as team:
        team.assistants["billing"].add_documents([Upload("a.md", b"Some text.")])
    with open_team(billing.path.rename(tmp_path / "renamed")) as team:
        assert len(team.assistants["billing"].documents()) == 1
    unrelated = Repo(tmp_path / "unrelated")
    unrelated.commit({"cart.py": "items = []\n"})
    with open_team(unrelated.path) as team:
        assert team.assistants["billing"].documents() == []


def test_mistyped_remote_gives_an_unrelated_project_nothing(billing, add_document, list_documents, tmp_path):
    billing.git("remote", "add", "origin", UPSTREAM)
    add_document(billing, "a.md")
    billing.git("remote", "set-url", "origin", "https://forge.example/team/shop.git")
    assert list_documents(billing) == ["a.md"]
    shop = Repo(tmp_path / "shop")
    shop.commit({"cart.py": "items = []\n"})
    shop.git("remote", "add", "origin", "https://forge.example/team/shop.git")
    assert list_documents(shop) == []


@pytest.mark.parametrize("has_remote", [False, True])
def test_copy_gets_the_records_once_its_original_is_deleted(
    billing, add_document, list_documents, tmp_path, has_remote
):
    if has_remote:
        billing.git("remote", "add", "origin", UPSTREAM)
    add_document(billing, "a.md")
    original_path = billing.path
    billing.path = shutil.copytree(original_path, tmp_path / "copy")
    if has_remote:
        billing.git("remote", "set-url", "origin", FORK)
    assert list_documents(billing) == []
    shutil.rmtree(original_path)
    assert list_documents(billing) == ["a.md"]


def test_correcting_a_mistyped_remote_leaves_the_other_project(billing, add_document, list_documents, tmp_path):
    add_document(clone(billing, tmp_path / "fork", FORK), "a.md")
    billing.git("remote", "add", "origin", UPSTREAM)
    for url, expected in ((UPSTREAM, []), (FORK, ["a.md"]), (UPSTREAM, [])):
        billing.git("remote", "set-url", "origin", url)
        assert list_documents(billing) == expected

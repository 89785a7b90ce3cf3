import threading

import pytest

from kb.errors import BadInput
from tests.forge_server import TOKEN, ForgeServer
from tests.support import Repo, cited

STALE = "billing/export.py:6"
gitlab_only = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def test_a_url_gives_a_linked_review_and_moves_nothing(forge, clone, assistant, billing):
    for number in range(3):
        forge.comment(7, f"Remark {number}")
    forge.comment(7, "Try glpat-abcdefghij0123456789\n<!-- hidden -->", "bob", "billing/client.py", 4)
    forge.comment(7, "<!-- knockon:summary -->\n\nAn earlier review")
    clone.git("config", "credential.helper", f"store --file={clone.path}/stored")
    before = clone.git("for-each-ref"), clone.git("status", "--porcelain"), clone.git("config", "--list")

    review = assistant.review(forge.seven)

    request = review.request
    assert (request.url, request.title, request.author, review.degraded) == (forge.seven, "Name it load", "dana", [])
    assert [remark.text for remark in request.discussion] == ["Remark 0", "Remark 1", "Remark 2", "Try [masked]"]
    pages, head = forge.seven.rsplit("/", 2)[0], billing.git("rev-parse", "rename")
    urls = {citation.url for citation in review.findings[0].citations}
    assert {f"{pages}/blob/{head}/billing/export.py#L6", f"{pages}/blob/{head}/billing/client.py#L4"} <= urls
    assert "from the cache" in assistant.reviews.change(assistant.reviews.find(forge.seven)).messages
    assert (clone.git("for-each-ref"), clone.git("status", "--porcelain"), clone.git("config", "--list")) == before


def test_the_ways_to_name_a_request(forge, clone, open_assistant):
    reviews = open_assistant(clone, forge_tokens={forge.url: TOKEN}).reviews  # the kind of forge is left to be found
    url = forge.seven
    for name in ["!7", "#7", f"{url}/diffs?view=inline", f"{url}#note_1", url.replace("/-/", "/"), f" {url}.diff\n"]:
        assert reviews.find(name).request.url == url
    with pytest.raises(BadInput, match=r"has no request .8"):
        reviews.find(url[:-1] + "8")


@gitlab_only
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"status": 503}, "answered 503"),
        ({}, "could not be reached"),
        ({"status": 200, "body": "<html>Sign in</html>"}, "not its API's"),
        ({"status": 200, "body": '{"iid": 7}'}, "not its API's"),
        ({"status": 429, "headers": {"Retry-After": "600"}}, "another 600 s"),
        ({"status": 403, "headers": {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9999999999"}}, "limits"),
        ({"status": 401, "body": f'{{"message": "bad {TOKEN}"}}'}, "401 (bad); check its token"),
    ],
)
def test_without_the_api_git_alone_gives_the_commits(forge, assistant, billing, fault, said):
    forge.fail("GET /api", times=9, **fault)
    commits = assistant.reviews.find(forge.seven)
    assert [commits.base, commits.head] == billing.git("rev-parse", "main", "rename").split()
    assert said in commits.lacking[0].en
    assert "default branch" in commits.lacking[1].en


@gitlab_only
def test_an_api_that_hangs_is_given_up_on(forge, clone, open_assistant):
    done = threading.Event()
    forge.fail("GET /api", before=done.wait)
    review = open_assistant(clone, **forge.options, forge_timeout=1).review(forge.seven)
    done.set()
    assert STALE in cited(review)
    assert "in time" in review.degraded[0].en


@gitlab_only
def test_passing_faults_are_waited_out(forge, assistant):
    forge.fail("GET .*/7$", 301, headers={"Location": "7?moved"})
    forge.fail("GET .*discussions", 429, headers={"Retry-After": "0"})
    forge.fail("GET .*discussions", 502)
    forge.requests[7]["base"] = None  # diff_refs is null at first
    assert assistant.reviews.find(forge.seven).lacking == ()
    assert not any(fault.times for fault in forge.faults)


def test_with_no_token_a_public_request_is_read_as_far_as_it_may_be(forge, clone, open_assistant):
    with pytest.raises(BadInput, match="needs a valid token"):
        open_assistant(clone).reviews.find(forge.seven)
    forge.private = False
    commits = open_assistant(clone, forge_tokens={"gitlab.example.com": TOKEN}).reviews.find(forge.seven)
    assert commits.request.title == "Name it load"
    assert ["no token" in reason.en for reason in commits.lacking] == [True] * (forge.kind == "gitlab")
    assert {authorization for *_, authorization in forge.calls} == {None}


@gitlab_only
def test_the_api_stays_on_its_host_and_so_does_the_token(forge, assistant, billing):
    with ForgeServer(billing, private=True) as other:
        with pytest.raises(BadInput, match="not a remote"):
            assistant.reviews.find(other.open_request(7, "rename"))
        forge.fail("GET /api", 302, headers={"Location": f"{other.url}/api/v4/user"})
        assert "another host" in assistant.reviews.find(forge.seven).lacking[0].en
        forge.fail("GET .*discussions", 200, body="[]", headers={"Link": f'<{other.url}/api/v4/user>; rel="next"'})
        assert "another host" in assistant.reviews.find(forge.seven).lacking[0].en
        assert other.calls == []

        moved = f"{other.url}/{other.path}.git/info/refs?service=git-upload-pack"
        forge.fail("GET .*info/refs", 302, headers={"Location": moved}, times=9)
        with pytest.raises(BadInput, match="could not be fetched"):
            assistant.reviews.find(forge.seven)
        assert {authorization for *_, authorization in other.calls} == {
            None
        }  # git follows it, as it would for the user


@gitlab_only
def test_remote_on_another_host_does_not_supply_its_own_request(forge, billing, tmp_path, open_assistant):
    mirror_repo = Repo(tmp_path / "mirror", clone=["--single-branch", f"file://{billing.path}"])
    mirror_repo.git("fetch", "-q", "origin", "rename:rename")
    with ForgeServer(mirror_repo) as mirror:
        mirror.open_request(7, "main")
        clone = mirror.clone(tmp_path / "runner")
        assert open_assistant(clone, **forge.options).reviews.find(forge.seven).head == billing.git(
            "rev-parse", "rename"
        )
        with pytest.raises(BadInput, match="not a remote"):
            open_assistant(clone, forge_tokens={forge.url: TOKEN, mirror.url: "another"}).reviews.find(forge.seven)


@gitlab_only
def test_the_target_is_the_requests_own_branch(forge, assistant, billing):
    billing.git("checkout", "-qb", "stacked", "rename")
    billing.commit({"more.py": "x = 1\n"})
    url = forge.open_request(8, "stacked", target="rename")
    assert assistant.reviews.find(url).base == billing.git("rev-parse", "rename")


@pytest.mark.parametrize("with_api", [True, False])
def test_a_merged_request(forge, assistant, billing, with_api):
    base = billing.git("rev-parse", "main")
    forge.requests[7]["merged"] = True
    billing.git("merge", "-q", "--ff-only" if with_api else "--no-ff", "-m", "Merge", "rename")
    billing.git("update-ref", "-d", forge.ref(7)) if with_api else forge.fail("GET /api", 404)
    assert assistant.reviews.find(forge.seven).base == base


def test_a_fork_reaches_its_upstream_and_no_other_project(forge, billing, tmp_path, open_assistant):
    forge.forks["me/invoices"] = Repo(tmp_path / "fork", clone=["--single-branch", f"file://{billing.path}"])
    reviews = open_assistant(forge.clone(tmp_path / "mine", path="me/invoices"), **forge.options).reviews
    assert reviews.find(forge.seven).request.title == reviews.find("#7").request.title == "Name it load"
    forge.calls.clear()
    with pytest.raises(BadInput, match="not a remote"):
        reviews.find(forge.seven.replace("billing", "salaries"))
    assert not [path for _, path, _ in forge.calls if "salaries" in path]


@gitlab_only
@pytest.mark.parametrize("by_ids", [False, True])
def test_a_shallow_clone_deepens_as_far_as_needed(forge, billing, tmp_path, open_assistant, monkeypatch, by_ids):
    monkeypatch.setattr("reviewer.forge.fetching._DEPTHS", (1, 4, 100))
    for _ in range(3):
        base = billing.commit({})
    billing.git("rebase", "-q", "main", "rename")
    billing.git("checkout", "-q", "main")
    for _ in range(3):
        tip = billing.commit({})
    url, clone = forge.open_request(7, "rename"), forge.clone(tmp_path / "shallow", "--depth=1")
    refs = clone.git("for-each-ref")
    name = f"{tip}...{billing.git('rev-parse', 'rename')}" if by_ids else url
    review = open_assistant(clone, **forge.options).review(name)
    assert (review.base, STALE in cited(review), clone.git("for-each-ref")) == (base, True, refs)
    assert clone.git("rev-parse", "--is-shallow-repository") == "true"
    assert all(citation.url for citation in review.findings[0].citations)


@gitlab_only
def test_ids_that_the_remote_lacks_too(assistant):
    with pytest.raises(BadInput, match="could not be fetched from origin"):
        assistant.review(f"{'a' * 40}...{'b' * 40}")

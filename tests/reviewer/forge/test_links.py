import pytest
from pydantic import ValidationError

from kb.types import Citation
from reviewer.forge.github import GitHub
from reviewer.options import Options

LINES = Citation(kind="code", path="a b/文.py", start_line=2, end_line=4, quote="")
FILE = "blob/{}/a%20b/%E6%96%87.py"


@pytest.mark.parametrize(
    ("remote", "tokens", "page"),
    [
        ("git@github.com:Team/Billing.git", {}, f"https://github.com/Team/Billing/{FILE}#L2-L4"),
        ("ssh://git@ssh.github.com:443/t/b", {}, f"https://github.com/t/b/{FILE}#L2-L4"),
        ("https://ci:pass@gitlab.example:8443/a/b/c.git", {}, f"https://gitlab.example:8443/a/b/c/-/{FILE}#L2-4"),
        ("ssh://git@x.example:22/a/b", {"x.example:8443": "glpat-1"}, f"https://x.example:8443/a/b/-/{FILE}#L2-4"),
        ("git@x.example:a/b", {"https://x.example/git/": "glpat-1"}, f"https://x.example/git/a/b/-/{FILE}#L2-4"),
        ("https://bitbucket.example/a/b", {}, ""),
        ("/srv/github/billing", {}, ""),
    ],
)
def test_a_link_follows_the_remote(repo, open_assistant, remote, tokens, page):
    head = repo.commit({"a.py": ""})
    repo.git("remote", "add", "origin", remote)
    repo.git("update-ref", "refs/remotes/origin/main", head)
    (linked,) = open_assistant(repo, forge_tokens=tokens).reviews.linked([LINES], head)
    assert linked.url == page.format(head)
    assert {linked} == {LINES}


def test_only_what_the_forge_has_is_linked(repo, open_assistant):
    pushed = repo.commit({"a.py": ""})
    repo.git("remote", "add", "origin", "git@github.com:t/b")
    repo.git("update-ref", "refs/remotes/origin/main", pushed)
    reviews = open_assistant(repo).reviews

    def url(head, **facts):
        return reviews.linked([LINES.model_copy(update=facts)], head)[0].url.removeprefix("https://github.com/t/b/")

    assert url(None, path="a.md") == f"blob/{pushed}/a.md?plain=1#L2-L4"
    repo.write({"a.py": "draft"})
    assert url(None) == url(pushed, team=True) == url("f" * 40) == ""
    local = repo.commit({})
    assert (url(local), url(local, kind="commit", commit=pushed)) == ("", f"commit/{pushed}")


def test_where_githubs_api_is():
    sites = ["https://github.com", "https://acme.ghe.com", "https://notgithub.com"]
    roots = ["https://api.github.com", "https://api.acme.ghe.com", "https://notgithub.com/api/v3"]
    assert list(map(GitHub.api_root, sites)) == roots


def test_a_token_must_fit_a_header():
    assert Options(forge_tokens={"a.example": " t\n"}).forge_tokens["a.example"].get_secret_value() == "t"
    with pytest.raises(ValidationError, match="has a space"):
        Options(forge_tokens={"a.example": "t\nhost=b"})

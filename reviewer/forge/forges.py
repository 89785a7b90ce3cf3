"""The forges that a repository may talk to: those of its remotes, and those in the settings."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from urllib.parse import SplitResult, unquote, urlsplit

from indexer.git.repository import GitError, Repository, split_remote
from kb.errors import BadInput, Unavailable
from reviewer.forge.forge import Forge
from reviewer.forge.project import ForgeKind, Project, request_ref
from reviewer.options import Options

SHORT_NAME = re.compile(r"[!#]([1-9][0-9]{0,8})")
_REQUEST_PATH = re.compile(
    r"(?a)(?P<project>(?:/\w[\w.+-]*|/\.\w[\w.+-]*)+?)(?:/-)?/(?P<kind>merge_requests|pull)/(?P<number>\d{1,9})(?:[/.].*)?"
)
_KINDS: tuple[ForgeKind, ...] = ("gitlab", "github")
_TOKEN_KINDS: dict[str, ForgeKind] = {"glpat-": "gitlab", "ghp_": "github", "ghs_": "github", "github_pat_": "github"}
_GIT_TIMEOUT_FACTOR = 3  # a git server may be silent for longer than an API while it enumerates objects
_BRIEF_WAIT, LONG_WAIT = 5, 90  # seconds of a rate limit: a review can do without the API, and a posting cannot


class Forges:
    def __init__(self, git: Repository, options: Options) -> None:
        self.git, self.options = git, options
        self._tokens = {_site(host): token.get_secret_value() for host, token in options.forge_tokens.items()}
        self._kinds = {_site(host).netloc: kind for host, kind in options.forge_kinds.items()}
        git.inactivity_timeout = _GIT_TIMEOUT_FACTOR * options.forge_timeout
        git.tokens = {project.site: token for project in self.projects if (token := self.token(project))}

    @cached_property
    def projects(self) -> list[Project]:
        """Those of the remotes that are on a host, with a fork's `upstream` first."""
        remotes = sorted(self.git.remote_urls.items(), key=lambda remote: remote[0] != "upstream")
        return [project for name, url in remotes if (project := self._project(name, split_remote(url)))]

    def token(self, project: Project) -> str:
        return next((token for site, token in self._tokens.items() if site.netloc == project.host), "")

    @contextmanager
    def open(self, project: Project, max_retry_after_seconds: float = _BRIEF_WAIT) -> Iterator[Forge]:
        """Whatever goes wrong with the API inside this is an `Unavailable`."""
        from reviewer.forge import client, github, gitlab  # a review of local refs has no use for httpx

        forge = github.GitHub if project.kind == "github" else gitlab.GitLab
        api = client.Api(
            [forge.api_root(site) for site in self._get_api_sites(project)],
            project.host,
            self.token(project),
            self.options.forge_timeout,
            max_retry_after_seconds,
            forge.write_interval_seconds,
        )
        with closing(api):
            try:
                yield forge(project, api)
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise api.unreadable() from error

    def is_aliased(self, project: Project) -> bool:
        """Whether git reaches `project` under another host name than its pages have."""
        return all(remote.host != project.host for remote in self.projects)

    def _get_api_sites(self, project: Project) -> list[str]:
        """The project's site, then its remote's if the settings give both the same token."""
        token = self.token(project)
        remotes = [
            remote for remote in self.projects if remote.source == project.source and remote.host != project.host
        ]
        return [project.site, *(remote.site for remote in remotes if token and self.token(remote) == token)]

    def locate(self, name: str) -> tuple[Project, int]:
        """The request that a URL, `!412` or `#412` names."""
        short = SHORT_NAME.fullmatch(name)
        return (self._holding(name, int(short[1])), int(short[1])) if short else self._at_url(name)

    def main_project(self) -> Project:
        """The one that the team's requests are made to."""
        if not self.projects:
            raise BadInput("This repository has no remote on GitLab or GitHub.")
        project = self.projects[0]
        if known := project if project.kind else self._with_ref(project, "*"):
            return known
        raise BadInput(f"{project.host} is not known to be GitLab or GitHub; say which in the setting forge_kinds.")

    def _project(self, remote: str, url: SplitResult) -> Project | None:
        if not url.hostname or url.scheme == "file":
            return None
        if url.scheme in ("http", "https"):
            site = _site(f"{url.scheme}://{url.netloc.rpartition('@')[2]}")
            root = next((known.path for known in self._tokens if known.netloc == site.netloc), "")
            site = site._replace(path=root)
        else:  # over SSH, only the settings can tell another scheme or port
            host = re.sub(r"^(alt)?ssh\.(?=git(hub|lab)\.com$)", "", url.hostname)
            site = next((known for known in self._tokens if known.hostname == host), _site(host))
        return Project(site.geturl(), _path_below(site, url.path), self._kind(site), remote)

    def _kind(self, site: SplitResult) -> ForgeKind | None:
        token = self._tokens.get(site, "")
        by_name = (kind for kind in _KINDS if kind in site.netloc.replace(".ghe.com", "github"))
        by_token = (kind for prefix, kind in _TOKEN_KINDS.items() if token.startswith(prefix))
        return self._kinds.get(site.netloc) or next(by_name, None) or next(by_token, None)

    def _holding(self, name: str, number: int) -> Project:
        if not self.projects:
            raise BadInput(f"{name} names a request, but this repository has no remote on GitLab or GitHub.")
        own = [project for project in self.projects if project.source in ("upstream", "origin")] or self.projects[:1]
        for project in own:
            if found := self._with_ref(project, number):
                return found
        for path in self._upstreams(own[0]):
            if found := self._with_ref(self._beside(own[0], path), number):
                return found
        return self.main_project()  # GitLab drops the refs of old requests, and its API still knows them

    def _with_ref(self, project: Project, number: int | str) -> Project | None:
        """The project, if it has the request's ref. The ref's name also tells which forge it is."""
        patterns = {kind: f"{request_ref(kind, number)}/head" for kind in _KINDS}
        try:
            listed = self.git.download("ls-remote", "--", project.source, *patterns.values())
        except GitError as error:
            raise BadInput(f"{project.name} could not be read {git_failure(error)}.") from error
        return next((replace(project, kind=k) for k in _KINDS if f"\t{request_ref(k, '')}" in listed), None)

    def _at_url(self, url: str) -> tuple[Project, int]:
        try:
            parts = urlsplit(url)
            pasted = _site(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        except ValueError as error:
            raise BadInput("That is not a valid URL.") from error
        found = _REQUEST_PATH.fullmatch(unquote(parts.path))
        if not found:
            raise BadInput(f"{pasted.geturl()}{parts.path[:200]} is not the URL of a merge request or a pull request.")
        kind: ForgeKind = "github" if found["kind"] == "pull" else "gitlab"
        project = self._named(pasted, found["project"], kind)
        if not project:
            raise BadInput(
                f"{pasted.netloc}{found['project']} is not a remote of this repository, so nothing was fetched."
            )
        return project, int(found["number"])

    def _named(self, pasted: SplitResult, path: str, kind: ForgeKind) -> Project | None:
        """A remote's project, or the one that it was forked from. A token may open others, which stay closed."""
        configured = next((site for site in self._tokens if site.netloc == pasted.netloc), None)
        projects = [replace(project, kind=kind) for project in self.projects]
        near = [project for project in projects if project.host == pasted.netloc]
        if configured:  # a remote may use another host name: that of SSH, or a CI runner's `clone_url`
            near += [
                replace(project, site=configured.geturl())
                for project in projects
                if project.host != pasted.netloc and self.token(project) in ("", self._tokens[configured])
            ]
        wanted = _path_below(urlsplit(near[0].site), path) if near else ""
        if own := next((project for project in near if project.path.lower() == wanted.lower()), None):
            return own
        for project in [project for project in projects if project.host == pasted.netloc]:
            namesake = project.path.lower().rpartition("/")[2] == wanted.lower().rpartition("/")[2]
            if namesake or wanted.lower() in map(str.lower, self._upstreams(project)):
                return self._beside(project, wanted)
        return None

    def _upstreams(self, project: Project) -> list[str]:
        if project.kind:
            with suppress(Unavailable), self.open(project) as forge:
                return forge.upstreams()
        return []

    def _beside(self, project: Project, path: str) -> Project:
        """Another project on the same host, reached in the same way."""
        url = self.git.remote_urls[project.source]
        if url.startswith(("http:", "https:")):  # without the remote's password, which would show in git's arguments
            return replace(project, path=path, source=f"{project.site}/{path}.git")
        return replace(project, path=path, source=f"{url.rpartition(project.path)[0]}{path}.git")


def git_failure(error: GitError) -> str:
    """Git's words for a private project speak of a terminal, and not of what to do."""
    if re.search("could not read (Username|Password)|Authentication failed", str(error)):
        return "(it needs a valid token for its host in the setting forge_tokens)"
    return f"({error})"


def _site(host: str) -> SplitResult:
    """`host`, `host:port` or a URL, in one spelling."""
    site = urlsplit(host if "://" in host else f"https://{host}")
    netloc = site.netloc.lower().removesuffix(":443" if site.scheme == "https" else ":80")
    return SplitResult(site.scheme, netloc, site.path.rstrip("/"), "", "")


def _path_below(site: SplitResult, path: str) -> str:
    """GitLab may be served from a folder, which is no part of a project's path."""
    return path.removeprefix(f"{site.path}/").strip("/").removesuffix(".git")

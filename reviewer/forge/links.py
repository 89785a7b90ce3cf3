"""Linking citations to a forge's pages, where the forge has their commit."""

from collections.abc import Callable, Sequence

from kb.types import Citation
from reviewer.forge.forges import Forges
from reviewer.forge.project import Project

_REMEMBERED = 500


class Links:
    def __init__(self, forges: Forges) -> None:
        self._forges = forges
        self._fetched: dict[str, Project] = {}  # commits that a forge has, though no remote branch here says so

    def remember(self, project: Project, *commits: str) -> None:
        self._fetched = dict([*self._fetched.items(), *((commit, project) for commit in commits)][-_REMEMBERED:])

    def linked(self, citations: Sequence[Citation], head: Callable[[], str]) -> list[Citation]:
        """`head` gives the commit of the citations that name none."""
        projects = [p for p in dict.fromkeys([*self._fetched.values(), *self._forges.projects]) if p.kind]
        wanted = {citation for citation in citations if not (citation.team or citation.request)}
        if not projects or not wanted:
            return list(citations)
        default = head()
        homes = self._homes({citation.commit or default for citation in wanted}, projects)
        return [
            citation.model_copy(update={"url": homes[commit].link(citation, commit)})
            if citation in wanted and (commit := citation.commit or default) in homes
            else citation
            for citation in citations
        ]

    def _homes(self, commits: set[str], projects: list[Project]) -> dict[str, Project]:
        git, fetched = self._forges.git, self._fetched
        homes: dict[str, Project] = {}
        found = git.text("cat-file", "--batch-check=%(objectname)", stdin="\n".join([*commits, ""]).encode())
        left = commits & set(found.split("\n"))
        for project in projects:
            if not left:
                break
            known = [f"^{commit}" for commit, home in fetched.items() if home == project]
            branches = ["--not", f"--remotes={project.source}"] if project.source in git.remotes else []
            request = "\n".join([*left, *known, ""]).encode()
            absent = set(git.text("rev-list", "--ignore-missing", "--stdin", *branches, stdin=request).split())
            homes |= dict.fromkeys(left - absent, project)
            left &= absent
        return homes

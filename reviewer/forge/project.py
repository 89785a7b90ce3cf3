"""A project on a forge, and the addresses of its pages."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote, urlsplit

from kb.types import Citation

ForgeKind = Literal["gitlab", "github"]
_RENDERED = (
    ".md",
    ".markdown",
    ".mdx",
    ".rst",
    ".adoc",
    ".org",
    ".csv",
    ".tsv",
    ".ipynb",
)  # shown without line numbers


def request_ref(kind: ForgeKind | None, number: int | str) -> str:
    return f"refs/{'pull' if kind == 'github' else 'merge-requests'}/{number}"


@dataclass(frozen=True)
class Project:
    site: str  # https://host, from a remote or the settings and never from what a user pasted
    path: str  # group/subgroup/name
    kind: ForgeKind | None
    source: str  # what git fetches from: a remote's name or, for a fork's upstream, a URL

    @property
    def host(self) -> str:
        return urlsplit(self.site).netloc

    @property
    def name(self) -> str:
        return f"{self.host}/{self.path}"

    def label(self, number: int) -> str:
        return f"{'#' if self.kind == 'github' else '!'}{number}"

    def request_url(self, number: int) -> str:
        return f"{self._pages}/{'pull' if self.kind == 'github' else 'merge_requests'}/{number}"

    def link(self, citation: Citation, commit: str) -> str:
        if citation.kind == "commit":
            return f"{self._pages}/commit/{commit}"
        url = f"{self._pages}/blob/{commit}/{quote(citation.path, errors='replace')}"
        start, end = citation.start_line, citation.end_line
        if not start or citation.page:
            return url
        span = f"-{'L' * (self.kind == 'github')}{end}" if end and end > start else ""
        return f"{url}{'?plain=1' * citation.path.lower().endswith(_RENDERED)}#L{start}{span}"

    @property
    def _pages(self) -> str:
        return f"{self.site}/{quote(self.path)}{'' if self.kind == 'github' else '/-'}"

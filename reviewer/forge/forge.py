"""What knockon needs of a forge's API. gitlab.py and github.py each say how."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field

from kb.secrets import mask
from reviewer.forge.project import Project
from reviewer.forge.request import InlineComment, Remark, Request, key_of

if TYPE_CHECKING:
    from reviewer.forge.client import Api

CommitId = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
_DESCRIPTION_CHARACTERS = 8000
_REMARK_CHARACTERS = 2000


class Details(BaseModel):
    number: int
    title: str
    description: str
    author: str
    updated: str
    is_open: bool
    target_branch: str
    head: CommitId | None
    start: CommitId | None  # the target's tip when the forge last made the diff
    base: CommitId | None = None


class Thread(BaseModel):
    id: str
    is_resolved: bool
    has_replies: bool


class Comment(BaseModel):
    id: int
    address: str  # in the API, for changing it
    url: str
    author_id: int | None
    author: str
    created: str
    body: str
    path: str = ""
    line: int | None = None
    thread: Thread | None = None  # where the forge's list of comments includes it


class Forge(ABC):
    write_interval_seconds = 0.0

    def __init__(self, project: Project, api: Api) -> None:
        self.project, self.api = project, api

    @staticmethod
    @abstractmethod
    def api_root(site: str) -> str: ...

    @abstractmethod
    def details(self, number: int) -> Details: ...

    @abstractmethod
    def finished(self) -> Iterator[Details]:
        """The requests that are no longer open, the latest first."""

    @abstractmethod
    def comments(self, number: int) -> list[Comment]:
        """What people wrote for all to read."""

    @abstractmethod
    def upstreams(self) -> list[str]:
        """The paths of the projects that this one was forked from."""

    @abstractmethod
    def user_id(self) -> int:
        """Whose the token is."""

    @abstractmethod
    def add_summary(self, details: Details, body: str) -> None: ...

    @abstractmethod
    def add_inline(self, details: Details, comment: InlineComment) -> None: ...

    @abstractmethod
    def edit(self, comment: Comment, body: str) -> None: ...

    @abstractmethod
    def find_thread(self, number: int, comment: Comment) -> Thread | None:
        """The resolvable thread that `comment` starts."""

    @abstractmethod
    def set_thread_resolved(self, number: int, thread: Thread, is_resolved: bool) -> None: ...

    def delete(self, comment: Comment) -> None:
        self.api.call("DELETE", comment.address)


def as_request(project: Project, details: Details, comments: Iterable[Comment], latest: int) -> Request:
    """With secrets masked, long text cut, and knockon's own comments left out."""
    remarks = [
        Remark(author=c.author, date=c.created[:10], text=text, url=c.url, path=c.path, line=c.line)
        for c in sorted(comments, key=lambda comment: comment.created)
        if not key_of(c.body) and (text := _readable(c.body, _REMARK_CHARACTERS))
    ]
    return Request(
        url=project.request_url(details.number),
        number=details.number,
        label=project.label(details.number),
        title=" ".join(_readable(details.title, 300).split()),
        description=_readable(details.description, _DESCRIPTION_CHARACTERS),
        author=details.author,
        discussion=tuple(remarks[-latest:]),
    )


def _readable(text: str, most: int) -> str:
    """As the forge's page shows it: a template's hidden comments are not what anyone said."""
    text = text[: 10 * most].encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", " ")
    return mask(re.sub(r"(?ms)^[ \t]*<!--.*?(-->|\Z)", "", text)).strip()[:most]

"""The data that passes between the packages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from kb.phrase import Language, Phrase

Kind = Literal["code", "doc", "commit"]
Origin = Literal["tree", "history", "team"]
RETIRED = (
    "superseded",
    "replaced",
    "rejected",
    "withdrawn",
    "deprecated",
    "obsolete",
    "废弃",
    "作废",
    "取代",
    "否决",
    "拒绝",
)
Progress = Callable[[str, int, int], None]  # what is being done, how much is done, out of how much


def silent(_task: str, _done: int, _total: int) -> None:
    """The `Progress` of a caller that shows none."""


class Public(BaseModel):
    """A result that every face gives as the same JSON."""

    model_config = ConfigDict(frozen=True)

    def public(self, language: Language = "en") -> dict[str, Any]:
        return self.model_dump(mode="json", context={"language": language})


class Citation(Public):
    kind: Kind
    path: str
    start_line: int | None = None
    end_line: int | None = None
    commit: str | None = None
    quote: str
    role: Phrase | None = None  # what it is to a finding: the changed line, a caller, the design
    section: str = ""  # the heading path, or the enclosing symbol
    page: str = ""  # the page, slide or sheet
    author: str = ""
    date: str = ""
    team: bool = False  # from a document that the team added, not from the repository
    request: bool = False  # from a merge or pull request's description or discussion
    url: str = ""  # its page on the forge

    def __eq__(self, other: object) -> bool:
        """A citation is the same one before and after it is linked."""
        return isinstance(other, Citation) and self._unlinked() == other._unlinked()

    def __hash__(self) -> int:
        return hash(self._unlinked())

    def _unlinked(self) -> tuple[object, ...]:
        return tuple(value for name, value in vars(self).items() if name != "url")

    @property
    def place(self) -> str:
        """Where a person would look."""
        if self.kind == "commit":
            return " ".join(filter(None, [(self.commit or "")[:7], self.date, self.author]))
        if self.request:
            return ", ".join(filter(None, [self.path, self.author, self.date, self.section]))
        if self.team:
            return ", ".join(filter(None, [f"{self.path} {self.page}".strip(), self.section]))
        return f"{self.path}:{self.start_line}" if self.start_line else self.path


@dataclass(frozen=True)
class Source:
    """A file, commit or team document at one version."""

    origin: Origin
    path: str  # for a commit, its id
    version: str  # changes whenever the chunks would
    kind: Kind
    language: str = ""
    author: str = ""
    date: str = ""
    files: str = ""  # those that a commit touched, one a line
    status: str = ""  # of a design record: accepted, superseded, rejected...
    is_test: bool = False

    @property
    def in_force(self) -> bool:
        return self.status not in RETIRED


@dataclass(frozen=True)
class Chunk:
    """An unbroken piece of a source. Its neighbours are the chunks at the positions before and after."""

    position: int
    parent: int | None  # the position of the chunk that opens the enclosing function, class, section or file
    start_line: int
    end_line: int
    text: str
    block: str  # function, class, file, paragraph, list, table, code or message
    section: str = ""  # `Class.method`, or `Heading > Subheading`
    defines: str = ""  # the names whose definitions begin here, separated by spaces; of a table, its header
    page: str = ""


@dataclass(frozen=True)
class Passage:
    """A chunk as the index holds it."""

    id: int
    source: Source
    chunk: Chunk
    vector: str = ""  # the key of its vector in every collection

    def cite(self, start: int = 0, end: int | None = None) -> Citation:
        """A citation of the chunk's text between two offsets."""
        source, chunk = self.source, self.chunk
        quote = chunk.text[start:end]
        if source.kind == "commit":
            first_file = source.files.partition("\n")[0]
            return Citation(
                kind="commit", path=first_file, commit=source.path, quote=quote, author=source.author, date=source.date
            )
        header = chunk.defines if chunk.block == "table" and chunk.defines not in " ".join(quote.split()) else ""
        first_line = chunk.start_line + chunk.text.count("\n", 0, start)
        return Citation(
            kind=source.kind,
            path=source.path,
            start_line=first_line,
            end_line=first_line + quote.count("\n"),
            quote=quote,
            section=" > ".join(filter(None, [chunk.section, header])),
            page=chunk.page,
            date=source.date,
            team=source.origin == "team",
        )

"""What the model may ask for. Each tool is typed, and sees git's objects and the index, never the checkout."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from indexer.git.history import blame, read_commits, recent_commits
from indexer.syntax.languages import language_for
from indexer.syntax.resolver import Resolver
from indexer.syntax.source_file import cite_lines
from indexer.syntax.symbols import Definition
from indexer.syntax.uses import uses_of
from kb.errors import BadInput
from kb.index import Scope
from kb.phrase import Phrase
from kb.types import Citation, silent
from reviewer.change import Change
from reviewer.findings import Finding, Review
from reviewer.library import Library

_RESULTS = 5
_LINES = 60
_FILES = 60


@dataclass(frozen=True)
class Sources:
    library: Library
    code: Resolver  # the change's head, or the work tree
    review: Review | None
    change: Change | None = None
    user: str = ""
    may_act: bool = True  # a replay may not

    def lines(self, path: str) -> list[str]:
        text = self.code.snapshot.text(path)
        if text is None:
            raise BadInput(f"the repository has no text file {path!r}")
        return text.removesuffix("\n").split("\n")

    def definitions(self, name: str) -> list[Definition]:
        last = name.removesuffix("()").replace("::", ".").rpartition(".")[2]
        paths = [path for path in self.code.snapshot.mentioning(last) if language_for(path)][: 4 * _FILES]
        found = [d for file in self.code.files_with(last, paths) for d in file.outline if d.name == last]
        return [d for d in found if d.qualified == name] or found

    def search(self, query: str, scope: Scope) -> list[Citation]:
        hits = self.library.search(query, scope).hits[:3]
        return [self.library.pinned(hit.passage.cite(), self.code.snapshot) for hit in hits]


class Tool(BaseModel):
    """The fields are the arguments, and the docstring is what the model is told."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=500)

    @classmethod
    def is_offered(cls, sources: Sources) -> bool:
        return True

    def run(self, sources: Sources) -> list[Citation]:
        raise NotImplementedError


class Search(Tool):
    """code, documents and commits on a topic"""

    query: str = Field(min_length=1)

    def run(self, sources: Sources) -> list[Citation]:
        return sources.search(self.query, Scope())


class Documents(Search):
    """the design documents on a topic"""

    def run(self, sources: Sources) -> list[Citation]:
        return sources.search(self.query, Scope(kinds=["doc"]))


class Read(Tool):
    """lines of a file"""

    path: str
    start: int = Field(ge=1)
    end: int = Field(ge=1)

    def span(self, sources: Sources) -> range:
        last = min(self.end, self.start + _LINES - 1, len(sources.lines(self.path)))
        if last < self.start:
            raise BadInput(f"{self.path} has no lines {self.start} to {self.end}")
        return range(self.start, last + 1)

    def run(self, sources: Sources) -> list[Citation]:
        return [cite_lines(self.path, sources.lines(self.path), self.start, self.span(sources)[-1])]


class Blame(Read):
    """the commits that wrote these lines"""

    def run(self, sources: Sources) -> list[Citation]:
        git = sources.library.checkout.repository
        origins = blame(git, sources.code.snapshot.commit, self.path, [self.span(sources)])
        commits = read_commits(git, sorted({origin.commit for origin in origins.values()}))
        return [commit.cite(self.path, whole=True) for commit in commits if not commit.is_draft][:_RESULTS]


class History(Tool):
    """the last commits to a file"""

    path: str

    def run(self, sources: Sources) -> list[Citation]:
        sources.lines(self.path)
        commits = recent_commits(
            sources.library.checkout.repository, sources.code.snapshot.commit, _RESULTS, [self.path]
        )
        return [commit.cite(self.path, whole=True) for commit in commits if not commit.is_draft]


class Definitions(Tool):
    """the source of a function, class or constant"""

    name: str = Field(min_length=1)

    def run(self, sources: Sources) -> list[Citation]:
        return [d.file.cite(d.line, min(d.end_line, d.line + _LINES)) for d in sources.definitions(self.name)[:3]]


class Callers(Definitions):
    """where a function, class or field is used"""

    def run(self, sources: Sources) -> list[Citation]:
        uses = [
            use
            for d in sources.definitions(self.name)[:3]
            for use in uses_of(sources.code, d, _FILES)
            if not use.is_import
        ]
        uses.sort(key=lambda use: not use.sure)
        return [
            use.file.cite(max(1, use.line - 2), min(len(use.file.lines), use.line + 2)) for use in uses[: 2 * _RESULTS]
        ]


class Findings(Tool):
    """the evidence behind a finding, such as F1"""

    id: str

    def run(self, sources: Sources) -> list[Citation]:
        findings = sources.review.findings if sources.review else []
        return [
            citation for finding in findings if finding.id == self.id for citation in finding.citations[: 2 * _RESULTS]
        ]


class _OnChange(Tool):
    @classmethod
    def is_offered(cls, sources: Sources) -> bool:
        return bool(sources.change and sources.review)

    def run(self, sources: Sources) -> list[Citation]:
        assert sources.change and sources.review
        said = self.results(sources.change, sources.review, sources.user)
        return [cited.model_copy(update={"role": what}) for what, citations in said for cited in citations[:2]]

    def results(self, change: Change, review: Review, user: str) -> Iterable[tuple[Phrase, list[Citation]]]:
        raise NotImplementedError


class Rules(_OnChange):
    """the team's rules for the changed files"""

    def results(self, change: Change, review: Review, user: str) -> Iterable[tuple[Phrase, list[Citation]]]:
        from reviewer.rules.citing import rules_for

        return rules_for(change)


class Dependencies(_OnChange):
    """the dependencies that the change moves, and their known vulnerabilities"""

    def results(self, change: Change, review: Review, user: str) -> Iterable[tuple[Phrase, list[Citation]]]:
        from reviewer.checks.dependencies import dependencies

        return [(found.title, found.citations) for found in dependencies(change) if isinstance(found, Finding)]


class Prove(_OnChange):
    """run the likeliest tests before and after the change, and give those that it makes fail"""

    @classmethod
    def is_offered(cls, sources: Sources) -> bool:
        change = sources.change
        return super().is_offered(sources) and change is not None and change.options.run_tests == "freely"

    def run(self, sources: Sources) -> list[Citation]:
        if not sources.may_act:
            raise BadInput("a replay runs no test")
        return super().run(sources)

    def results(self, change: Change, review: Review, user: str) -> Iterable[tuple[Phrase, list[Citation]]]:
        from reviewer.proving.prove import prove

        proved = change.masker.mask_review(prove(change, review, f"the model, for {user}", silent))
        if not proved.is_complete:
            raise BadInput("the tests could not be run")
        return [(found.title, found.citations) for found in proved.findings if found.check == "failing-test"]


_TOOLS = (Search, Documents, Read, Definitions, Callers, Blame, History, Findings, Rules, Dependencies, Prove)
TOOLS: dict[str, type[Tool]] = {tool.__name__.lower(): tool for tool in _TOOLS}


def describe_tools(sources: Sources) -> str:
    offered = {name: tool for name, tool in TOOLS.items() if tool.is_offered(sources)}
    return "\n".join(f"{name}({', '.join(tool.model_fields)}): {tool.__doc__}" for name, tool in offered.items())

"""What a rule is."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pathspec import GitIgnoreSpec
from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from indexer.files import is_test
from kb.phrase import Phrase
from reviewer.findings import Verdict

LanguageName = Literal["python", "javascript", "typescript", "go", "java", "rust", "c", "cpp"]


def _listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _languages(given: object) -> object:
    names = _listed(given)
    return [str(name).lower() for name in names] if isinstance(names, list) else names


Strings = Annotated[list[str], BeforeValidator(_listed)]


class Syntax(BaseModel, extra="forbid"):
    """Code of a certain shape. `pattern`, `rule`, `constraints` and `utils` are ast-grep's own."""

    language: Annotated[list[LanguageName], BeforeValidator(_languages)] = []
    pattern: str | None = None
    rule: dict[str, Any] | None = None
    constraints: dict[str, Any] = {}
    utils: dict[str, Any] = {}
    near: Strings = []  # a file is parsed only if one of these is on or near an added line

    @property
    def has_shape(self) -> bool:
        return self.pattern is not None or self.rule is not None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.pattern is not None and self.rule is not None:
            raise ValueError("give `pattern` or `rule`, not both")
        if self.has_shape != bool(self.language):
            raise ValueError("a `pattern` or `rule` and its `language` go together")
        return self


class Rule(Syntax):
    id: str = Field(pattern=r"^[\w.-]+$", max_length=60, coerce_numbers_to_str=True)
    message: Phrase | None = None
    fix: Phrase | None = None
    verdict: Verdict = "may-break"
    paths: Strings = []
    tests: bool = True
    document: str | None = None
    also: list[Syntax] = []
    secrets: bool = False
    guidance: str | None = Field(None, min_length=1, max_length=1000)

    @field_validator("paths")
    @classmethod
    def _are_globs(cls, paths: list[str]) -> list[str]:
        try:
            GitIgnoreSpec.from_lines(path.removeprefix("!") for path in paths)
        except re.error as error:
            raise ValueError(str(error)) from error
        return [re.sub(r"^(!?)\./", r"\1/", path) for path in paths]

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if [bool(self.shapes), self.secrets, bool(self.guidance)].count(True) != 1:
            raise ValueError("give one of `pattern`, `rule`, `secrets` and `guidance`")
        if not self.guidance and not (self.message and self.message.en.strip()):
            raise ValueError("it needs a `message`")
        return self

    @property
    def shapes(self) -> list[Syntax]:
        return [syntax for syntax in (self, *self.also) if syntax.has_shape]

    @property
    def says(self) -> Phrase:
        said = self.message or Phrase(self.guidance or "", self.guidance or "")
        return Phrase(" ".join(said.en.split()), " ".join(said.zh.split()))

    def covers(self, path: str) -> bool:
        included, excluded = self._globs
        is_included = not included or included.match_file(path)
        return is_included and not excluded.match_file(path) and (self.tests or not is_test(path))

    @cached_property
    def _globs(self) -> tuple[GitIgnoreSpec, GitIgnoreSpec]:
        """Kept apart, so that an exclusion wins wherever it is listed."""
        excluded = [path[1:] for path in self.paths if path.startswith("!")]
        included = [path for path in self.paths if not path.startswith("!")]
        return GitIgnoreSpec.from_lines(included), GitIgnoreSpec.from_lines(excluded)

"""What a test runner provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from indexer.git.snapshot import Snapshot
from reviewer.change import Change
from reviewer.proving.sandbox import Exit, Needs
from reviewer.proving.toolchains import project_of


@dataclass(frozen=True)
class Result:
    """Of a test that was not skipped. With no name it is of a whole file, and with no path either, of the whole run."""

    path: str
    name: str
    passed: bool
    message: str = ""
    trace: str = ""

    @property
    def test(self) -> tuple[str, str]:
        """The same in every run."""
        return self.path, self.name

    @property
    def function(self) -> tuple[str, str]:
        """The same for each case of a parametrized test."""
        return self.path, self.name.partition("[")[0]


@dataclass(frozen=True)
class Runner(ABC):
    change: Change
    folder: str  # where it runs

    suffixes: ClassVar[tuple[str, ...]] = ()
    manifests: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def folder_of(cls, change: Change, path: str) -> str:
        return project_of(change, path, cls.manifests)

    @abstractmethod
    def invocation(self, paths: list[str], names: list[str]) -> tuple[list[str], Needs]:
        """The command for these tests or, with no names, for all in the files. Raises `Unavailable`."""

    @abstractmethod
    def results(self, ended: Exit, paths: list[str], side: Snapshot) -> list[Result]: ...

    def found_nothing(self, ended: Exit) -> bool:
        """Whether it failed only for want of a test to run."""
        return False

    def explains_exit(self, ended: Exit, results: list[Result]) -> bool:
        """Whether the reported results account for the exit status."""
        if not results:
            return not ended.code or self.found_nothing(ended)
        return not ended.code or not all(result.passed for result in results)

    def local(self, paths: list[str]) -> list[str]:
        """From the folder, and so that none reads as an option."""
        return [f"./{path.removeprefix(f'{self.folder}/')}" for path in paths]

"""Running tests on both sides of a change, and telling a break from a flake or an old failure.

Each side runs its own version of a test, so a change that updates behaviour and its test together proves nothing.
"""

import re
import shlex
import tempfile
import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from indexer.git.snapshot import Snapshot
from kb.errors import Unavailable
from kb.phrase import Phrase, verbatim
from kb.secrets import mask
from kb.types import Progress
from reviewer.change import Change
from reviewer.proving.copies import write_copy
from reviewer.proving.messages import message_of
from reviewer.proving.runners.runner import Result, Runner
from reviewer.proving.sandbox import CANCELLED, Sandbox

Results = dict[tuple[str, str], Result]
_ABSENT_PACKAGE = re.compile(
    r"""(?:No module named|Cannot find (?:module|package)|Failed to resolve import) ['"]([\w-]+|@[\w-]+/)"""
    r"|no required module provides package|missing go.sum entry|module lookup disabled"
)
_OUT_OF_MEMORY = re.compile(r"MemoryError|out of memory|cannot allocate memory", re.I)


class Fate(Enum):
    PASSES = auto()
    BROKEN = auto()
    NEW_AND_FAILING = auto()
    FLAKY = auto()
    ALREADY_FAILING = auto()
    CANNOT_RUN = auto()


@dataclass
class Trial:
    change: Change
    sandbox: Sandbox
    cache: Path
    who: str
    progress: Progress
    cancel: threading.Event
    fates: dict[tuple[str, str], tuple[Fate, Result]] = field(default_factory=dict)

    def having(self, *fates: Fate) -> list[Result]:
        return [result for fate, result in self.fates.values() if fate in fates]

    def compare(self, runner: Runner, paths: list[str], names: list[str]) -> None:
        """Settle the fates of these tests. Raises `Unavailable`."""
        head = self._run(runner, self.change.head, paths, names)
        failures = [result for result in head.values() if not result.passed]
        self._settle([(Fate.PASSES, result) for result in head.values() if result.passed])
        base = self._on_base(runner, paths, names) if failures or names else {}
        suspects = [(self._suspicion(failure, base, head), failure) for failure in failures]
        repeat = any(fate in (Fate.BROKEN, Fate.NEW_AND_FAILING) for fate, _ in suspects)
        again = self._run(runner, self.change.head, paths, names) if repeat else head
        # Where one case of a test wavers, another may fail twice by chance.
        wavering = {r.function for r in _failed(head, but_not_in=again) + _failed(again, but_not_in=head)}
        for fate, failure in suspects:
            fate = Fate.FLAKY if failure.function in wavering else fate
            if failure.name or fate is not Fate.BROKEN:
                self._settle([(fate, replace(failure, path=failure.path or next(iter(paths), "")))])
            else:  # what keeps a file from loading breaks each test that passed in it
                lost = [r for r in _within(failure, base) if r.passed and r.test not in head]
                self._settle([(fate, replace(failure, path=r.path, name=r.name)) for r in lost] or [(fate, failure)])

    def _settle(self, fates: list[tuple[Fate, Result]]) -> None:
        for fate, result in fates:
            earlier, _ = self.fates.get(result.test, (None, None))
            if earlier not in (Fate.FLAKY, Fate.ALREADY_FAILING):
                self.fates[result.test] = fate, result

    def _suspicion(self, failure: Result, base: Results, head: Results) -> Fate:
        before = _within(failure, base)
        if self._is_the_sandbox(failure):
            return Fate.CANNOT_RUN
        has_run = any(result.name for result in _within(failure, head))
        if not failure.name and has_run and failure.test in base:
            return Fate.ALREADY_FAILING
        if any(result.passed for result in before) and (not failure.name or all(r.passed for r in before)):
            return Fate.BROKEN
        if before or ("", "") in base or (failure.path, "") in base:
            return Fate.ALREADY_FAILING if failure.name else Fate.CANNOT_RUN
        return Fate.NEW_AND_FAILING if has_run or base else Fate.CANNOT_RUN

    def _is_the_sandbox(self, failure: Result) -> bool:
        """Whether it met the memory limit, or lacks a package that was never the project's own."""
        message, base = message_of(failure, 2000), self.change.base
        if absent := _ABSENT_PACKAGE.search(message):
            return absent[1] not in base.folders_by_name and f"{absent[1]}.py" not in base.files_by_name
        return is_out_of_memory(failure)

    def _on_base(self, runner: Runner, paths: list[str], names: list[str]) -> Results:
        """By the paths that the files have in the head."""
        moved = {file.old_path: file.new_path for file in self.change.files if file.old_path and file.new_path}
        former = {new: old for old, new in moved.items()}
        there = [old for path in paths if (old := former.get(path, path)) in self.change.base.files]
        if paths and not there:
            return {}
        found = self._run(runner, self.change.base, there, names).values()
        renamed = [replace(result, path=moved.get(result.path, result.path)) for result in found]
        return {result.test: result for result in renamed}

    def _run(self, runner: Runner, side: Snapshot, paths: list[str], names: list[str]) -> Results:
        """Each run has a fresh copy, so none sees what another left behind."""
        git, audit = self.change.checkout.repository, self.change.checkout.records.audit
        if self.cancel.is_set():
            raise Unavailable(CANCELLED)
        command, needs = runner.invocation(paths, names)
        self.progress(f"Running tests at {side.commit[:7]}", 0, 1)
        with tempfile.TemporaryDirectory(prefix="knockon-") as copy:
            try:
                write_copy(git, side.commit, Path(copy), self.change.paths)
            except OSError as error:
                raise Unavailable(Phrase("could not be copied: ", "无法复制：") + verbatim(str(error))) from error
            entry = audit.begin(self.who, side.commit, mask(shlex.join(command).encode(errors="replace").decode()))
            ended = self.sandbox.run(command, Path(copy), git.root, runner.folder, needs, self.cache, self.cancel)
        if ended.stopped:
            audit.finish(entry, ended.stopped.en)
            raise Unavailable(ended.stopped + Phrase(f" at {side.commit[:7]}", f"，提交 {side.commit[:7]}"))
        results = runner.results(ended, paths, side)
        if not runner.explains_exit(ended, results):
            message = f"exit status {ended.code}, which no reported test accounts for" if results else ""
            results.append(Result("", "", False, message, ended.output.strip() or f"exit status {ended.code}"))
        passed = sum(result.passed for result in results)
        audit.finish(entry, f"exit {ended.code}: {passed} passed, {len(results) - passed} failed")
        return _by_test(results)


def is_out_of_memory(failure: Result) -> bool:
    return _OUT_OF_MEMORY.search(message_of(failure, 2000)) is not None


def _by_test(results: list[Result]) -> Results:
    """Tests may share a name. The name passes only if they all do."""
    named = defaultdict(list)
    for result in results:
        named[result.test].append(result)
    return {key: min(same, key=lambda result: result.passed) for key, same in named.items()}


def _failed(results: Results, but_not_in: Results) -> list[Result]:
    return [r for key, r in results.items() if not r.passed and (key not in but_not_in or but_not_in[key].passed)]


def _within(failure: Result, results: Results) -> list[Result]:
    """The results for the same test, file or run."""
    if failure.name:
        return [results[failure.test]] if failure.test in results else []
    return [result for result in results.values() if failure.path in ("", result.path)]

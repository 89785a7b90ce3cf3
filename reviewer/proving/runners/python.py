"""pytest."""

from dataclasses import replace

from indexer.git.snapshot import Snapshot
from reviewer.proving.runners.junit import NOT_COLLECTED, junit_cases
from reviewer.proving.runners.runner import Result, Runner
from reviewer.proving.sandbox import REPORT, Exit, Needs
from reviewer.proving.toolchains import PYTHON_MANIFESTS, python_needs

_OPTIONS = f"-q --rootdir=. --tb=short --color=no --maxfail=0 --continue-on-collection-errors --junitxml={REPORT}"


class Pytest(Runner):
    suffixes = (".py",)
    manifests = PYTHON_MANIFESTS

    def invocation(self, paths: list[str], names: list[str]) -> tuple[list[str], Needs]:
        python, needs = python_needs(self.change, self.folder)
        # Not by node id: pytest runs nothing at all if one id is absent, as a new test is from the base.
        chosen = ["-k", " or ".join(name.rpartition(".")[2] for name in names)] if names else []
        return [str(python), "-m", "pytest", *_OPTIONS.split(), *chosen, *self.local(paths)], needs

    def results(self, ended: Exit, paths: list[str], side: Snapshot) -> list[Result]:
        modules = {local[2:-3].replace("/", "."): path for local, path in zip(self.local(paths), paths, strict=True)}
        found = []
        for case in junit_cases(ended.report):
            dotted = f"{case.path}.{case.name}".removeprefix(".")
            module = max((m for m in modules if f"{dotted}.".startswith(f"{m}.")), key=len, default="")
            message = "" if case.message == NOT_COLLECTED else case.message.partition("\n +  ")[0]
            name = dotted[len(module) + 1 :] if module else ""
            found.append(replace(case, path=modules.get(module, ""), name=name, message=message))
        return found

    def explains_exit(self, ended: Exit, results: list[Result]) -> bool:
        """Any other status means that pytest was interrupted or crashed, so its report lacks tests."""
        return ended.code in (0, 1, 5) and super().explains_exit(ended, results)

    def found_nothing(self, ended: Exit) -> bool:
        return ended.code == 5

"""The command that the user's settings name."""

import posixpath
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from indexer.git.snapshot import Snapshot
from kb.errors import Unavailable
from reviewer.proving.runners.junit import NOT_COLLECTED, junit_cases
from reviewer.proving.runners.runner import Result, Runner
from reviewer.proving.sandbox import REPORT, Exit, Needs
from reviewer.proving.toolchains import go_needs, node_needs, python_needs


class Custom(Runner):
    def invocation(self, paths: list[str], names: list[str]) -> tuple[list[str], Needs]:
        command = []
        for word in shlex.split(self.change.options.test_command):
            command += self.local(paths) if word == "{files}" else [word.replace("{report}", REPORT)]
        toolchains: dict[str, Callable[[], Needs]] = {
            ".py": lambda: python_needs(self.change, "")[1],
            "go.mod": go_needs,
            "package.json": lambda: node_needs(self.change),
        }
        needs = Needs()
        for suffix, find in toolchains.items():
            if any(path.endswith(suffix) for path in self.change.head.files):
                with suppress(Unavailable):
                    needs += find()
        return command, needs

    def results(self, ended: Exit, paths: list[str], side: Snapshot) -> list[Result]:
        stems = {posixpath.splitext(posixpath.basename(path))[0]: path for path in paths}
        found = []
        for case in junit_cases(ended.report):
            path = next((stems[part] for part in case.path.replace("/", ".").split(".") if part in stems), "")
            name = f"{case.path}.{case.name}" if case.path else case.name
            whole_file = case.message == NOT_COLLECTED
            found.append(Result("", "", False, "", case.trace) if whole_file else replace(case, path=path, name=name))
        return found if ended.report or ended.code else [Result("", self.change.options.test_command, True)]

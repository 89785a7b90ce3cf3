"""vitest and jest, which write the same report."""

import posixpath
import re

from pydantic import BaseModel, Field, ValidationError

from indexer.git.snapshot import Snapshot
from kb.errors import Unavailable
from kb.phrase import Phrase
from reviewer.proving.runners.runner import Result, Runner
from reviewer.proving.sandbox import REPORT, Exit, Needs
from reviewer.proving.toolchains import installed, node_needs, upwards

_COMMANDS = {
    "vitest": ["vitest/vitest.mjs", "run", "--reporter=json", "--coverage.enabled=false"],
    "jest": ["jest/bin/jest.js", "--json", "--ci", "--coverage=false", "--no-watchman", "--runTestsByPath"],
}


class _Case(BaseModel):
    groups: list[str] = Field(default=[], alias="ancestorTitles")
    title: str
    status: str
    failures: list[str] | None = Field(default=None, alias="failureMessages")


class _File(BaseModel):
    name: str
    status: str
    message: str = ""
    cases: list[_Case] = Field(alias="assertionResults")


class _Report(BaseModel):
    files: list[_File] = Field(alias="testResults")


class JavaScript(Runner):
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    manifests = ("package.json",)

    def invocation(self, paths: list[str], names: list[str]) -> tuple[list[str], Needs]:
        folders = upwards(self.folder)
        modules = installed(self.change, folders, "node_modules")
        manifests = [self.change.head.text(posixpath.join(folder, "package.json")) or "" for folder in folders]
        for tool in [*(tool for text in manifests for tool in _COMMANDS if f'"{tool}"' in text), *_COMMANDS]:
            script, *options = _COMMANDS[tool]
            if found := next((folder / script for folder in modules if (folder / script).is_file()), None):
                titles = "|".join(re.sub(r"[.*+?^${}()|[\]\\]", r"\\\g<0>", name) for name in names)
                chosen = [f"--testNamePattern=({titles})"] if names else []
                command = ["node", str(found), *options, f"--outputFile={REPORT}", *chosen, *self.local(paths)]
                # Vite writes its compiled configuration into the nearest node_modules.
                return command, node_needs(self.change, modules[0] if tool == "vitest" else None)
        raise Unavailable(Phrase("node_modules has neither vitest nor jest", "node_modules 中没有 vitest 或 jest"))

    def results(self, ended: Exit, paths: list[str], side: Snapshot) -> list[Result]:
        try:
            report = _Report.model_validate_json(ended.report)
        except ValidationError:
            return []
        found = []
        for file in report.files:
            path = file.name.removeprefix(f"{self.change.checkout.repository.root}/")
            ran = [case for case in file.cases if case.status in ("passed", "failed")]
            for case in ran:
                name, trace = " > ".join(filter(None, [*case.groups, case.title])), "\n".join(case.failures or [])
                found.append(Result(path, name, case.status == "passed", _message(trace), trace))
            if file.status == "failed" and all(case.status == "passed" for case in ran):
                found.append(Result(path, "", False, _message(file.message), file.message))
        return found

    def found_nothing(self, ended: Exit) -> bool:
        return re.search("No test(s| files) found", ended.output) is not None or b'"testResults":[]' in ended.report


def _message(trace: str) -> str:
    return re.split(r"\n\s+at |\n\s+Require stack", trace)[0].replace("● Test suite failed to run", "")

"""go test, a package at a time."""

import json
import posixpath
import re
from collections import defaultdict
from contextlib import suppress

from indexer.git.snapshot import Snapshot
from reviewer.change import Change
from reviewer.proving.runners.runner import Result, Runner
from reviewer.proving.sandbox import Exit, Needs
from reviewer.proving.toolchains import go_needs

_FRAMING = re.compile(r"\s*(=== |--- |FAIL\b|PASS$|exit status |# )")


class GoTest(Runner):
    suffixes = ("_test.go",)

    @classmethod
    def folder_of(cls, change: Change, path: str) -> str:
        return posixpath.dirname(path)

    def invocation(self, paths: list[str], names: list[str]) -> tuple[list[str], Needs]:
        chosen = ["-run", f"^({'|'.join(names)})$"] if names else []
        return ["go", "test", "-json", "-count=1", "-vet=off", *chosen, "."], go_needs()

    def results(self, ended: Exit, paths: list[str], side: Snapshot) -> list[Result]:
        printed: dict[str, list[str]] = defaultdict(list)
        passed: dict[str, bool] = {}
        for line in ended.output.splitlines():
            event = _event(line)
            test = event.get("Test", "")
            if (text := event.get("Output", "")).strip() and not _FRAMING.match(text):
                printed[test.partition("/")[0]].append(text.strip())
            if test and "/" not in test and event.get("Action") in ("pass", "fail"):
                passed[test] = event["Action"] == "pass"
        files = [path for path in side.folders.get(self.folder, []) if path.endswith(self.suffixes)]
        homes = {name: path for path in files for name in re.findall(r"^func (\w+)\(", side.text(path) or "", re.M)}
        if ended.code and all(passed.values()):  # it did not build, or it exited in the middle
            lines = printed[""] or [line for lines in printed.values() for line in lines]
            return [Result("", "", False, "\n".join(lines[:3]), "\n".join(lines))]
        return [
            Result(homes.get(test, paths[0]), test, ok, "\n".join(printed[test][:4]), "\n".join(printed[test]))
            for test, ok in passed.items()
        ]


def _event(line: str) -> dict[str, str]:
    """Before Go 1.24 the compiler's errors are plain lines among the events."""
    with suppress(ValueError, AttributeError, RecursionError):
        return {key: str(value) for key, value in json.loads(line).items()}
    return {"Output": line}

"""go.mod, which both declares modules and fixes their versions."""

import re
from collections.abc import Iterator

from indexer.manifests.package import Package


def go_mod(text: str) -> Iterator[Package]:
    required, replaced = [], {}
    for verb, words, number, comment in _directives(text):
        if verb == "require":
            if len(words) != 2:
                raise ValueError(f"line {number} is not a module and a version")
            required.append((words[0], words[1], number, not comment.strip().startswith("indirect")))
        elif verb == "replace" and "=>" in words:
            arrow = words.index("=>")
            replaced[tuple(words[:arrow])] = (words[arrow + 1 :], number)
    for name, version, number, direct in required:
        target, line = replaced.get((name, version)) or replaced.get((name,)) or ([name, version], number)
        if target[0] != name or len(target) == 1:  # a fork or a folder stands in for it
            yield Package(name, number, version, direct=direct)
        if len(target) == 2:
            yield Package(target[0], line, target[1], target[1], direct and target[0] == name)


def without_major(module: str) -> str:
    """From version 2, a module's path ends in its major version."""
    return re.sub(r"(/v\d+|(?<=\w)\.v\d+)$", "", module)


def _directives(text: str) -> Iterator[tuple[str, list[str], int, str]]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[-1:] == ["("]:
            block = words[0]
        elif words[-1:] == [")"]:
            block = ""
        elif words:
            yield block or words[0], words if block else words[1:], number, comment

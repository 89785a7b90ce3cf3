"""Python's manifests and lock files."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from indexer.manifests.package import Finder, Package, toml_line

_COMMENT = re.compile(r"(^|\s)#.*")
_NOT_A_NAME = re.compile(r"[-./~$]|[\w+]+:|[\w.-]+/|\S+\.(whl|zip|tar\.gz)$")  # an option, a path or an address


def requirements(text: str) -> Iterator[Package]:
    continued: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        code = _COMMENT.sub("", line).strip()
        if code.endswith("\\"):
            continued.append(code[:-1])
            continue
        whole, start, continued = " ".join([*continued, code]), number - len(continued), []
        if egg := re.search(r"#egg=([\w.-]+)", whole):
            yield Package(egg[1], start)
        elif whole and not _NOT_A_NAME.match(whole):
            yield _requirement(re.split(r"\s--?[a-zA-Z]", whole)[0], start)


def pyproject(text: str) -> Iterator[Package]:
    data = tomllib.loads(text)
    project, tools = data.get("project", {}), data.get("tool", {})
    lists = [
        ("dependencies", project.get("dependencies", [])),
        ("dev-dependencies", tools.get("uv", {}).get("dev-dependencies", [])),
        *project.get("optional-dependencies", {}).items(),
        *data.get("dependency-groups", {}).items(),
    ]
    for key, entries in lists:
        finder = Finder(text)
        finder.next(f"\n{key} =")
        for entry in entries:
            if isinstance(entry, str) and not _NOT_A_NAME.match(entry):
                written = re.split("[;\"']", entry)[0]  # quotes in a marker may be escaped
                yield _requirement(entry, finder.next(f'"{written}' if f'"{written}' in text else f"'{written}"))
    poetry = tools.get("poetry", {})
    for table in ("dependencies", "dev-dependencies"):
        yield from _table(text, f"poetry.{table}", poetry.get(table, {}))
    for name, group in poetry.get("group", {}).items():
        yield from _table(text, f"{name}.dependencies", group.get("dependencies", {}))


def pipfile(text: str) -> Iterator[Package]:
    data = tomllib.loads(text)
    for table in ("packages", "dev-packages"):
        yield from _table(text, table, data.get(table, {}))


def toml_lock(text: str) -> Iterator[Package]:
    """Poetry's and uv's."""
    finder = Finder(text)
    for entry in tomllib.loads(text).get("package", []):
        source = entry.get("source", {})
        published = not source or "registry" in source or source.get("type") == "legacy"
        line = finder.next(f'\nname = "{entry["name"]}"', *["\nversion"] * ("version" in entry))
        yield Package(entry["name"], line, version=entry.get("version", "") if published else "")


def pipfile_lock(text: str) -> Iterator[Package]:
    finder = Finder(text)
    for section, entries in json.loads(text).items():
        for name, entry in entries.items() if section != "_meta" else ():
            line = finder.next(f'"{name}":', *['"version"'] * ("version" in entry))
            yield Package(name, line, version=entry.get("version", "").lstrip("="))


def _requirement(written: str, line: int) -> Package:
    try:
        parsed = Requirement(written.strip())
    except InvalidRequirement as error:
        raise ValueError(f"line {line} is not a requirement") from error
    wanted = ",".join(sorted(map(str, parsed.specifier), reverse=True))
    return Package(parsed.name, line, wanted, _pinned(wanted))


def _table(text: str, table: str, entries: dict[str, Any]) -> Iterator[Package]:
    for name, entry in entries.items():
        for choice in entry if isinstance(entry, list) else [entry]:
            wanted = choice if isinstance(choice, str) else choice.get("version", "")
            if name != "python":
                yield Package(name, toml_line(text, table, name), wanted, _pinned(wanted))


def _pinned(wanted: str) -> str:
    found = re.fullmatch(r"=*\s*(\d[\w.!+-]*)", wanted)
    return found[1] if found else ""

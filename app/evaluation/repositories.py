"""The small repositories that ship with the scenarios. Each is one YAML file, built into git when it is needed."""

import json
import os
import subprocess
import tempfile
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import yaml

from app.evaluation.changes import edited
from app.evaluation.scenario import Files, Strict
from kb.errors import BadInput
from kb.osv.copies import Copies
from kb.osv.ecosystems import Ecosystem
from kb.osv.update import update

SHIPPED = Path(__file__).with_name("shipped")


class Commit(Strict):
    message: str
    author: str
    date: date
    files: Files


class ShippedRepository(Strict):
    commits: list[Commit]
    documents: dict[str, str] = {}  # the team's, by name
    advisories: dict[Ecosystem, list[dict[str, Any]]] = {}  # made up, in OSV's form

    def build(self, folder: Path) -> None:
        """Dates and authors are fixed, so the commits have the same ids everywhere."""
        tree: dict[str, str | None] = {}
        stream = b""
        for commit in self.commits:
            noon = int(datetime(*commit.date.timetuple()[:3], 12, tzinfo=UTC).timestamp())
            stream += f"commit refs/heads/main\ncommitter {commit.author} <dev@example.com> {noon} +0000\n".encode()
            stream += _data(commit.message)
            for path, text in edited(commit.files, tree.get).items():
                tree[path] = text
                stream += f"D {path}\n".encode() if text is None else f"M 644 inline {path}\n".encode() + _data(text)
        folder.mkdir(parents=True)
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for command, given in (("init -qb main", b""), ("fast-import --quiet", stream), ("reset -q --hard", b"")):
            subprocess.run(["git", *command.split()], cwd=folder, env=env, input=given, check=True)

    def install_advisories(self, copies: Copies) -> None:
        """Dated today, since a stale copy is itself something that a review reports."""
        today = {"modified": datetime.now(UTC).isoformat()}
        for ecosystem, advisories in self.advisories.items():
            with tempfile.TemporaryDirectory(prefix="knockon-") as mirror:
                Path(mirror, ecosystem).mkdir()
                with zipfile.ZipFile(Path(mirror, ecosystem, "all.zip"), "w") as archive:
                    for advisory in advisories:
                        archive.writestr(f"{advisory['id']}.json", json.dumps(advisory | today))
                update(copies, ecosystem, mirror)


def shipped_repository(name: str) -> ShippedRepository:
    files = {file.stem: file for file in sorted((SHIPPED / "repositories").glob("*.yaml"))}
    if name not in files:
        raise BadInput(f'There is no shipped repository {name!r}; use "." for this one, or {", ".join(files)}.')
    return ShippedRepository.model_validate(yaml.safe_load(files[name].read_bytes()))


def _data(text: str) -> bytes:
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())

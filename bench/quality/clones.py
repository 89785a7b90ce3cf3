"""Public clones, which are only read, and the throwaway repositories made from them."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

_SETTINGS = ("user.name=bench", "user.email=bench@example.invalid", "commit.gpgSign=false", "core.quotePath=false")


def git(repository: Path, *arguments: str, given: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]
    env = os.environ | (env or {})
    return subprocess.run(command, cwd=repository, input=given, env=env, stdout=subprocess.PIPE, check=True).stdout


def git_text(repository: Path, *arguments: str, env: dict[str, str] | None = None) -> str:
    return git(repository, *arguments, env=env).decode(errors="replace").strip()


def home_of(repository: Path) -> Path:
    """Where knockon keeps the index of a throwaway repository."""
    return repository.with_name("home")


@dataclass(frozen=True)
class Clones:
    folder: Path

    def path(self, name: str) -> Path:
        clone = self.folder.absolute() / name.replace("/", "+")
        if not clone.is_dir():
            sys.exit(f"{name} is missing. Run: git clone --bare https://github.com/{name} {clone}")
        return clone

    def read(self, name: str, commit: str, path: str) -> bytes:
        return git(self.path(name), "cat-file", "blob", f"{commit}:{path}")

    @contextmanager
    def throwaway(self, name: str | None) -> Iterator[Path]:
        """An empty repository that can read the clone's objects. It has no refs, which would give away the future."""
        with TemporaryDirectory() as folder:
            repository = Path(folder, "repo").resolve()
            git(repository.parent, "init", "--quiet", "--initial-branch=main", repository.name)
            if name:
                objects = git(self.path(name), "rev-parse", "--path-format=absolute", "--git-path", "objects")
                (repository / ".git/objects/info/alternates").write_bytes(objects)
            yield repository

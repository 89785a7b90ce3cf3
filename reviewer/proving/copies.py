"""A commit's files, byte for byte. Git's own checkout and archive would apply filters and attributes."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from indexer.git.blobs import CatFile
from indexer.git.repository import Repository
from kb.errors import Unavailable
from kb.phrase import Phrase

MAX_BYTES = 2_000_000_000
_LINK, _PROGRAM, _SUBMODULE = "120000", "100755", "160000"


def write_copy(repository: Repository, commit: str, folder: Path, needed: Container[str] = ()) -> None:
    """Into an empty folder. A link is kept only if it leads to something in the copy.

    What a partial clone lacks, usually large media, is left out unless it is `needed`.
    """
    folder, links = folder.resolve(), {}
    for name, mode, content in _files(repository, commit, needed):
        path = folder / name
        if {"", "..", ".git"} & set(name.lower().split("/")):
            continue
        # No link exists until every folder and file does, so nothing is written through one.
        path.parent.mkdir(parents=True, exist_ok=True)
        if mode == _LINK:
            links[path] = os.fsdecode(content)
        else:
            path.write_bytes(content)
            path.chmod(0o755 if mode == _PROGRAM else 0o644)
    relative = [path for path, target in links.items() if target[:1] not in "/" and "\0" not in target]
    for path in relative:
        path.symlink_to(links[path])
    for path in [path for path in relative if not _leads_into(path, folder)]:
        path.unlink()


def _leads_into(link: Path, folder: Path) -> bool:
    try:
        return Path(os.path.realpath(link, strict=True)).is_relative_to(folder)
    except OSError:
        return False


def _files(repository: Repository, commit: str, needed: Container[str]) -> Iterator[tuple[str, str, bytes]]:
    listed = os.fsdecode(repository.run("ls-tree", "-r", "-z", "--full-tree", commit)).split("\0")[:-1]
    objects = repository.text("rev-list", "--objects", "--missing=print", "--no-walk", commit).split("\n")
    lacking = {line[1:] for line in objects if line.startswith("?")}
    sizes, contents, total = CatFile(repository, "--batch-check"), CatFile(repository, "--batch"), 0
    for facts, _, name in (row.partition("\t") for row in listed):
        mode, _, blob = facts.split()
        if mode == _SUBMODULE or (blob in lacking and name not in needed):
            continue
        found = sizes.ask(blob)
        if found and (total := total + found[0]) > MAX_BYTES:
            raise Unavailable(Phrase("the files pass the limit of 2 GB", "文件总量超过 2 GB 的上限"))
        if not (found := found and contents.ask(blob)):
            raise Unavailable(Phrase(f"this clone lacks {name!r}", f"此克隆缺少 {name!r}"))
        yield name, mode, found[1]

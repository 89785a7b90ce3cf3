"""A repository's records as one file: a zip, whose checksums tell damage, with a row of JSON on each line."""

import hashlib
import json
import os
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from kb.errors import BadInput
from kb.records.documents import EVERY_REPOSITORY
from kb.records.feedback import Item
from kb.records.migrations import FORMAT_VERSION
from kb.records.store import Records

Row = dict[str, str]

# In the order of import. `repository` is left out, since the records go to whichever takes them in.
COLUMNS = {
    "documents": ("name", "origin", "digest", "added", "modified"),
    "documents_for_all": ("name", "origin", "digest", "added", "modified"),
    "document_versions": ("name", "origin", "digest", "added", "modified"),
    "document_versions_for_all": ("name", "origin", "digest", "added", "modified"),
    "conversations": ("id", "owner", "shared"),
    "turns": ("id", "conversation", "asked", "title", "question", "answer", "state"),
    "waivers": ("fingerprint", "evidence", "title", "who", "why", "ticket", "given"),
    "feedback": ("id", "answer", "who", "item", "conversation"),
    "runs": ("who", "started", "revision", "command", "outcome"),
}
_SOURCES = {
    "documents_for_all": f"documents WHERE repository = '{EVERY_REPOSITORY}' AND ?1 NOTNULL",
    "document_versions_for_all": f"document_versions WHERE repository = '{EVERY_REPOSITORY}' AND ?1 NOTNULL",
    "turns": "turns WHERE conversation IN (SELECT id FROM conversations WHERE repository = ?1)",
}
# By the format version that added them. An older export lacks the kind, or the column, which then reads as empty.
_ADDED_IN = {"document_versions": 2, "document_versions_for_all": 2, "feedback.conversation": 2}
_HEADER = "knockon-records.json"
_MAX_RECORD_BYTES = 200_000_000
_MAX_UNPACKED_BYTES = 20_000_000_000
_ROW = TypeAdapter(Row)


class _Header(BaseModel):
    version: int
    repository: str = ""
    addresses: list[str] = []


def export_records(records: Records, path: Path) -> Counter[str]:
    """How many of each kind were written. The file appears whole or not at all, readable by its owner alone."""
    if os.path.lexists(path):
        raise BadInput(f"{path} is already there; name a new file.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".knockon-") as folder:
        draft = Path(folder, "records")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, records.db.reading():
                counts = _write(records, archive)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    return counts


def _write(records: Records, archive: zipfile.ZipFile) -> Counter[str]:
    header = _Header(version=FORMAT_VERSION, repository=records.repository, addresses=sorted(records.list_addresses()))
    archive.writestr(_HEADER, header.model_dump_json())
    counts, digests = Counter[str](), set()
    for kind, columns in COLUMNS.items():
        source = _SOURCES.get(kind, f"{kind} WHERE repository = ?1")
        table = source.partition(" ")[0]
        with archive.open(f"{kind}.jsonl", "w", force_zip64=True) as member:
            # One row at a time, since years of conversations need not fit in memory.
            for (rowid,) in records.db.rows(f"SELECT rowid FROM {source} ORDER BY rowid", records.repository):
                (values,) = records.db.rows(f"SELECT {', '.join(columns)} FROM {table} WHERE rowid = ?", rowid)
                row = dict(zip(columns, map(str, values), strict=True))
                member.write(f"{json.dumps(row, ensure_ascii=False)}\n".encode())
                counts[kind] += 1
                digests |= {row["digest"]} if "digest" in row else set()
    for digest in sorted(digests):
        ((original, text),) = records.db.rows("SELECT original, text FROM contents WHERE digest = ?", digest)
        archive.writestr(f"originals/{digest}", original)
        archive.writestr(f"texts/{digest}", text)
    return counts


class Archive:
    """An export, read a record at a time. Whatever is wrong with it is a `BadInput`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.is_file():
            raise BadInput(f"There is no file {path}.")
        with self._reading():
            self._zip = zipfile.ZipFile(path)
            header = _Header.model_validate_json(self._whole(_HEADER))
        if header.version > FORMAT_VERSION:
            raise BadInput(f"{path} was written by a newer knockon; upgrade to import it.")
        if sum(member.file_size for member in self._zip.infolist()) > _MAX_UNPACKED_BYTES:
            raise BadInput(f"{path} unpacks to more than the limit of {_MAX_UNPACKED_BYTES // 10**9} GB.")
        self.repository = header.repository
        self.addresses = {header.repository, *header.addresses}
        self._absent = {name for name, version in _ADDED_IN.items() if version > header.version}

    def close(self) -> None:
        self._zip.close()

    def rows(self, kind: str) -> Iterator[Row]:
        if kind in self._absent:
            return
        with self._reading(), self._zip.open(f"{kind}.jsonl") as member:
            while line := member.readline(_MAX_RECORD_BYTES):
                row = _ROW.validate_json(line)
                if kind == "feedback":
                    Item.model_validate_json(row["item"])
                if kind == "conversations" and row["shared"] not in ("0", "1"):
                    raise ValueError("neither shared nor private")
                yield {column: "" if f"{kind}.{column}" in self._absent else row[column] for column in COLUMNS[kind]}

    def content(self, digest: str) -> tuple[bytes, str]:
        """A document's original bytes, and its text as its citations count the lines."""
        with self._reading():
            original = self._whole(f"originals/{digest}")
            if hashlib.sha256(original).hexdigest() != digest:
                raise ValueError("not the document that was exported")
            return original, self._whole(f"texts/{digest}").decode()

    def _whole(self, name: str) -> bytes:
        size = self._zip.getinfo(name).file_size
        if size > _MAX_RECORD_BYTES:
            raise ValueError("larger than any record")
        with self._zip.open(name) as member:
            return member.read(size + 1)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except Exception as error:  # zipfile, zlib and pydantic each have their own
            raise BadInput(
                f"{self._path} is damaged, or was not written by `knockon kb export`; nothing was imported."
            ) from error

"""Making the local copy from an ecosystem's all.zip. The old copy stays until the new one is whole."""

import json
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import httpx

from kb.errors import BadInput
from kb.osv.copies import SCHEMA, Copies
from kb.osv.ecosystems import Ecosystem
from kb.secrets import mask
from kb.types import Progress, silent

_MAX_ARCHIVE_MB, _MAX_ADVISORY_MB = 4000, 50
_MEGABYTE = 1_000_000
_SUMMARY = 160
_SILENCE_SECONDS = 60


def update(copies: Copies, ecosystem: Ecosystem, source: str, progress: Progress = silent) -> None:
    """`source` is a URL or a folder that holds ECOSYSTEM/all.zip."""
    place = f"{source.rstrip('/')}/{ecosystem}/all.zip"
    copies.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=copies.folder, prefix=".update-") as scratch:
        built, is_remote = Path(scratch, "copy.db"), source.lower().startswith(("http://", "https://"))
        archive = Path(scratch, "all.zip") if is_remote else Path(place).expanduser()
        if is_remote:
            _download(place, archive, progress)
        elif not archive.is_file():
            raise BadInput(f"There is no file {place}.")
        try:
            _build(built, ecosystem, _advisories(archive, progress))
        except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError) as error:
            raise BadInput(f"{mask(place)} is not an archive of OSV advisories: {error}.") from error
        built.replace(copies.path(ecosystem))


def _download(url: str, target: Path, progress: Progress) -> None:
    try:
        with (
            httpx.stream("GET", url, follow_redirects=True, timeout=_SILENCE_SECONDS) as reply,
            target.open("wb") as out,
        ):
            if not reply.is_success:
                raise BadInput(f"{mask(url)} answered {reply.status_code}.")
            total = int(reply.headers.get("content-length", 0)) // _MEGABYTE
            for piece in reply.iter_bytes(_MEGABYTE):
                out.write(piece)
                if max(total, done := out.tell() // _MEGABYTE) > _MAX_ARCHIVE_MB:
                    raise BadInput(f"{mask(url)} is larger than the limit of {_MAX_ARCHIVE_MB} MB.")
                if total:
                    progress("Downloading megabytes", done, total)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise BadInput(f"Could not download {mask(url)}: {error}.") from error


def _advisories(archive: Path, progress: Progress) -> Iterator[dict[str, Any]]:
    with zipfile.ZipFile(archive) as opened:
        members = [member for member in opened.infolist() if member.filename.endswith(".json")]
        for done, member in enumerate(members, 1):
            if member.file_size > _MAX_ADVISORY_MB * _MEGABYTE:
                raise ValueError(f"{member.filename} is larger than the limit of {_MAX_ADVISORY_MB} MB")
            yield json.loads(opened.read(member))
            progress("Reading advisories", done, len(members))


def _build(path: Path, ecosystem: Ecosystem, advisories: Iterator[dict[str, Any]]) -> None:
    newest, count = date.min, 0
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(SCHEMA)
        for advisory in advisories:
            newest = max(newest, date.fromisoformat(advisory["modified"][:10]))
            rows = [] if advisory.get("withdrawn") else list(_rows(ecosystem, advisory))
            db.executemany("INSERT INTO affected VALUES (?, ?, ?, ?, ?)", rows)
            count += bool(rows)
        if not count:
            raise ValueError(f"it has none for {ecosystem}")
        db.execute("INSERT INTO copy VALUES (?, ?)", (min(newest, datetime.now(UTC).date()).isoformat(), count))


def _rows(ecosystem: Ecosystem, advisory: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    words = " ".join((advisory.get("summary") or advisory.get("details") or "").split())
    summary = words[:_SUMMARY] + "…" * (len(words) > _SUMMARY)
    for entry in advisory.get("affected") or []:
        package = entry.get("package") or {}
        if package.get("ecosystem") == ecosystem:
            versions = json.dumps({key: entry.get(key) for key in ("ranges", "versions")})
            aliases = json.dumps(advisory.get("aliases") or [])
            yield ecosystem.normal_name(package["name"]), advisory["id"], aliases, summary, versions

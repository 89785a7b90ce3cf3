"""The documents in files, folders and zips. One that cannot be read is named, and the rest go on."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

from indexer.documents.convert import BOMB, is_bomb, is_supported
from kb.text import decode
from kb.types import Public

MAX_UPLOAD_BYTES = 100_000_000
_MAX_ZIP_DOCUMENTS = 10_000
_MAX_UNZIPPED_BYTES = 1_000_000_000
_ZIP_RATIO = 20  # how far a zip within a zip may unpack; text does about five times
_NESTED_SLACK_BYTES = 1_000_000
_UTF8_NAME = 0x800
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class Upload:
    name: str  # what to call it, unless another document has that name
    content: bytes
    origin: str = ""  # where it came from, which is what makes adding it again a replacement
    modified: str = ""


class Refusal(Public):
    name: str
    reason: str


def from_paths(paths: Iterable[Path]) -> Iterator[Upload | Refusal]:
    for given in map(Path.resolve, paths):
        if not given.is_dir():
            yield from _from_file(given, given.name)
            continue
        inside = {path: path.relative_to(given).as_posix() for path in sorted(given.rglob("*"))}
        wanted = [
            path for path, name in inside.items() if _is_wanted(name) and path.is_file() and not path.is_symlink()
        ]
        for path in wanted:
            yield from _from_file(path, f"{given.name}/{inside[path]}")
        if not wanted:
            yield Refusal(name=given.name, reason=f"{given} holds no documents.")


def _from_file(path: Path, name: str) -> Iterator[Upload | Refusal]:
    try:
        modified = date.fromtimestamp(path.stat().st_mtime).isoformat()
        with path.open("rb") as file:
            content = file.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        yield Refusal(name=name, reason=f"{path} cannot be read: {error.strerror}.")
    else:
        yield from unpacked(Upload(name, content, str(path), modified))


def unpacked(upload: Upload, nested: bool = False) -> Iterator[Upload | Refusal]:
    """The upload itself or, for a zip, its documents. Notion's exports hold one more zip, so one more is opened."""
    name = upload.name
    if not name.lower().endswith(".zip"):
        yield upload
        return
    if len(upload.content) > MAX_UPLOAD_BYTES:
        yield Refusal(name=name, reason=f"{name} is larger than the limit of {MAX_UPLOAD_BYTES // 1_000_000} MB.")
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(upload.content))
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        yield Refusal(name=name, reason=f"{name} is damaged.")
        return
    members = {_member_name(member): member for member in archive.infolist()}
    members = {
        inner: member
        for inner, member in members.items()
        if _is_wanted(inner) and not (nested and inner.lower().endswith(".zip"))
    }
    size = sum(
        member.file_size * (_ZIP_RATIO if inner.lower().endswith(".zip") else 1) for inner, member in members.items()
    )
    if not members:
        yield Refusal(name=name, reason=f"{name} holds no documents.")
    elif len(members) > _MAX_ZIP_DOCUMENTS or size > (
        _ZIP_RATIO * len(upload.content) + _NESTED_SLACK_BYTES if nested else _MAX_UNZIPPED_BYTES
    ):
        yield Refusal(
            name=name, reason=f"{name} unpacks to more than the limit of {_MAX_ZIP_DOCUMENTS:,} documents or 1 GB."
        )
    elif is_bomb(size, len(upload.content)):
        yield Refusal(name=name, reason=f"{name} {BOMB}.")
    elif any(member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA) for member in members.values()):
        # zipfile unpacks these without a bound, whatever size they declare.
        yield Refusal(name=name, reason=f"{name} is packed with bzip2 or LZMA; pack it again as an ordinary zip.")
    else:
        for inner, member in members.items():
            yield from _from_member(
                archive, member, f"{name[:-4]}/{inner}", upload.origin and f"{upload.origin[:-4]}/{inner}"
            )


def _from_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, origin: str
) -> Iterator[Upload | Refusal]:
    try:
        with archive.open(member) as file:
            content = file.read(MAX_UPLOAD_BYTES + 1)
    except Exception:  # zipfile and zlib each have their own
        yield Refusal(name=name, reason=f"{name} is {'encrypted' if member.flag_bits & _ENCRYPTED else 'damaged'}.")
    else:
        yield from unpacked(Upload(name, content, origin, "{:04}-{:02}-{:02}".format(*member.date_time)), nested=True)


def _member_name(member: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag a name is in its maker's code page, which zipfile takes for CP437."""
    name = member.filename if member.flag_bits & _UTF8_NAME else decode(member.filename.encode("cp437", "replace"))
    return name.replace("\\", "/")


def _is_wanted(name: str) -> bool:
    """Pictures and the like are passed over in silence, as are hidden files and Office's lock files."""
    hidden = any(part.startswith((".", "~$", "__MACOSX", "node_modules")) for part in PurePosixPath(name).parts)
    return not hidden and (is_supported(name) or name.lower().endswith((".zip", ".doc", ".ppt", ".xls")))

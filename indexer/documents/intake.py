"""Naming documents and storing them."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from itertools import chain, count
from pathlib import PurePosixPath

from indexer.documents.batch import Refusal, Upload
from indexer.documents.convert import document_text
from indexer.documents.similarity import score_as_version
from kb.errors import BadInput
from kb.records.documents import Document, Documents
from kb.types import Public


class Intake(Public):
    added: list[Document]
    replaced: list[str]  # the names among those that were there before; their earlier versions are kept
    renamed: list[str]  # the names among those that were chosen because another document has the file's name
    refused: list[Refusal]


def take_in(open_store: Callable[[], Documents], uploads: Iterable[Upload | Refusal], replace: bool = False) -> Intake:
    """Convert and store `uploads`. `open_store` is called only once there is something to store.

    With `replace`, a file becomes a new version of the document with its name, whatever their content.
    """
    added: dict[str, Document] = {}
    replaced = []
    renamed = []
    refused = []
    for upload in uploads:
        if isinstance(upload, Refusal):
            refused.append(upload)
            continue
        try:
            text = document_text(upload.name, upload.content)
        except BadInput as error:
            refused.append(Refusal(name=upload.name, reason=str(error)))
            continue
        store = open_store()
        requested_name = "/".join(_split_path(upload.name))
        with store.db.writing():  # so that two uploads at once cannot choose the same free name
            origins = store.origins()
            if replace and requested_name not in added:
                name = requested_name
            else:
                name = _choose_name(upload, text, store, origins, added.keys())
            document = store.add(name, upload.origin, upload.modified, upload.content, text)
        if name in origins and name not in added:
            replaced.append(name)
        elif name not in added and name != requested_name:
            renamed.append(name)
        added[name] = document
    return Intake(added=list(added.values()), replaced=replaced, renamed=renamed, refused=refused)


def _choose_name(
    upload: Upload, text: str, store: Documents, origins: dict[str, tuple[str, str]], batch_names: Collection[str]
) -> str:
    """The name of the document that `upload` is a version of, or else a free name.

    A file from the same path is a version, and one from another path is not. Where either has no path, as over HTTP,
    the content decides. A free name has as much of the file's path as tells it apart, or else a number.
    """
    for name, (origin, _) in origins.items():
        if origin and origin == upload.origin:
            return name
    requested_path = PurePosixPath(*_split_path(upload.name))
    origin_parts = _split_path(upload.origin)
    longer_names = [
        "/".join(origin_parts[-depth:]) for depth in range(len(requested_path.parts) + 1, len(origin_parts) + 1)
    ]
    numbered = re.compile(
        rf"{re.escape(str(requested_path.with_suffix('')))}( \(\d+\))?{re.escape(requested_path.suffix)}"
    )
    digest = hashlib.sha256(upload.content).hexdigest()

    scores = {}
    for name in (str(requested_path), *longer_names, *filter(numbered.fullmatch, origins)):
        origin, stored_digest = origins.get(name, ("", ""))
        if stored_digest == digest:
            return name
        if name not in batch_names and not (origin and upload.origin) and (stored_text := store.text(name)):
            scores[name] = score_as_version(requested_path.name, stored_text, text)
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)

    numbered_names = (str(requested_path.with_stem(f"{requested_path.stem} ({number})")) for number in count(2))
    candidates = chain([str(requested_path)], longer_names, numbered_names)
    return next(name for name in candidates if store.text(name) is None)


def _split_path(path: str) -> list[str]:
    printable = re.sub(r"[\x00-\x1f\x7f]", " ", path.encode(errors="replace").decode())
    return [part for part in re.split(r"[/\\]", printable) if part not in ("", ".", "..")]

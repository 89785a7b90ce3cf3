"""The team's documents."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, UploadFile
from fastapi.responses import JSONResponse, Response

from app.api.shared import Repositories, Serving
from indexer.documents.batch import Upload, unpacked

routes = APIRouter(prefix="/api/documents")


def _check_scope(repositories: Repositories, for_all: bool = False) -> bool:
    repositories.check_document_scope(for_all)
    return for_all


ForAll = Annotated[bool, Depends(_check_scope)]


@routes.get("")
def list_documents(assistant: Serving) -> dict[str, Any]:
    return {"documents": [document.public() for document in assistant.documents()]}


@routes.post("")
def add_documents(file: list[UploadFile], assistant: Serving, for_all: ForAll, replace: bool = False) -> Response:
    uploads = (part for given in file for part in unpacked(Upload(given.filename or "", given.file.read())))
    intake = assistant.add_documents(uploads, for_all, replace)
    if not intake.added:
        return JSONResponse(intake.public() | {"detail": " ".join(r.reason for r in intake.refused)}, 400)
    return JSONResponse(intake.public())


@routes.get("/{name:path}/versions")
def list_versions(name: str, assistant: Serving, for_all: bool = False) -> dict[str, Any]:
    return {"versions": [version.public() for version in assistant.list_document_versions(name, for_all)]}


@routes.post("/{name:path}/versions/{version}/restore", status_code=204)
def restore_version(name: str, version: str, assistant: Serving, for_all: ForAll) -> None:
    assistant.restore_document(name, version, for_all)


@routes.delete("/{name:path}", status_code=204)
def remove_document(name: str, assistant: Serving, for_all: ForAll) -> None:
    assistant.remove_document(name, for_all)

"""The knowledge base tab. Its uploads go to the API."""

from collections.abc import Iterator

from app.page import pane
from app.page.visit import Updates, Visit, by_name
from kb.errors import BadInput
from kb.records.documents import Document
from kb.secrets import mask

_PREVIEW_CHARACTERS = 30_000


def documents(visit: Visit) -> Iterator[Updates]:
    assistant = visit.assistant
    yield {
        "documents": visit.draw("documents", documents=assistant.documents(), share=assistant.library.embedded_share())
    }


def read(visit: Visit) -> Iterator[Updates]:
    yield {"preview": _draw_preview(visit)}


def restore_version(visit: Visit) -> Iterator[Updates]:
    try:
        visit.assistant.restore_document(visit["name"], visit["version"], _check_scope(visit))
        preview = _draw_preview(visit)
    except BadInput as error:
        preview = pane.problem(str(error))
    yield next(documents(visit)) | {"preview": preview}


def remove(visit: Visit) -> Iterator[Updates]:
    preview = ""
    try:
        for_all = _check_scope(visit)
        if _find_document(visit):  # or an earlier click removed it
            visit.assistant.remove_document(visit["name"], for_all, visit["version"])
    except BadInput as error:
        preview = pane.problem(str(error))
    yield next(documents(visit)) | {"preview": preview}


def _check_scope(visit: Visit) -> bool:
    """Whether the control names a document for all repositories. Raises `BadInput` if the user may not change one."""
    for_all = visit["scope"] == "all"
    visit.repositories.check_document_scope(for_all)
    return for_all


def _find_document(visit: Visit) -> Document | None:
    key = (visit["name"], visit["scope"] == "all")
    return next(
        (document for document in visit.assistant.documents() if (document.name, document.for_all) == key), None
    )


def _draw_preview(visit: Visit) -> str:
    document = _find_document(visit)
    if not document:
        return pane.problem(f"{visit['name'][:200]} has been removed.")
    text = mask(visit.assistant.checkout.records.documents.text(document.name) or "")  # an older masker missed some
    return visit.draw(
        "preview",
        document=document,
        versions=visit.assistant.list_document_versions(document.name, document.for_all),
        text=text[:_PREVIEW_CHARACTERS],
        more=len(text) - _PREVIEW_CHARACTERS,
    )


ACTIONS = by_name(documents, read, restore_version, remove)

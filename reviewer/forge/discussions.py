"""Past requests' discussions, as documents for the knowledge base."""

import textwrap
from collections.abc import Iterator
from itertools import islice

from indexer.documents.batch import Refusal, Upload
from kb.errors import Unavailable
from kb.types import Progress
from reviewer.forge.forge import as_request
from reviewer.forge.forges import LONG_WAIT, Forges
from reviewer.forge.request import Request

FOLDER = "discussions/"
_REMARKS = 500


def past_discussions(forges: Forges, limit: int, progress: Progress) -> Iterator[Upload | Refusal]:
    """One document for each of the latest merged or closed requests. If the forge fails, those before it are kept."""
    project = forges.main_project()
    try:
        with forges.open(project, LONG_WAIT) as forge:
            # A request that is updated meanwhile moves between the pages, and may be listed twice.
            listed = {details.number: details for details in islice(forge.finished(), limit)}
            for done, (number, details) in enumerate(listed.items(), 1):
                request = as_request(project, details, forge.comments(number), _REMARKS)
                progress("Reading discussions", done, len(listed))
                if request.description or request.discussion:
                    name = f"{FOLDER}{project.path.rpartition('/')[2]}-{number}.md"
                    yield Upload(name, _document(request).encode(), request.url, details.updated[:10])
    except Unavailable as error:
        yield Refusal(name=project.name, reason=f"The import stopped, as {error}.")


def _document(request: Request) -> str:
    """People's words are quoted, so that a heading or an open fence in one comment cannot claim the next."""
    blocks = [
        f"# {request.label} {request.title}",
        f"By {request.author}, at {request.url}",
        _quoted(request.description),
    ]
    for remark in request.discussion:
        place = f" on {' '.join(remark.path.split())}" if remark.path else ""
        blocks += [f"## {remark.author}, {remark.date}{place}", _quoted(remark.text)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _quoted(text: str) -> str:
    return textwrap.indent(text, "> ", lambda _: True)

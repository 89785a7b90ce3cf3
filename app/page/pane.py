"""The pane beside the chat: the blast radius, a citation's evidence, and what needs a confirmation."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from app.page.visit import Updates, Visit, by_name, render
from app.posting import post_review, preview
from kb.types import Citation
from reviewer.conversations import Exchange
from reviewer.evidence import Evidence
from reviewer.findings import Finding

_OPENED = 8
_LINE_CHARACTERS = 5000


def problem(message: str) -> str:
    return render("problem", message=message)


def overview(visit: Visit, reviewed: Exchange | None) -> str:
    return visit.draw("radius", answer=reviewed and reviewed.answer)


def radius(visit: Visit) -> Iterator[Updates]:
    yield {"evidence": overview(visit, visit.exchange)}


def cite(visit: Visit) -> Iterator[Updates]:
    yield _opened(visit, visit.chosen(visit.exchange.answer.citations))


def card(visit: Visit) -> Iterator[Updates]:
    """All of a finding's evidence."""
    yield _opened(visit, *visit.finding.citations, finding=visit.finding)


def node(visit: Visit) -> Iterator[Updates]:
    yield _opened(visit, visit.chosen(visit.exchange.review.radius).citation)


def dismissing(visit: Visit) -> Iterator[Updates]:
    yield {"evidence": visit.draw("dismiss", finding=visit.finding, problem="")}


def posting(visit: Visit) -> Iterator[Updates]:
    review = visit.exchange.review
    yield {"evidence": visit.draw("post", review=review, posting=preview(review, visit.language))}


def post(visit: Visit) -> Iterator[Updates]:
    """Post from another thread, and show its progress. Closing the tab does not interrupt it."""
    review = visit.exchange.review
    progress_updates: SimpleQueue[str | None] = SimpleQueue()
    yield {"evidence": visit.draw("post_progress", task="", url="")}
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(
            post_review, visit.assistant, review, visit.language, lambda task, _done, _total: progress_updates.put(task)
        )
        future.add_done_callback(lambda _: progress_updates.put(None))
        for task in iter(progress_updates.get, None):
            yield {"evidence": visit.draw("post_progress", task=task, url="")}
    yield {"evidence": visit.draw("post_progress", task="", url=future.result())}


def _opened(visit: Visit, *citations: Citation, finding: Finding | None = None) -> Updates:
    opened = [visit.assistant.open(visit.exchange, citation) for citation in citations[:_OPENED]]
    shown = [(evidence, _coloured(evidence)) for evidence in opened]
    return {"evidence": visit.draw("evidence", shown=shown, finding=finding, more=citations[_OPENED:])}


def _coloured(evidence: Evidence) -> list[Markup]:
    """Pygments escapes the text, and closes its spans at the end of each line."""
    citation, lines = evidence.citation, [*evidence.above, *evidence.lines]
    lexer = (citation.kind == "code" and find_lexer_class_for_filename(citation.path)) or TextLexer
    text = "\n".join(line[:_LINE_CHARACTERS].replace("\r", " ") for line in lines)
    html = highlight(text, lexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.split("\n")[len(evidence.above) : len(lines)]]


ACTIONS = by_name(radius, cite, card, node, dismissing, posting, post)

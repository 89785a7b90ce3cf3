"""A conversation, for keeping."""

from app.reports.inert import block, prose
from app.reports.markdown import answer_markdown, markdown_report
from reviewer.conversations import Exchange


def conversation_markdown(exchanges: list[Exchange]) -> str:
    return "\n---\n\n".join(map(_exchange, exchanges))


def _exchange(exchange: Exchange) -> str:
    question, answer = exchange.question, exchange.answer
    asked = block(question, "") if "\n" in question else f"# {prose(question)}"
    body = markdown_report(answer.review, answer.language) if answer.review else answer_markdown(answer)
    return "\n\n".join([asked, *map(prose, answer.notices), body])

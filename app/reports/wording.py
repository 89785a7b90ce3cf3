"""What reads the same in every format."""

from kb.phrase import Phrase
from kb.types import Citation
from reviewer.chat.answer import Answer, degraded_line
from reviewer.findings import Review

_QUOTE_CHARACTERS = 220


def remarks(result: Answer | Review) -> list[Phrase]:
    """On how it came about: the parts that were down, then the model's work."""
    return [*map(degraded_line, result.degraded), *(result.model.remarks() if result.model else ())]


def one_line(citation: Citation) -> str:
    quote = " ".join(citation.quote.split())
    quote = quote if len(quote) <= _QUOTE_CHARACTERS else f"{quote[:_QUOTE_CHARACTERS]}…"
    return quote if citation.kind == "code" or not quote else f'"{quote}"'

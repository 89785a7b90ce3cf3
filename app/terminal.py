"""Results to standard output, progress and errors to standard error."""

import json
import re
import sys
import textwrap
import time

from rich.console import Console
from rich.text import Text

from app.reports.text import text_report
from kb.errors import BadInput, Unavailable
from kb.phrase import Phrase
from kb.types import Public
from reviewer.assistant import Assistant, SearchResult
from reviewer.chat.answer import Answer, dedented, degraded_line

_HIT_LINES = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a diff or a commit message must not drive the terminal


def show(text: str | Text, error: bool = False) -> None:
    text = Text(text) if isinstance(text, str) else text
    text.plain = _CONTROL.sub("\ufffd", text.plain)
    Console(stderr=error, soft_wrap=True, highlight=False).print(text)


def show_json(result: Public) -> None:
    print(
        json.dumps(result.public(result.language if isinstance(result, Answer) else "en"), indent=2, ensure_ascii=False)
    )


def show_answer(answer: Answer) -> None:
    if answer.review and answer.notices:  # which the report lacks
        show("\n".join(answer.notices) + "\n")
    show(text_report(answer.review, answer.language) if answer.review else answer.text)
    if not answer.review:  # whose report ends in its id
        show(Text(f"id {answer.id}", "dim"), error=True)


class ProgressLine:
    """One line, rewritten on a terminal and repeated now and then in a log. Quick work shows nothing."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._next = time.monotonic() + 0.5
        self._shown = False

    def __call__(self, task: str, done: int, total: int) -> None:
        finished = done >= total
        if (finished and self._shown) or (not finished and time.monotonic() >= self._next):
            line = f"{task}: {done:,} of {total:,}" if total > 1 else task
            print(
                f"\r\x1b[K{'' if finished else line}" if self._live else f"{line}\n",
                end="",
                file=sys.stderr,
                flush=True,
            )
            self._next, self._shown = time.monotonic() + (0.1 if self._live else 5), not finished


def show_degraded(reasons: list[Phrase]) -> None:
    for reason in reasons:
        show(Text(degraded_line(reason).en, "yellow"))


def show_hits(result: SearchResult) -> None:
    for hit in result.hits:
        opening = "\n".join(dedented(hit.quote).split("\n")[:_HIT_LINES])
        heading = Text(hit.place, "cyan").append("" if hit.team else f"  {hit.section}", "dim")
        show(heading + Text(f"\n{textwrap.indent(opening, '    ')}\n"))
    if not result.hits:
        show("No passage matches.")
    show_degraded(result.degraded)


def converse(assistant: Assistant, change: str | bytes | None) -> None:
    import readline  # noqa: F401  (gives `input` its line editing and history)

    conversation = None
    show("Ask what this change could break, or anything about the repository. Ctrl-D ends the chat.", error=True)
    while True:
        try:
            if question := input("\n> ").strip():
                answer = assistant.ask(question, None if conversation else change, conversation)
                conversation = answer.conversation
                show_answer(answer)
        except (BadInput, Unavailable) as error:
            show(str(error), error=True)
        except EOFError, KeyboardInterrupt:
            return

"""One action by one user, and drawing the page's regions for it. Templates escape all that they are given."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from app.access.repositories import UserRepositories
from kb.errors import BadInput
from kb.phrase import Language, Phrase
from reviewer.assistant import Assistant
from reviewer.chat.answer import dedented, degraded_line, patch_line
from reviewer.chat.from_review import closing_lines, no_findings
from reviewer.conversations import Exchange
from reviewer.findings import VERDICTS, Finding
from reviewer.reviews import named_finding

Updates = dict[str, Any]  # by region


class Visit:
    def __init__(self, repositories: UserRepositories, user: str, tab: str, language: Language, given: object) -> None:
        self.repositories = repositories
        self.user, self.tab, self.language = user, tab, language
        self._given = given if isinstance(given, dict) else {}
        self.action, self.conversation = self["action"], self["conversation"] or None
        self.repo = repositories.resolve_name(self["repo"] or next(iter(repositories.assistants), None))

    def __getitem__(self, field: str) -> str:
        return str(self._given.get(field) or "").encode(errors="replace").decode()

    @property
    def assistant(self) -> Assistant:
        return self.repositories.assistants[self.repo]

    @cached_property
    def exchange(self) -> Exchange:
        """The one whose control was used."""
        return self.assistant.conversations.exchange(self["answer"], self.user)

    @cached_property
    def finding(self) -> Finding:
        """The finding whose fingerprint the control names, dismissed or not."""
        return named_finding(self.exchange.review, self["item"])

    def chosen(self, items: list[Any]) -> Any:
        """The item at the index that the control names. Only for lists that never change, such as citations."""
        number = self["item"]
        if not re.fullmatch(r"\d{1,9}", number) or int(number) >= len(items):
            raise BadInput("That is no longer there; reload the page.")
        return items[int(number)]

    def draw(self, template: str, **values: Any) -> str:
        def in_language(en: str, zh: str) -> str:
            return Phrase(en, zh)[self.language]

        return render(template, visit=self, t=in_language, language=self.language, **values)


Action = Callable[[Visit], Iterator[Updates]]


def by_name(*actions: Action) -> dict[str, Action]:
    return {action.__name__: action for action in actions}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def _source(name: str) -> str:
    """Without its layout, which the chat would show as line breaks."""
    text = (files("app.page") / "templates" / name).read_text(encoding="utf-8")
    return re.sub(r"\n\s*", " ", re.sub(r"(?<=[>}])\n\s*(?=[<{])", "", text.strip()))


def _kept(text: str) -> Markup:
    """Text whose line breaks survive the chat's own handling of them."""
    return Markup(str(escape(text)).replace("\n", "&#10;"))


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))).replace("\n", "<br>"))


_TEMPLATES = Environment(loader=FunctionLoader(_source), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.filters |= {"kept": _kept, "prose": _prose, "dedented": dedented}
_TEMPLATES.globals |= {
    "VERDICTS": VERDICTS,
    "closing_lines": closing_lines,
    "no_findings": no_findings,
    "degraded_line": degraded_line,
    "patch_line": patch_line,
}

"""What a request's author and reviewers wrote, as an answer."""

import re

from kb.phrase import Phrase, counted
from kb.terms import query_terms, terms
from kb.types import Citation
from reviewer.chat.answer import Draft
from reviewer.chat.intents import new_words
from reviewer.forge.request import Request

_DESCRIPTION = re.compile(
    r"(?i)\b(description|(the )?author (say|said|write|wrote|want)\w*|(purpose|motivation) of (this|the|it))\b"
    r"|描述|作者怎么说|作者说|的目的"
)
_DISCUSSION = re.compile(
    r"(?i)\b(discuss(ions?|ed)|reviewers?|feedback|comments|commented|(anyone|people) (say|said|object\w*))\b"
    r"|讨论|评论|留言|评审意见|(评审|审查|审阅)[人者]"
)
_OF_THE_CODE = re.compile(
    r"(?i)^\W*(please )?review\b|\b(code|source|function|method|class|field|column|break|your)\b|代码|函数|字段|破坏"
)
_FILLER = re.compile(
    r"(?i)\b(mr|pr|merge|pull|request|about|say|says|said|think|so far|summari[sz]e|raised?)\b|合并请求|关于|内容|总结"
)
_QUOTED = 5
_QUOTE_CHARACTERS = 1200


def asks_about_request(message: str) -> bool:
    return bool(_DESCRIPTION.search(message) or _DISCUSSION.search(message)) and not _OF_THE_CODE.search(message)


def answer_with_request(request: Request, message: str, draft: Draft, unread: list[Phrase]) -> None:
    """For a message that `asks_about_request`. Says nothing if it names a topic that no one wrote about."""
    wants_discussion = bool(_DISCUSSION.search(message))
    described = [request.cite(request.description)] if request.description else []
    said = _remarks(request) * wants_discussion + described * bool(_DESCRIPTION.search(message))
    topic = _FILLER.sub(" ", _DISCUSSION.sub(" ", _DESCRIPTION.sub(" ", message)))
    if not said and unread:
        draft.refuse(Phrase("That is unknown: ", "无法得知：") + unread[0] + Phrase(".", "。"))
    elif new_words(topic):
        _quote(request, _about(topic, said, share=0.5), draft)
    elif not said:
        what = Phrase("discussion", "讨论") if wants_discussion else Phrase("description", "描述")
        draft.say(Phrase(f"{request.label} has no {what.en}.", f"{request.label} 没有{what.zh}。"))
    else:
        _quote(request, said[-_QUOTED:], draft)
        if (more := len(said) - _QUOTED) > 0:
            draft.say(Phrase(f"Not shown: {counted(more, 'earlier comment')}.", f"另有 {more} 条较早的评论未显示。"))


def add_what_was_said(request: Request, question: str, draft: Draft) -> None:
    """Quote the paragraphs and comments that hold most of a question's words."""
    paragraphs = [request.cite(paragraph) for paragraph in request.description.split("\n\n")]
    if len(set(query_terms(question))) > 1:
        _quote(request, _about(question, paragraphs + _remarks(request), share=0.66)[:2], draft)


def _remarks(request: Request) -> list[Citation]:
    return [request.cite(remark.text, remark) for remark in request.discussion]


def _about(topic: str, said: list[Citation], share: float) -> list[Citation]:
    wanted = set(query_terms(topic))
    shared = {citation: len(wanted.intersection(terms(f"{citation.author} {citation.quote}"))) for citation in said}
    return sorted((c for c in said if shared[c] >= max(1, share * len(wanted))), key=lambda c: -shared[c])[:_QUOTED]


def _quote(request: Request, citations: list[Citation], draft: Draft) -> None:
    if citations:
        cut = [citation.model_copy(update={"quote": citation.quote[:_QUOTE_CHARACTERS]}) for citation in citations]
        draft.say(Phrase(f"From {request.label}:", f"摘自 {request.label}："), *cut)

"""The one place that talks to a language model: deadlines, retries, fallback, the breaker, the cache and budgets."""

import hashlib
import json
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import openai

from indexer.chunks.window import size
from kb.errors import Unavailable
from kb.ledger import Ledger
from kb.phrase import Phrase
from kb.secrets import mask_personal
from kb.tracing.recorder import mask_known_secrets, note, step
from kb.tracing.trace import Facts
from reviewer.llm.providers import Endpoint, endpoints
from reviewer.options import Options

Messages = list[dict[str, str]]
CANCELLED = Phrase("it was cancelled", "已被取消")
_ATTEMPTS = 3
_LONGEST_PAUSE = 5.0
_REST_SECONDS = 60
_CONNECT_SECONDS = 5
_RESTING = Phrase("the model failed a moment ago and is being left to recover", "模型刚刚出过故障，暂不调用")


class _Cut(Exception):
    """The stream ended before the reply did."""


@dataclass
class Gateway:
    """The calls made for one answer."""

    options: Options
    ledger: Ledger
    conversation: str
    cancel: threading.Event
    afresh: bool = False  # a retry wants no cached reply
    models: dict[str, None] = field(default_factory=dict)  # those that replied
    fallbacks: list[Phrase] = field(default_factory=list)
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float = 0.0

    def window(self, small: bool) -> int:
        return self.options.llm_window or min(e.provider.window for e in endpoints(self.options, small))

    def complete(self, messages: Messages) -> str:
        """A JSON reply, whole."""
        return "".join(self._reply(messages, small=False, as_json=True))

    def stream(self, messages: Messages) -> Iterator[str]:
        """Prose from the small model, as it comes."""
        return self._reply(messages, small=True, as_json=False)

    def _reply(self, messages: Messages, small: bool, as_json: bool) -> Iterator[str]:
        """Raises `Unavailable` when no endpoint can give one."""
        messages = [
            message | {"content": mask_personal(mask_known_secrets(message["content"]))} for message in messages
        ]
        prompt = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
        pieces, before = [], (self.prompt_tokens, self.reply_tokens, self.cost)
        with step("model call", prompt=prompt, small=small, window=self.window(small)) as facts:
            try:
                with closing(self._from_endpoints(messages, small, as_json, facts)) as reply:
                    for piece in reply:
                        pieces.append(piece)
                        yield piece
            finally:
                facts.update(
                    reply=mask_personal("".join(pieces)),
                    prompt_tokens=self.prompt_tokens - before[0],
                    reply_tokens=self.reply_tokens - before[1],
                    cost=round(self.cost - before[2], 6),
                )

    def _from_endpoints(self, messages: Messages, small: bool, as_json: bool, facts: Facts) -> Generator[str]:
        failure = None
        for endpoint in endpoints(self.options, small):
            body, name = self._body(endpoint, messages, as_json), f"{endpoint.url} {endpoint.model}"
            key = hashlib.sha256(json.dumps([endpoint.url, body]).encode()).hexdigest()
            said: list[str] = []
            facts["model"] = endpoint.model
            if not self.afresh and (cached := self.ledger.reply_to(key)) is not None:
                facts["cached"] = True
                yield cached
            elif self.ledger.is_resting(name):
                failure = _RESTING
                continue
            else:
                self._check_budget(messages)
                try:
                    yield from self._attempts(endpoint, body, said, hold=as_json)
                except Unavailable:
                    raise
                except Exception as error:  # a stream that breaks raises the HTTP library's errors, not the SDK's
                    failure = failure_of(endpoint, error)
                    if not isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
                        self.ledger.rest(name, _REST_SECONDS)
                    if said and not as_json:  # some of it has been shown, so another model cannot start afresh
                        break
                    continue
                self.ledger.keep_reply(key, mask_personal("".join(said)))
            self._replied(endpoint.model, failure, facts)
            return
        raise Unavailable(failure or _RESTING)

    def _replied(self, model: str, after_failure: Phrase | None, facts: Facts) -> None:
        self.models[model] = None
        if after_failure:
            facts["fell_back"] = after_failure.en
            self.fallbacks.append(after_failure + Phrase(f", so {model} answered", f"，改由 {model} 回答"))

    def _attempts(self, endpoint: Endpoint, body: dict[str, Any], said: list[str], hold: bool) -> Iterator[str]:
        for attempt in range(1, _ATTEMPTS + 1):
            said.clear()
            try:
                for piece in self._call(endpoint, body, said):
                    yield from () if hold else [piece]
                yield from said if hold else ()
                return
            except Exception as error:
                if not isinstance(error, Unavailable):
                    note("model fault", model=endpoint.model, attempt=attempt, error=failure_of(endpoint, error).en)
                pause = _pause_after(error, attempt)
                if pause is None or attempt == _ATTEMPTS or (said and not hold):
                    raise
            if self.cancel.wait(pause):
                raise Unavailable(CANCELLED)

    def _call(self, endpoint: Endpoint, body: dict[str, Any], said: list[str]) -> Iterator[str]:
        seconds = self.options.llm_timeout
        deadline, usage, finished = time.monotonic() + 3 * seconds, None, False
        with client_for(endpoint, seconds).chat.completions.create(**body) as chunks:
            try:
                for chunk in chunks:
                    if self.cancel.is_set():
                        raise Unavailable(CANCELLED)
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    usage = chunk.usage or usage
                    for choice in chunk.choices or ():
                        finished = finished or bool(choice.finish_reason)
                        if choice.delta and choice.delta.content:
                            said.append(choice.delta.content)
                            yield choice.delta.content
            finally:  # usage may never come, and a reply that was cut off is paid for too
                asked = usage.prompt_tokens if usage else _tokens(body["messages"])
                self._count(endpoint.model, asked, usage.completion_tokens if usage else size("".join(said)))
        if not finished:
            raise _Cut

    def _body(self, endpoint: Endpoint, messages: Messages, as_json: bool) -> dict[str, Any]:
        provider = endpoint.provider
        limit = min(provider.reply_tokens, self.options.llm_reply_tokens or provider.reply_tokens)
        body = {
            "model": endpoint.model,
            "messages": messages,
            provider.limit_field: limit,
            "extra_body": provider.extra,
        }
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        body |= {} if provider.temperature is None else {"temperature": provider.temperature}
        return body | ({"response_format": {"type": "json_object"}} if as_json and provider.json_mode else {})

    def _check_budget(self, messages: Messages) -> None:
        if self.cancel.is_set():
            raise Unavailable(CANCELLED)
        needed = _tokens(messages)
        if self.ledger.tokens_in(self.conversation) + needed > self.options.llm_conversation_tokens:
            raise Unavailable(Phrase("this conversation's budget of model tokens is spent", "本次对话的模型预算已用完"))
        if self.ledger.tokens_today() + needed > self.options.llm_daily_tokens:
            raise Unavailable(Phrase("today's budget of model tokens is spent", "今天的模型预算已用完"))

    def _count(self, model: str, asked: int, replied: int) -> None:
        per_prompt, per_reply = self.options.llm_prices.get(model, (0.0, 0.0))
        cost = (asked * per_prompt + replied * per_reply) / 1_000_000
        self.prompt_tokens += asked
        self.reply_tokens += replied
        self.cost += cost
        self.ledger.spend(self.conversation, model, asked + replied, cost)


@lru_cache(maxsize=8)
def client_for(endpoint: Endpoint, seconds: float) -> openai.OpenAI:
    # Each value is given, because the SDK fills a missing one from the OPENAI_* variables.
    ambient = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    headers: dict[str, Any] = {name: openai.omit for name in ambient if name.lower() != "authorization"}
    return openai.OpenAI(
        default_headers=headers | {"Authorization": f"Bearer {endpoint.key or 'none'}"},
        api_key=endpoint.key or "none",
        base_url=endpoint.url,
        organization="",
        project="",
        timeout=openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        max_retries=0,
    )


def _tokens(messages: Messages) -> int:
    return sum(size(message["content"]) for message in messages)


def _is_timeout(error: Exception) -> bool:
    return "Timeout" in type(error).__name__


def _pause_after(error: Exception, attempt: int) -> float | None:
    """How long to wait before trying again. None where trying again is no use, or would cost another long wait."""
    if isinstance(error, Unavailable) or _is_timeout(error):
        return None
    if not isinstance(error, openai.APIStatusError):
        return 0.2 * attempt
    asked = error.response.headers.get("retry-after", "")
    pause = float(asked) if asked.isdecimal() else 0.3 * attempt
    return pause if (error.status_code == 429 or error.status_code >= 500) and pause <= _LONGEST_PAUSE else None


def failure_of(endpoint: Endpoint, error: Exception) -> Phrase:
    if isinstance(error, openai.APIStatusError):
        cause = Phrase(f"answered HTTP {error.status_code}", f"返回了 HTTP {error.status_code}")
    elif _is_timeout(error):
        cause = Phrase("did not answer in time", "没有及时响应")
    elif isinstance(error, openai.APIConnectionError):
        cause = Phrase("could not be reached", "无法连接")
    else:
        cause = Phrase("broke off its reply", "的回复中断了")
    return Phrase(f"the model {endpoint.model} ", f"模型 {endpoint.model} ") + cause

"""Embedding on another machine, through an OpenAI-compatible `/embeddings`. It fails only with `Unavailable`."""

import json
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import httpx
import numpy as np

from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.secrets import mask

if TYPE_CHECKING:
    from kb.models.runtime import Floats

_QUERY_SECONDS = 3.0
_BATCH_SECONDS = 60.0
_REST_SECONDS = 10  # after a hang, so that it costs one wait and not one for each question
_CHARACTERS = 2000  # servers refuse a text that overflows the model, and with it the whole batch
_REPLY_BYTES_FOR_A_TEXT = 500_000
_DOWN = Phrase("could not be reached", "无法连接")
_HUNG = Phrase("did not answer in time", "没有及时响应")
_UNREADABLE = Phrase("did not answer with one vector for each text", "没有为每段文本返回一个向量")


class Endpoint:
    def __init__(self, base_url: str, model: str, key: str, batch: int) -> None:
        self._url = f"{base_url.rstrip('/').removesuffix('/embeddings')}/embeddings"
        self._model, self._key, self._batch = model, key, batch
        self._resting_until = 0.0
        self.name = f"{model} at {self._url}"

    def embed(self, texts: Sequence[str], as_query: bool = False, behind: bool = False) -> Floats:
        """Unit vectors. Text is masked here too, since a search's query arrives as it was typed."""
        if time.monotonic() < self._resting_until:
            raise _unavailable(_HUNG)
        safe = [mask(text)[:_CHARACTERS].encode(errors="replace").decode().strip() or "." for text in texts]
        batches = [safe[start : start + self._batch] for start in range(0, len(safe), self._batch)]
        seconds = _QUERY_SECONDS if as_query else _BATCH_SECONDS
        try:
            return np.vstack([_unit_vectors(self._post(batch, seconds), len(batch)) for batch in batches])
        except httpx.TimeoutException as error:
            self._resting_until = time.monotonic() + _REST_SECONDS
            raise _unavailable(_HUNG) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _unavailable(_DOWN) from error
        except (ValueError, LookupError, TypeError) as error:
            raise _unavailable(_UNREADABLE) from error

    @cached_property
    def _http(self) -> httpx.Client:
        """The key reaches no one else: no redirect is followed, and a proxy is used only to tunnel HTTPS."""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        return httpx.Client(headers=headers, follow_redirects=False, trust_env=self._url.startswith("https:"))

    def _post(self, texts: list[str], seconds: float) -> bytes:
        content, deadline = bytearray(), time.monotonic() + seconds
        body = {"model": self._model, "input": texts, "encoding_format": "float"}
        with self._http.stream("POST", self._url, json=body, timeout=seconds) as reply:
            if not reply.is_success:  # its body is not repeated, since some servers quote the key there
                raise _unavailable(Phrase(f"answered {reply.status_code}", f"返回 {reply.status_code}"))
            for piece in reply.iter_bytes():
                content += piece
                if len(content) > _REPLY_BYTES_FOR_A_TEXT * len(texts):
                    raise _unavailable(_UNREADABLE)
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("")
        return bytes(content)


def _unit_vectors(reply: bytes, count: int) -> Floats:
    rows = {row["index"]: row["embedding"] for row in json.loads(reply)["data"]}
    vectors = np.array([rows[at] for at in range(count)], np.float32)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if len(rows) != count or vectors.ndim != 2 or not (np.isfinite(lengths) & (lengths > 0)).all():
        raise _unavailable(_UNREADABLE)
    return np.asarray(vectors / lengths, np.float32)


def _unavailable(what: Phrase) -> Unavailable:
    return Unavailable(Phrase("the embedding endpoint ", "嵌入服务") + what)

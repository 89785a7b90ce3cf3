"""Running an exported model."""

import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

Floats = NDArray[np.float32]
_WINDOW = 256
_cores = ThreadPoolExecutor(os.cpu_count())
# Background work has threads of its own, so a question never queues behind it. Only on Linux is `nice` for one thread.
_spare_cores = ThreadPoolExecutor(os.cpu_count(), initializer=os.nice, initargs=(10 * (sys.platform == "linux"),))


class _Model:
    def __init__(self, folder: Path) -> None:
        self._facts = json.loads((folder / "facts.json").read_text())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a core for each text is a quarter faster than all cores on each in turn
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def _run_all(self, texts: Sequence[Encoding], behind: bool = False) -> list[Floats]:
        """One text at a time: 8-bit scales are set for a whole batch, so batch-mates would change a text's score."""
        return list((_spare_cores if behind else _cores).map(self._run, texts))

    def _run(self, text: Encoding) -> Floats:
        tensors = inputs_of(text)
        output: Floats = self._session.run(None, {name: np.array([tensors[name]]) for name in self._inputs})[0][0]
        return output


class Embedder(_Model):
    def embed(self, texts: Sequence[str], as_query: bool = False, behind: bool = False) -> Floats:
        """Unit vectors. A text that overflows the window is the mean of its windows, so none of it is dropped."""
        prompt = self._facts["prompts"].get("query" if as_query else "document") or ""
        windows = [[first, *first.overflowing] for first in (self._tokenizer.encode(prompt + text) for text in texts)]
        outputs = iter(self._run_all([part for parts in windows for part in parts], behind))
        vectors = np.array([sum(next(outputs) * len(part) for part in parts) for parts in windows])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class Reranker(_Model):
    def score(self, question: str, passages: Sequence[str]) -> list[float]:
        """A logit for each passage."""
        return [logit.item() for logit in self._run_all([self._tokenizer.encode(question, text) for text in passages])]


def inputs_of(text: Encoding) -> dict[str, list[int]]:
    return {"input_ids": text.ids, "attention_mask": text.attention_mask, "token_type_ids": text.type_ids}

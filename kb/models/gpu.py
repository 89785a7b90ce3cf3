"""Embedding a long queue on a GPU, with the model that the CPU's copy was exported from."""

from collections.abc import Sequence
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Encoding
from torch.nn.utils.rnn import pad_sequence

from kb.models.runtime import Embedder, Floats, inputs_of


class GpuEmbedder(Embedder):
    def __init__(self, folder: Path, name: str, device: str) -> None:
        super().__init__(folder)
        self._model = SentenceTransformer(name, device=device, local_files_only=True).eval()

    def _run_all(self, texts: Sequence[Encoding], behind: bool = False) -> list[Floats]:
        rows = [inputs_of(text) for text in texts]
        padding = {"input_ids": self._facts["padding"]}
        try:
            batch = {
                name: pad_sequence([torch.tensor(row[name]) for row in rows], True, padding.get(name, 0))
                for name in self._inputs
            }
            with torch.inference_mode():
                output = self._model({name: tensor.to(self._model.device) for name, tensor in batch.items()})
            return list(output["sentence_embedding"].float().cpu().numpy())
        except RuntimeError:  # as when another program has taken the GPU's memory
            return super()._run_all(texts, behind)

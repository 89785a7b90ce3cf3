import os

import numpy as np
import pytest
import torch

from kb.models.gpu import GpuEmbedder
from kb.models.library import ModelLibrary
from reviewer.options import Options

NAME = Options.model_fields["embedder"].default
TEXTS = ["refund", "A charge is retried only with its idempotency key.", "invoice totals " * 150 + "kernel " * 200]


@pytest.fixture
def models(model_cache):
    return ModelLibrary(model_cache)


def test_padded_batches_agree_with_the_exported_model(models):
    """On a GPU where there is one, and otherwise the same code on the CPU."""
    batched = GpuEmbedder(
        models.fetch("embedder", NAME, patient=True), NAME, "cuda" if torch.cuda.is_available() else "cpu"
    )
    vectors, exported = batched.embed(TEXTS), models.embedder(NAME).embed(TEXTS)
    assert (vectors * exported).sum(axis=1).min() > 0.97
    assert not np.array_equal(vectors, exported)
    assert np.allclose(vectors[0], batched.embed(TEXTS[:1])[0], atol=1e-4)

    def out_of_memory(*_):
        raise torch.OutOfMemoryError

    batched._model.register_forward_pre_hook(out_of_memory)
    assert np.array_equal(batched.embed(TEXTS), exported)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU works")
def test_a_gpu_that_cannot_be_used_leaves_the_cpu(models, tmp_path, monkeypatch, caplog):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert models.bulk_embedder(NAME) is models.embedder(NAME)
    assert "The GPU cannot be used" in caplog.text

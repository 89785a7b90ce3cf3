import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder

from kb.models.library import ModelLibrary
from reviewer.options import Options

QUESTION = "When may a charge be retried?"
PASSAGES = ["A charge is retried only with its idempotency key.", "Invoices are sent monthly.", "重试扣款须带幂等键。"]


@pytest.mark.parametrize("setting", ["reranker", "multilingual_reranker"])
def test_an_exported_reranker_scores_as_the_original_does(model_cache, setting):
    name, models = Options.model_fields[setting].default, ModelLibrary(model_cache)
    models.fetch("reranker", name, patient=True)
    original = CrossEncoder(name, device="cpu", activation_fn=torch.nn.Identity())
    expected = original.predict([(QUESTION, passage) for passage in PASSAGES])
    assert np.ptp(expected) > 5
    assert models.reranker(name).score(QUESTION, PASSAGES) == pytest.approx(expected, abs=1)

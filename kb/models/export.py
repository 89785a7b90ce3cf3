"""A child process that turns a sentence-transformers model into 8-bit ONNX, once for each machine.

The result loads in a tenth of a second and runs about twice as fast as 32-bit floats on a CPU.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer


class _Graph(torch.nn.Module):
    """A model's whole pipeline, pooling included, as a function of tensors."""

    def __init__(self, model: Any, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self.model(dict(zip(self.inputs, tensors, strict=True)))[self.output]


def _finish_only_the_first_token(classifier: Any) -> None:
    """These architectures score the first token alone, so most of their last layer's work is for nothing."""
    if classifier.config.model_type in ("bert", "roberta", "xlm-roberta"):
        after_attention = classifier.base_model.encoder.layer[-1].attention.output
        after_attention.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states))


def export(role: str, name: str, target: Path) -> None:
    loader, output = (SentenceTransformer, "sentence_embedding") if role == "embedder" else (CrossEncoder, "scores")
    model = loader(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
    if role == "reranker":
        _finish_only_the_first_token(model.model)
    sample = dict(model.tokenizer(["a sample", "a longer sample, for padding"], padding=True, return_tensors="pt"))
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        full, ready = Path(scratch, "full.onnx"), Path(scratch, "ready")
        ready.mkdir()
        torch.onnx.export(
            _Graph(model, list(sample), output).eval(),
            tuple(sample.values()),
            full,
            input_names=list(sample),
            output_names=["output"],
            dynamic_axes={key: {0: "batch", 1: "token"} for key in sample} | {"output": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
        # `reduce_range` keeps the sums from saturating on CPUs without VNNI.
        quantize_dynamic(full, ready / "model.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
        model.tokenizer.backend_tokenizer.save(str(ready / "tokenizer.json"))
        facts = {"window": model.max_seq_length, "padding": model.tokenizer.pad_token_id, "prompts": model.prompts}
        (ready / "facts.json").write_text(json.dumps(facts))
        ready.rename(target)


if __name__ == "__main__":
    folder = Path(sys.argv[3])
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            export(sys.argv[1], sys.argv[2], folder)

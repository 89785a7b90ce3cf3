"""The embedders and rerankers, run as 8-bit ONNX."""

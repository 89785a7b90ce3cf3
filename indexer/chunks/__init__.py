"""Cutting each kind of source into passages that fit the embedder."""

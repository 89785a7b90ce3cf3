"""Locating secrets in text. `kb.secrets` combines these detectors."""

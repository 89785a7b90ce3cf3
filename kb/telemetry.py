"""Switching off the telemetry of every library that knockon imports, directly or through another."""

import os

# Each library reads its variable when it is imported. Child processes inherit them.
_TELEMETRY_OFF = {
    "ORT_DISABLE_TELEMETRY": "1",  # onnxruntime, which markitdown and chromadb import too
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "ANONYMIZED_TELEMETRY": "False",  # chromadb
}


def disable_telemetry() -> None:
    os.environ.update(_TELEMETRY_OFF)

"""Finding, fetching and loading models, and carrying on while one cannot be had."""

import hashlib
import logging
import re
import shutil
import subprocess
import threading
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from kb.child import start_child
from kb.errors import Unavailable
from kb.phrase import Phrase
from kb.types import Progress, silent

if TYPE_CHECKING:
    from kb.models.runtime import Embedder, Reranker

Role = Literal["embedder", "reranker"]
_IN_CHINESE = {"embedder": "嵌入模型", "reranker": "重排模型"}
_RETRY_SECONDS = 120
_PATIENCE_SECONDS = 90  # how long a question waits for a first download


class ModelLibrary:
    # Shared, so that a server with several repositories loads each model once.
    _loaded: dict[Path, Embedder | Reranker] = {}
    _lock = threading.Lock()

    def __init__(self, cache: Path, progress: Progress = silent) -> None:
        self._cache, self._progress = cache, progress
        self._fetches: dict[Path, tuple[subprocess.Popen[bytes], float]] = {}

    def embedder(self, name: str) -> Embedder:
        return cast("Embedder", self._load("embedder", name))

    def bulk_embedder(self, name: str) -> Embedder:
        """On an NVIDIA GPU, if there is one that works. That takes seconds to load, so it is for long queues."""
        on_cpu = self.embedder(name)
        return (_on_gpu(self._folder(name), name) if shutil.which("nvidia-smi") else None) or on_cpu

    def reranker(self, name: str) -> Reranker:
        return cast("Reranker", self._load("reranker", name))

    def has(self, name: str) -> bool:
        return self._folder(name).exists()

    def fetch(self, role: Role, name: str, patient: bool = False) -> Path:
        """The exported model's folder. Only a first attempt is waited for; later ones run behind the answers."""
        folder = self._folder(name)
        if folder.exists():
            return folder
        log = Path(f"{folder}.log")
        failed_before = log.with_suffix(".failed").exists()
        with self._lock:
            child, started = self._fetches.get(folder, (None, 0.0))
            if child is None or (child.poll() is not None and time.monotonic() > started + _RETRY_SECONDS):
                self._cache.mkdir(parents=True, exist_ok=True)
                with log.open("wb") as output:
                    child = start_child("kb.models.export", role, name, str(folder), folder=self._cache, log=output)
                started = time.monotonic()
                self._fetches[folder] = child, started
        deadline = float("inf") if patient else 0 if failed_before else started + _PATIENCE_SECONDS
        task = f"Fetching and preparing {name}, once"
        while child.poll() is None and time.monotonic() < deadline:
            self._progress(task, 0, 1)
            time.sleep(0.1)
        self._progress(task, 1, 1)
        if folder.exists():
            return folder
        if child.returncode is None and not failed_before:
            raise Unavailable(Phrase(f"the {role} {name} is still downloading", f"{_IN_CHINESE[role]} {name} 仍在下载"))
        log.with_suffix(".failed").touch()
        raise Unavailable(
            Phrase(f"the {role} {name} could not be downloaded or read", f"{_IN_CHINESE[role]} {name} 无法下载或读取")
        )

    def _load(self, role: Role, name: str) -> Embedder | Reranker:
        folder = self.fetch(role, name).resolve()
        with self._lock:
            if folder not in self._loaded:
                from kb.models.runtime import Embedder, Reranker

                try:
                    self._loaded[folder] = Embedder(folder) if role == "embedder" else Reranker(folder)
                except Exception as error:  # onnxruntime and tokenizers have no narrower base class
                    raise Unavailable(
                        Phrase(
                            f"the {role} is damaged; delete {folder} to have it fetched again",
                            f"{_IN_CHINESE[role]}已损坏；删除 {folder} 后会重新获取",
                        )
                    ) from error
            return self._loaded[folder]

    def _folder(self, name: str) -> Path:
        readable = re.sub(r"[^\w-]+", "-", name.rstrip("/").rpartition("/")[2])
        return self._cache / f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@cache
def _on_gpu(folder: Path, name: str) -> Embedder | None:
    try:
        from kb.models.gpu import GpuEmbedder

        return GpuEmbedder(folder, name, "cuda")
    except Exception as error:  # torch built without CUDA, no driver, no memory: each has its own class
        logging.getLogger("knockon").warning("The GPU cannot be used (%s), so the CPU embeds.", error)
        return None

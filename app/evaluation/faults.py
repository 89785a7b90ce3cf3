"""Breaking a part for real, and mending the cause, so that the product's own recovery can be watched."""

import json
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock
from pydantic import SecretStr

from app.evaluation.scenario import Scenario, Turn
from app.evaluation.scripted_model import HANG, Cut, ModelServer
from app.evaluation.stage import Stage
from kb.ledger import Ledger
from kb.models.library import ModelLibrary, Role
from kb.vectors.store import VectorStore
from reviewer.assistant import Assistant

_BAD_REPLIES = {"model-hangs": HANG, "model-cut": Cut('{"claims": [{"text": "The ans'), "model-errors": 503}
_HANG_SECONDS = 0.3
_MORE_THAN_ASKED_FOR = 50
_NAMES = (f"scripted-{number}" for number in count(1))  # so that none finds a cached reply or an open breaker


class Conditions(ExitStack):
    """What a scenario is played under: its faults, and a scripted chat model if it needs one."""

    def __init__(self, stage: Stage, scenario: Scenario) -> None:
        super().__init__()
        self.assistant = stage.assistant
        self._stage, self._scenario = stage, scenario
        self._bad_replies = [_BAD_REPLIES[fault] for fault in scenario.faults if fault in _BAD_REPLIES]
        self._model: ModelServer | None = None
        self._faults = ExitStack()

    def inject(self) -> None:
        stage, faults = self._stage, self._scenario.faults
        self.callback(setattr, stage, "options", stage.options)
        if self._bad_replies or any(turn.replies for turn in self._scenario.turns):
            self._script_model()
        if lost := [role for role in ("embedder", "reranker") if f"{role}-missing" in faults]:
            cache = Path(tempfile.mkdtemp(dir=stage.scratch))
            self._faults.enter_context(_models_lost(stage, lost, cache))
            stage.options = stage.options.model_copy(update={"model_cache": cache})
            # One that has loaded its models would not miss them.
            self.assistant = self.enter_context(
                Assistant(stage.assistant.checkout.repository.root, lambda: stage.options)
            )
            self.assistant.library.retriever("en")
        self.enter_context(self._faults)
        if "vectors-down" in faults:
            self._faults.enter_context(_vector_store_killed(self.assistant))

    def cue(self, turn: Turn) -> None:
        if self._model:
            self._model.requests.clear()
            self._model.script = [*turn.replies, *(self._bad_replies or ['{"claims": []}']) * _MORE_THAN_ASKED_FOR]

    def unheard(self, turn: Turn) -> bool:
        """Whether a scripted reply was never asked for, in which case the turn has tested nothing of it."""
        return self._model is not None and len(self._model.requests) < len(turn.replies)

    def mend(self) -> None:
        self._faults.close()
        if self._model and self._bad_replies:
            self._bad_replies = []
            options = self._stage.options = self._stage.options.model_copy(update={"llm_timeout": 60})
            Ledger(options.home).rest(f"{self._model.url} {options.llm_model}", 0)  # as if its minute's rest were over

    def _script_model(self) -> None:
        """None of the user's endpoints, keys or limits apply to it."""
        options, self._model = self._stage.options, self.enter_context(ModelServer())
        fields = type(options).model_fields
        plain = {
            name: field.default for name, field in fields.items() if name.startswith("llm_") and name != "llm_prompts"
        }
        scripted = {"llm_model": next(_NAMES), "llm_base_url": self._model.url, "llm_api_key": SecretStr("")}
        impatient = {"llm_timeout": _HANG_SECONDS} if HANG in self._bad_replies else {}
        self._stage.options = options.model_copy(update=plain | scripted | impatient)


@contextmanager
def _models_lost(stage: Stage, lost: list[str], cache: Path) -> Iterator[None]:
    """A model cache in which these roles' folders have no files, until the context ends."""
    options, library = stage.options, ModelLibrary(stage.options.model_cache)
    names: dict[str, Role] = {options.embedder: "embedder", options.multilingual_embedder: "embedder"}
    names |= {options.reranker: "reranker", options.multilingual_reranker: "reranker"}
    folders = {library.fetch(role, name, patient=True): role for name, role in names.items()}
    for folder, role in folders.items():
        (cache / folder.name).mkdir() if role in lost else (cache / folder.name).symlink_to(folder)
    yield
    for folder in (folder for folder, role in folders.items() if role in lost):
        (cache / folder.name).rmdir()
        (cache / folder.name).symlink_to(folder)


@contextmanager
def _vector_store_killed(assistant: Assistant) -> Iterator[None]:
    """The stage's own Chroma process. It stays dead while the lock that a new one needs is held here."""
    store = VectorStore(assistant.checkout.index_folder)
    if store.is_up():  # so the process id is still the server's
        os.kill(json.loads((store.folder / "server.json").read_text())["pid"], signal.SIGKILL)
    store.close()
    with FileLock(store.folder / "server.lock", timeout=30):
        yield

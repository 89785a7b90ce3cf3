"""The repositories that one server holds, kept fresh by a periodic fetch."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from app.settings import Settings, load_settings
from indexer.git.mirror import start_mirror, update_mirror, update_remote_branches
from indexer.git.repository import GitError, Repository, address_of
from indexer.identity import transfer_identity
from kb.cancellation import CancelledError
from kb.errors import BadInput
from kb.phrase import Phrase
from kb.secrets import mask
from kb.types import Progress
from reviewer.assistant import Assistant
from reviewer.forge.forges import Forges, git_failure
from reviewer.library import IndexStatus


class Team:
    def __init__(self, settings: Settings, folder: Path | None, progress: Progress) -> None:
        """The `repos` of the settings, or else the one in `folder`, which is never fetched unasked."""
        self.settings, self._progress = settings, progress
        self.assistants: dict[str, Assistant] = {}
        self._updates: dict[str, Callable[[Repository], None]] = {}
        self._stale: dict[str, Phrase] = {}
        self._closing = threading.Event()
        with ExitStack() as opened:
            for name, source in settings.repos.items() if folder is None else ():
                self.assistants[name] = opened.enter_context(self._open(name, source))
            if not self.assistants:
                only = opened.enter_context(Assistant((folder or Path()).absolute(), load_settings, progress))
                self.assistants[only.checkout.name] = only
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._opened.close()

    def status(self, name: str) -> IndexStatus:
        status, stale = self.assistants[name].library.status(), self._stale.get(name)
        return status.model_copy(update={"degraded": [*status.degraded, stale]}) if stale else status

    def keep_fresh(self) -> None:
        for assistant in self.assistants.values():
            assistant.library.keep_fresh()
        for name in self._updates:
            threading.Thread(target=self._keep_fetching, args=[name], daemon=True).start()

    def _open(self, name: str, source: str) -> Assistant:
        if ":" not in source:
            self._updates[name] = update_remote_branches
            return Assistant(self.settings.home / Path(source).expanduser(), load_settings, self._progress)
        self._updates[name] = update_mirror
        clone_directory = self.settings.home / "repos" / hashlib.sha256(source.encode()).hexdigest()[:12] / name
        if not (clone_directory / ".git/index").exists():
            self._progress(f"Cloning {name}", 0, 1)
            try:
                update_mirror(Forges(start_mirror(source, clone_directory), self.settings).git)  # which has the tokens
            except GitError as error:
                raise BadInput(
                    f"{name} could not be cloned from {address_of(source)} {mask(git_failure(error))}."
                ) from error
            for earlier_clone in sorted(clone_directory.parent.parent.glob(f"*/{name}"), key=os.path.getmtime):
                if earlier_clone != clone_directory:  # its URL in the settings has changed
                    transfer_identity(earlier_clone, Repository(clone_directory))
            self._progress(f"Cloning {name}", 1, 1)
        return Assistant(clone_directory, load_settings, self._progress)

    def _keep_fetching(self, name: str) -> None:
        while not self._closing.is_set():
            try:
                self._updates[name](self.assistants[name].checkout.repository)
                self._stale.pop(name, None)
            except CancelledError:  # the process is exiting
                return
            except (GitError, OSError) as error:
                cause = mask(str(error))
                self._stale[name] = Phrase(f"the last fetch failed ({cause})", f"上一次拉取失败（{cause}）")
            self._closing.wait(self.settings.fetch_seconds)

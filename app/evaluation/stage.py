"""Where scenarios are played: the user's models, prompts and thresholds, in a scratch home."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.evaluation.repositories import shipped_repository
from app.evaluation.scenario import HERE, Note
from indexer.checkout import Checkout
from indexer.documents.batch import Upload, from_paths
from kb.errors import BadInput
from kb.phrase import Language
from kb.types import Progress
from reviewer.assistant import Assistant
from reviewer.checks.dependencies.vulnerabilities import osv_copies
from reviewer.library import Library
from reviewer.options import Options

_DOCUMENTS_DATE = "2024-06-01"
_UNDER_TEST = ("thresholds.json", "prompts")


class Stage:
    """One repository and its index, shared by its scenarios.

    With `borrow_index`, the user's own index is used, which spares embedding their repository again.
    """

    def __init__(
        self, repo: str, here: Path, options: Options, scratch: Path, progress: Progress, borrow_index: bool
    ) -> None:
        self.scratch, self._own_home = scratch, options.home
        self._shipped = None if repo == HERE else shipped_repository(repo)
        self._indexed: set[Language] = set()
        home = scratch / "home"
        home.mkdir()
        for setting in filter(Path.exists, (options.home / name for name in _UNDER_TEST)):
            (shutil.copytree if setting.is_dir() else shutil.copy)(setting, home / setting.name)
        self.options = options.model_copy(
            update={
                "home": home,
                "chroma_url": options.chroma_url if borrow_index else "",
                "osv_folder": home / "osv" if self._shipped else options.osv_folder or options.home / "osv",
                "run_tests": "ask",
                "otlp_endpoint": "",
            }
        )
        if self._shipped:
            here = scratch / repo
            self._shipped.build(here)
            self._shipped.install_advisories(osv_copies(self.options))
        self.assistant = Assistant(here, lambda: self.options, progress)
        if borrow_index:
            self.assistant.checkout.index_folder = Checkout(here, options.home).index_folder
            self.assistant.library = Library(self.assistant.checkout, self.options, progress)
        self._shelve_documents()

    def index_for(self, language: Language) -> None:
        """Finish indexing, so that no answer depends on how far that had come."""
        if language not in self._indexed:
            self.assistant.library.retriever(language)  # which starts the collection for that language
            self.assistant.library.complete()
            self._indexed.add(language)

    @contextmanager
    def holding(self, documents: Sequence[str | Note]) -> Iterator[None]:
        """With these documents added for a while."""
        if not documents:
            yield
            return
        notes = [Upload(d.name, d.text.encode(), modified=_DOCUMENTS_DATE) for d in documents if isinstance(d, Note)]
        uploads = [*notes, *from_paths(Path(d) for d in documents if isinstance(d, str))]
        intake = self.assistant.add_documents(uploads, replace=True)
        self._indexed.clear()
        try:
            if intake.refused:
                raise BadInput(intake.refused[0].reason)
            yield
        finally:
            for document in intake.added:
                self.assistant.remove_document(document.name)
            self._shelve_documents()  # one may have been replaced
            self._indexed.clear()

    def _shelve_documents(self) -> None:
        checkout = self.assistant.checkout
        if self._shipped:
            texts = self._shipped.documents.items()
            uploads = [Upload(name, text.encode(), modified=_DOCUMENTS_DATE) for name, text in texts]
            self.assistant.add_documents(uploads, replace=True)
        elif (self._own_home / "records.db").exists():
            own = Checkout(checkout.repository.root, self._own_home).records
            for document in own.documents.all():
                checkout.records.documents.add(document.name, "", document.modified, *own.documents.content(document))


@contextmanager
def open_stage(repo: str, here: Path, options: Options, progress: Progress, borrow_index: bool) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="knockon-eval-") as scratch:
        stage = Stage(repo, here, options, Path(scratch), progress, borrow_index)
        with stage.assistant:
            yield stage

"""The Python interface. The command line, the API and the page are thin faces on it."""

import dataclasses
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from indexer.checkout import Checkout
from indexer.documents.batch import Refusal, Upload
from indexer.documents.intake import Intake, take_in
from indexer.sync import erase_removed_documents, sync_documents
from kb.cancellation import cancellation_scope
from kb.database import TRIES, Unusable, mending, was_replaced
from kb.errors import BadInput, Unavailable
from kb.generators import iterate_within
from kb.index import Scope
from kb.phrase import Phrase, joined, language_of
from kb.records.documents import Document, Documents, DocumentVersion
from kb.secrets import mask
from kb.types import Citation, Kind, Progress, Public, silent
from retrieval.calibration import LEAST_OF_EACH, Calibrated, Question, Sample, calibrate, samples
from reviewer.answering import Answering, Pieces
from reviewer.chat.answer import Answer, Status
from reviewer.chat.mentions import pasted_patch
from reviewer.conversations import LOCAL_USER, Conversations, Exchange
from reviewer.evidence import Evidence, open_citation
from reviewer.extras import Extras, patch_for
from reviewer.findings import Patch, Review
from reviewer.library import Library
from reviewer.options import Options
from reviewer.reviews import REPLAYED_CHARACTERS, Reviews, kept_name, named_finding
from reviewer.traces.keeper import Traces
from reviewer.traces.run import Run

MAX_QUESTION_CHARACTERS = 10_000


class SearchHit(Citation):
    score: float


class SearchResult(Public):
    hits: list[SearchHit]
    degraded: list[Phrase]


class Assistant:
    def __init__(
        self, folder: Path, options: Options | Callable[[], Options] = Options, progress: Progress = silent
    ) -> None:
        """Options given as a function are read for each question, so a model or prompt changes with no restart."""
        self.current_options = options if callable(options) else lambda: options
        self.options = self.current_options()
        self.checkout = Checkout(folder, self.options.home)
        self.library = Library(self.checkout, self.options, progress)
        self._reviews = Reviews(self.checkout, self.options, progress)
        self.waivers = self._reviews.waivers
        self.conversations = Conversations(self.checkout)
        self.traces = Traces(self.checkout, self.conversations, self.options)
        self.conversations.on_removal.append(self.traces.forget)
        self._progress = progress

    @property
    def reviews(self) -> Reviews:
        """For the current options. A request reads this once, and takes its options from it."""
        options = self.current_options()
        reviews = self._reviews
        if options != reviews.options:
            reviews = Reviews(self.checkout, options, self._progress)
            self._reviews = reviews
        return reviews

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.library.close()
        self.traces.close()

    def review(
        self,
        change: str | bytes | None = None,
        with_model: bool = True,
        extras: Extras | None = None,
        user: str = LOCAL_USER,
    ) -> Review:
        """`change` is refs, a URL or a patch's content. The default is this branch with its uncommitted work."""
        work, run = self._answering(owner=user), Run("review", user)
        fixes, further = (
            bool(extras and extras.fixes),
            bool(extras and dataclasses.replace(extras, fixes=False) != Extras()),
        )
        model = work.options.llm_model if with_model else ""
        run.recording.inputs["change"] = kept_name(change)
        with (
            self.traces.recorded(run, {"model": model, "fixes": fixes, "further_evidence": further}),
            run.recording.active(),
        ):
            run.result = review = work.review(change, with_model, extras)
        return review

    def fix(self, finding: str, change: str | bytes | None = None) -> Patch | Phrase:
        """A verified patch for a finding, named by its id or fingerprint, or why there is none."""
        work = self._answering()
        commits = work.reviews.find(change)
        review = work.reviews.review(commits)
        ask_model = work.gateway.complete if work.options.llm_model else None
        return patch_for(work.reviews.change(commits), review, named_finding(review, finding), ask_model)

    def search(self, query: str, limit: int = 10, kinds: Sequence[Kind] = (), path: str = "") -> SearchResult:
        """The best passages, relevant or not. `path` is a file, a folder or a glob."""
        found = self.library.search(_checked(query), Scope(tuple(dict.fromkeys(kinds)) or Scope().kinds, path))
        hits = [SearchHit(**dict(hit.passage.cite()), score=round(hit.score, 4)) for hit in found.hits[:limit]]
        return SearchResult(hits=hits, degraded=found.degraded)

    def ask(
        self,
        question: str,
        change: str | bytes | None = None,
        conversation: str | None = None,
        owner: str = LOCAL_USER,
        attended: bool = True,
    ) -> Answer:
        """Not `attended`, as from a coding agent, a message can neither confirm a test run nor dismiss a finding."""
        *_, answer = self.ask_streaming(question, change, conversation, owner, attended=attended)
        assert isinstance(answer, Answer)
        return answer

    def ask_streaming(
        self,
        question: str,
        change: str | bytes | None = None,
        conversation: str | None = None,
        owner: str = LOCAL_USER,
        cancel: threading.Event | None = None,
        attended: bool = True,
    ) -> Pieces:
        """What is being done, and a model's text as it passes the guards, then the answer.

        Setting `cancel` gives the best answer so far. Closing the iterator gives none, and stores none.
        A question put to a conversation that another has shared carries on from there, in a new one.
        """
        question = question if pasted_patch(question) else mask(_checked(question))
        work = self._answering(owner=owner, cancel=cancel or threading.Event(), attended=attended)
        if conversation:
            work.earlier = self.conversations.exchanges(conversation, owner)
            if self.conversations.heading(conversation, owner).owner == owner:
                work.conversation = conversation
        yield from self._answer(work, question, change)

    def retry(self, answer_id: str, owner: str = LOCAL_USER, cancel: threading.Event | None = None) -> Pieces:
        """Regenerate the newest answer of a conversation. The old answer stays until the new one replaces it."""
        *earlier, last = self.conversations.get_exchanges_for_retry(answer_id, owner)
        conversation = last.answer.conversation
        stop = cancel or threading.Event()
        work = self._answering(owner=owner, conversation=conversation, earlier=earlier, cancel=stop, afresh=True)
        yield from self._answer(work, last.question, last.state.change, in_place_of=last.stored.id)

    def open(self, exchange: Exchange, citation: Citation) -> Evidence:
        """A citation of an answer, with the text around it and what the change did there."""
        commits = exchange.state.commits
        held = commits and all(map(self.checkout.repository.commit_id, (commits.base, commits.head)))
        change = self.reviews.change(commits) if commits and held else None
        return open_citation(self.checkout, citation, exchange.answer.head, change.files if change else [])

    def calibrate(self, questions: Sequence[Question]) -> dict[str, Calibrated]:
        """Set this home's thresholds from the team's own questions, and give those that were set."""
        results = calibrate(self.samples(questions))
        if not results:
            raise BadInput(
                f"Calibration needs at least {LEAST_OF_EACH} questions whose sources are found, "
                f"and {LEAST_OF_EACH} with no sources."
            )
        self.library.thresholds.save({judge: result.threshold for judge, result in results.items()})
        return results

    def samples(self, questions: Sequence[Question]) -> list[Sample]:
        for language in {language_of(asked.question) for asked in questions}:
            self.library.retriever(language)  # which starts the collection for that language
        if down := self.library.complete():
            raise Unavailable(Phrase("Nothing was calibrated: ", "未做校准：") + joined(down) + Phrase(".", "。"))
        found: list[Sample] = []
        for done, asked in enumerate(questions, 1):
            found += samples(self.library.retriever(language_of(asked.question)), asked)
            self._progress("Calibrating", done, len(questions))
        return found

    def documents(self) -> list[Document]:
        return self.checkout.records.documents.all()

    def add_documents(
        self, uploads: Iterable[Upload | Refusal], for_all: bool = False, replace: bool = False
    ) -> Intake:
        """Take what `from_paths` or `unpacked` gives. The documents can be cited as soon as this returns."""
        intake = take_in(lambda: self._get_document_store(for_all), uploads, replace)
        if intake.added:
            self._index_documents()
        return intake

    def list_document_versions(self, name: str, for_all: bool = False) -> list[DocumentVersion]:
        return self._get_document_store(for_all).list_versions(name)

    def restore_document(self, name: str, version_id: str, for_all: bool = False) -> None:
        self._get_document_store(for_all).restore_version(name, version_id)
        self._index_documents()

    def remove_document(self, name: str, for_all: bool = False, version_id: str | None = None) -> None:
        """Erase a document and its versions. With `version_id`, only while that is its current version."""
        self._get_document_store(for_all).remove(name, version_id)
        self._index_documents()
        erase_removed_documents(self.checkout)

    def _get_document_store(self, for_all: bool) -> Documents:
        records = self.checkout.records
        return records.documents_for_all if for_all else records.documents

    def _index_documents(self) -> None:
        with suppress(Unusable):  # they are on record, and the next question indexes them
            mending(lambda: sync_documents(self.checkout, self._progress))

    def _answer(
        self, work: Answering, question: str, change: str | bytes | None, in_place_of: str | None = None
    ) -> Pieces:
        run, masked = Run("answer", work.owner, work.conversation, work.cancel), mask(question)
        run.recording.inputs.update(
            change=None if change is None else kept_name(change),
            earlier=[exchange.stored.id for exchange in work.earlier],
            attended=work.attended,
        )
        cancel = work.cancel
        facts = {"question": masked[:REPLAYED_CHARACTERS], "model": work.options.llm_model, "in_place_of": in_place_of}
        with self.traces.recorded(run, facts):
            pieces = iterate_within(lambda: cancellation_scope(cancel), _mending_answer(work, question, change))
            answer, work = yield from run.recording.following(pieces)
            # A patch with little context can hold a secret that only the reviewed files reveal.
            masked = run.recording.mask(masked)
            work.state.change = work.state.change and run.recording.mask(work.state.change)
            try:
                self.conversations.add(work.owner, masked, answer, work.state, in_place_of)
            except Unusable as error:
                answer = _unsaved(answer, error)
            run.result = answer
        yield answer

    def _answering(self, **particulars: Any) -> Answering:
        reviews = self.reviews
        return Answering(self.library, reviews, reviews.options, self._progress, **particulars)


def _mending_answer(
    work: Answering, question: str, change: str | bytes | None, tries: int = TRIES
) -> Generator[str | Status, None, tuple[Answer, Answering]]:
    """The answer, and the work that gave it. If the index is replaced meanwhile, it starts from the stored state."""
    try:
        return (yield from work.answer(question, change)), work
    except Exception as error:
        if tries == 1 or not was_replaced(error):
            raise
    restarted_work = dataclasses.replace(
        work, earlier=[Exchange(exchange.stored, exchange.waivers) for exchange in work.earlier]
    )
    return (yield from _mending_answer(restarted_work, question, change, tries - 1))


def _unsaved(answer: Answer, error: Unusable) -> Answer:
    why = Phrase("This answer was not saved: ", "这条回答没有保存：") + error.reason
    text = f"{answer.text}\n\n{why[answer.language]}"
    return answer.model_copy(update={"text": text, "degraded": [*answer.degraded, why]})


def _checked(question: str) -> str:
    if not question.strip():
        raise BadInput("The question is empty.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise BadInput(f"The question is longer than the limit of {MAX_QUESTION_CHARACTERS:,} characters.")
    return question.strip().encode(errors="replace").decode().replace("\0", " ")

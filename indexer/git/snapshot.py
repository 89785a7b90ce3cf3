"""A repository's files at one commit."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from indexer.files import is_bundle
from indexer.git.blobs import Blobs, Unread
from indexer.git.repository import Repository
from indexer.git.texts import find_words, read_text
from indexer.provenance import Provenance, ProvenanceClassifier
from indexer.syntax.embedded import is_source_path
from kb.database import Replaced, mending
from kb.types import Progress, silent
from kb.words import WordIndex, ascii_words

FILE_MODES = ("100644", "100755")
_SOURCE_KEY = "source:"  # prefixes a blob's key in the word index, since `read_text` reads source differently
_UNREAD_WORD = "knockon_unread_source"  # indexed in place of the words of a source file that could not be read
_LARGE_TEXT_LENGTH = 500_000  # characters; `Blobs.read` may not cache a longer text


def list_files(repository: Repository, commit: str) -> dict[str, str]:
    """Each regular file's blob, by path."""
    rows = (row.partition("\t") for row in repository.text("ls-tree", "-r", "-z", "--full-tree", commit).split("\0"))
    return {path: facts.rpartition(" ")[2] for facts, _, path in rows if facts.startswith(FILE_MODES)}


class Snapshot:
    def __init__(self, commit: str, files: Mapping[str, str], blobs: Blobs, words: WordIndex) -> None:
        self.commit, self.files = commit, files
        self._blobs, self._words = blobs, words
        self._indexed: tuple[str, dict[int, list[str]]] | None = None  # an epoch, and the paths of each number
        self._mentions: dict[str, list[str]] = {}
        self._missing: list[str] = []  # the files whose blobs this clone lacks, known once the words are indexed
        self._large_texts: dict[str, str] = {}
        self._provenances: dict[str, Provenance] = {}
        self._lines: dict[str, list[str]] = {}

    def with_files(self, files: Mapping[str, str]) -> Snapshot:
        return Snapshot(self.commit, files, self._blobs, self._words)

    def text(self, path: str) -> str | None:
        content = self._read(path) if path in self.files else None
        return content if isinstance(content, str) else None

    def _read(self, path: str) -> str | Unread:
        content = self._large_texts.get(path) or read_text(self._blobs, self.files[path], is_source_path(path))
        if isinstance(content, str) and len(content) > _LARGE_TEXT_LENGTH:
            self._large_texts[path] = content
        return content

    def list_unread_sources(self) -> dict[str, Unread]:
        """The source files that `mentioning` cannot find, with the cause."""
        paths = [*self.mentioning(_UNREAD_WORD), *self._missing]
        contents = {path: self._read(path) for path in paths if is_source_path(path)}
        return {path: content for path, content in contents.items() if isinstance(content, Unread)}

    def find_words(self, path: str, words: set[str]) -> set[str]:
        """The `words` that a file may hold, even if it cannot be read as text."""
        return find_words(self._blobs, self.files[path], words)

    def get_provenance(self, path: str) -> Provenance:
        """From paths alone, except that a file with the path of build output is read."""
        if path not in self._provenances:
            text = self.text(path) if is_bundle(path) else None
            self._provenances[path] = self._classifier.classify(path, text or "")
        return self._provenances[path]

    def is_handwritten(self, path: str) -> bool:
        return self._classifier.classify(path, self.text(path) or "") is Provenance.HANDWRITTEN

    @cached_property
    def _classifier(self) -> ProvenanceClassifier:
        return ProvenanceClassifier(self.files)

    def reset_word_index(self) -> None:
        """Call after a fetch, so that the blobs that were missing are indexed."""
        self._indexed = None
        self._mentions = {}
        self._lines = {}

    def lines(self, path: str) -> list[str]:
        """Cached, so a caller must not modify the list."""
        if path not in self._lines:
            self._lines[path] = (self.text(path) or "").split("\n")
        return self._lines[path]

    def index_words(self, progress: Progress = silent) -> tuple[str, dict[int, list[str]]]:
        indexed = self._indexed
        if indexed is None:
            keys = {path: _SOURCE_KEY + blob if is_source_path(path) else blob for path, blob in self.files.items()}
            known = mending(lambda: self._words.add(dict.fromkeys(keys.values()), self._indexable, progress))
            paths = defaultdict(list)
            for path, key in keys.items():
                paths[known.numbers.get(key, -1)].append(path)
            self._missing = paths.pop(-1, [])
            indexed = self._indexed = known.epoch, paths
        return indexed

    def mentioning(self, phrase: str) -> list[str]:
        """Every file that may hold the phrase: those that have all its words, in any letter case."""
        if phrase not in self._mentions:
            self._mentions[phrase] = mending(lambda: self._holding(ascii_words(phrase).split()))
        return self._mentions[phrase]

    def _holding(self, words: list[str]) -> list[str]:
        epoch, paths = self.index_words()
        try:
            numbers = self._words.holding(words, epoch) if words else list(paths)
        except Replaced:
            self._indexed = None
            raise
        return sorted(path for number in numbers for path in paths.get(number, ()))

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The files directly in each folder."""
        return _grouped(self.files, posixpath.dirname)

    @cached_property
    def all_folders(self) -> set[str]:
        return {"/".join(parts[:n]) for parts in (f.split("/") for f in self.folders) for n in range(1, len(parts) + 1)}

    @cached_property
    def files_by_name(self) -> dict[str, list[str]]:
        return _grouped(self.files, posixpath.basename)

    @cached_property
    def folders_by_name(self) -> dict[str, list[str]]:
        return _grouped(sorted(self.all_folders), posixpath.basename)

    def _indexable(self, key: str) -> str | None:
        is_source = key.startswith(_SOURCE_KEY)
        content = read_text(self._blobs, key.removeprefix(_SOURCE_KEY), is_source)
        if isinstance(content, str):
            return content
        if content is Unread.MISSING:
            return None
        return _UNREAD_WORD if is_source else ""


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)

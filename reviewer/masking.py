"""Masking a review. Checks read the true text, so a title or a reason may quote a secret without its context."""

from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import Any

from pydantic import BaseModel

from indexer.git.snapshot import Snapshot
from kb.phrase import Phrase
from kb.secrets import MASK, KnownSecrets
from reviewer.findings import Review

_SOURCE_TEXT_FIELDS = frozenset({"name", "command", "section"})  # a quote is masked when it is cited
_EXTERNAL_CHECKS = frozenset({"failing-test", "scanner"})  # a program's message may hold a value from any file


class ReviewMasker:
    """Knows the secrets of a change's files, on both sides, and of the files that its findings cite."""

    def __init__(self, base: Snapshot, head: Snapshot, changed_paths: Iterable[str]) -> None:
        self._snapshots = base, head
        self._changed_paths = changed_paths
        self._scanned_blobs: set[str] = set()
        self._lock = Lock()

    @cached_property
    def known_secrets(self) -> KnownSecrets:
        known = KnownSecrets()
        self._scan_files(self._changed_paths, known)
        return known

    def mask_review(self, review: Review) -> Review:
        findings = [*review.findings, *review.waived]
        paths = {citation.path for finding in findings for citation in finding.citations}
        paths.update(test.path for test in review.tests)
        if any(finding.check in _EXTERNAL_CHECKS for finding in findings):
            paths.update(self._snapshots[-1].mentioning(MASK))
        self._scan_files(paths, self.known_secrets)
        masked: Review = self._mask_value(review)
        return masked

    def mask_phrase(self, phrase: Phrase) -> Phrase:
        return Phrase(self.known_secrets.mask(phrase.en), self.known_secrets.mask(phrase.zh))

    def _scan_files(self, paths: Iterable[str], known: KnownSecrets) -> None:
        with self._lock:
            for path in paths:
                for snapshot in self._snapshots:
                    blob = snapshot.files.get(path)
                    if blob and blob not in self._scanned_blobs:
                        known.add_from(snapshot.text(path) or "")
                        self._scanned_blobs.add(blob)

    def _mask_value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, Phrase):
            return self.mask_phrase(value)
        if isinstance(value, BaseModel):
            return value.model_copy(update={name: self._mask_value(item, name) for name, item in vars(value).items()})
        if isinstance(value, list):
            return [self._mask_value(item, field) for item in value]
        if isinstance(value, str) and field in _SOURCE_TEXT_FIELDS:
            return self.known_secrets.mask(value)
        return value

"""The comments that were sent to a forge and are not listed there yet."""

import time
from pathlib import Path

EXPIRY_SECONDS = 60.0  # GitLab aborts a request after 60 seconds, and GitHub after 10


class PendingComments:
    """One empty file for each comment, so that a posting knows of one that timed out, was cancelled or was killed."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def add(self, key: str) -> None:
        self._get_path(key).touch(mode=0o600)

    def discard(self, key: str) -> None:
        self._get_path(key).unlink(missing_ok=True)

    def __contains__(self, key: str) -> bool:
        """Whether the forge may still be processing the comment."""
        path = self._get_path(key)
        return path.exists() and abs(time.time() - path.stat().st_mtime) < EXPIRY_SECONDS

    def _get_path(self, key: str) -> Path:
        return self._directory / f"{key}.pending"

"""A temporary folder for each run, which the next run clears away if this one is killed."""

import atexit
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "knockon."


def use_own_temporary_folder() -> None:
    """From here on, whatever `tempfile` makes goes into a folder that is locked for as long as this process lives."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*.run"):
        with suppress(OSError):
            _clear_if_abandoned(folder)
    while True:
        own = tempfile.mkdtemp(prefix=_PREFIX, suffix=".run")
        with suppress(FileNotFoundError):  # another run may clear it away before it is locked
            fcntl.flock(os.open(own, os.O_RDONLY), fcntl.LOCK_SH)
            os.stat(own)
            break
    atexit.register(shutil.rmtree, own, ignore_errors=True)
    tempfile.tempdir = own


def _clear_if_abandoned(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(handle).st_uid == os.getuid():
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
    finally:
        os.close(handle)

"""Creating the files of knockon's home so that only their owner can read them, whatever the umask."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700
PRIVATE_UMASK = 0o077


def create_private_directory(directory: Path) -> None:
    """Create `directory` and its missing parents. `Path.mkdir` would apply the mode to the last one only."""
    if not directory.is_dir():
        create_private_directory(directory.parent)
        directory.mkdir(PRIVATE_DIRECTORY_MODE, exist_ok=True)


def create_private_file(path: Path) -> None:
    """Create an empty file unless `path` exists.

    An existing file is not opened, since closing it would release this process's SQLite locks on it.
    """
    create_private_directory(path.parent)
    with suppress(FileExistsError):
        path.touch(PRIVATE_FILE_MODE, exist_ok=False)


def write_private_text(path: Path, text: str) -> None:
    """Replace `path` atomically."""
    temporary_path = path.with_suffix(".new")
    create_private_file(temporary_path)
    temporary_path.write_text(text, encoding="utf-8")
    temporary_path.replace(path)


def create_private_lock(path: Path, timeout_seconds: float = -1) -> FileLock:
    create_private_directory(path.parent)
    return FileLock(path, timeout=timeout_seconds, mode=PRIVATE_FILE_MODE)


def restrict_permissions(path: Path) -> None:
    """Remove group and other permissions from `path` and everything under it. Symbolic links are not followed."""
    for entry in (path, *path.rglob("*")):
        with suppress(OSError):  # deleted meanwhile, or owned by another user
            mode = entry.lstat().st_mode
            if mode & PRIVATE_UMASK and not entry.is_symlink():
                os.chmod(entry, mode & ~PRIVATE_UMASK)

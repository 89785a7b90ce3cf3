"""Starting one of knockon's own modules as a process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

_LONGEST_TEMPORARY_PATH = 75  # that leaves room for a socket inside it


def start_child(module: str, *arguments: str, folder: Path, log: IO[bytes] | int) -> subprocess.Popen[bytes]:
    """`-P`, `-E` and a folder of our own keep a reviewed checkout's modules and `.env` out of the child."""
    temporary = tempfile.gettempdir()
    shared = {"TMPDIR": temporary} if len(temporary) <= _LONGEST_TEMPORARY_PATH else {}
    return subprocess.Popen(
        [sys.executable, "-P", "-E", "-m", module, *arguments],
        cwd=folder,
        env=os.environ | shared,
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        start_new_session=True,  # Ctrl-C is the parent's to handle
    )

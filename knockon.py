"""The `knockon` command."""

import atexit
import gc
import os
import sys
from pathlib import Path


def main() -> None:
    # `app` and `kb` are common names. With PYTHONPATH=. a reviewed checkout's packages would be run in their place.
    inherited = {os.path.abspath(folder) for folder in os.environ.pop("PYTHONPATH", "").split(os.pathsep)}
    sys.path[:] = [str(Path(__file__).parent), *(p for p in sys.path if os.path.abspath(p) not in inherited)]
    os.environ["PYTHONSAFEPATH"] = "1"

    gc.set_threshold(300_000)  # parsing makes many objects and little garbage
    atexit.register(gc.freeze)  # taking the syntax trees apart would add a quarter to a review's time

    from app.cli import run

    run()

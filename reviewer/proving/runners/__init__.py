"""One module for each way to run tests."""

from reviewer.change import Change
from reviewer.proving.runners.custom import Custom
from reviewer.proving.runners.go import GoTest
from reviewer.proving.runners.javascript import JavaScript
from reviewer.proving.runners.python import Pytest
from reviewer.proving.runners.runner import Runner

_RUNNERS: tuple[type[Runner], ...] = (Pytest, GoTest, JavaScript)


def runner_for(change: Change, path: str) -> Runner | None:
    if change.options.test_command:
        return Custom(change, "")
    return next((kind(change, kind.folder_of(change, path)) for kind in _RUNNERS if path.endswith(kind.suffixes)), None)

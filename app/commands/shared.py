"""The options and exit statuses that commands share."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from reviewer.assistant import Assistant

FAILED_THE_GATE, COULD_NOT = 1, 2


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


CHANGE_HELP = "base...head, a branch, a commit, a patch file, - for a patch on standard input, or a request's URL."
Repo = Annotated[Path | None, typer.Option("--repo", help="The repository.", show_default="the current folder's")]
Output = Annotated[Format, typer.Option("--format")]
OpenChange = Annotated[str | None, typer.Option("--change", help=CHANGE_HELP)]
chosen_repo = [Path()]


def named_repo(repo: Path | None) -> Path | None:
    """By `--repo`, after the command's name or before it."""
    return repo or (None if chosen_repo[0] == Path() else chosen_repo[0])


def repo_folder(repo: Path | None) -> Path:
    return (named_repo(repo) or Path()).absolute()


def open_assistant(repo: Path | None) -> Assistant:
    from app.settings import load_settings
    from app.terminal import ProgressLine
    from reviewer.assistant import Assistant

    return Assistant(repo_folder(repo), load_settings, ProgressLine())


def read_change(assistant: Assistant, name: str | None) -> str | bytes | None:
    """Only here may a change be a path. A ref wins over a file of the same name."""
    from reviewer.change_names import MAX_PATCH_BYTES, require_change

    require_change(name)
    if name == "-":
        return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
    if name and os.path.exists(name) and not os.path.isdir(name) and not assistant.checkout.repository.commit_id(name):
        with open(name, "rb") as patch:
            return patch.read(MAX_PATCH_BYTES + 1)
    return name


def read_report(path: Path) -> bytes:
    from kb.errors import BadInput
    from kb.text import MAX_REPORT_BYTES

    with path.open("rb") as report:
        content = report.read(MAX_REPORT_BYTES + 1)
    if len(content) > MAX_REPORT_BYTES:
        raise BadInput(f"{path} is larger than the limit of {MAX_REPORT_BYTES // 1_000_000} MB.")
    return content

"""The change against the target branch's tip: what each side did to names that the other began to use."""

from collections.abc import Iterator
from dataclasses import replace

from indexer.git.diff import FileChange
from indexer.syntax.resolver import Resolver
from kb.phrase import Phrase
from reviewer.change import Change
from reviewer.checks.sides import Sides
from reviewer.tokens import words_in

_HEADER_LINES = 15


def merged_sides(change: Change) -> Iterator[Sides]:
    """No merge is made. A file that both sides changed is taken from the side whose definitions are in question,
    while the other side's new lines are read from its own version."""
    commits = change.commits
    if not commits.target:
        return
    landed = Change(
        change.checkout, commits.model_copy(update={"head": commits.target, "target": None}), change.options
    )
    for definer, user, context in (
        (change, landed, Phrase(" (new on the target branch)", "（目标分支上新增）")),
        (landed, change, Phrase(" (once merged with the target branch)", "（与目标分支合并之后）")),
    ):
        yield replace(
            Sides.of(definer, only=_relevant(definer, user)),
            before=_overlaid(user, definer, base_version=True),
            after=_overlaid(user, definer, base_version=False),
            reader=user.after,
            changed={file.path: file for file in user.files},
            snapshots=[change.head, landed.head, change.base],
            only_changed=True,
            context=context,
        )


def _relevant(definer: Change, user: Change) -> list[FileChange]:
    """The definer's files that drop a word which the user's new lines hold. A busy target has many that do not."""
    written = {word for file in user.files for word in words_in(file.added.values())}
    return [
        file
        for file in definer.files
        if file.old_path != file.new_path or written & words_in([*file.removed.values(), *_headers(file)])
    ]


def _headers(file: FileChange) -> list[str]:
    """The lines that enclose each hunk, by indentation, and those just above it: they name what the hunk changes."""
    headers = []
    enclosing: list[tuple[int, str]] = []
    starts = {hunk.old.start for hunk in file.hunks}
    for number, line in enumerate([*file.old_lines, ""], 1):
        if number in starts:
            headers += [text for _, text in enclosing]
            headers += file.old_lines[max(0, number - _HEADER_LINES) : number]
        if line.strip():
            indentation = len(line) - len(line.lstrip())
            while enclosing and enclosing[-1][0] >= indentation:
                enclosing.pop()
            enclosing.append((indentation, line))
    return headers


def _overlaid(user: Change, definer: Change, base_version: bool) -> Resolver:
    side = definer.base if base_version else definer.head
    files = {path: blob for path, blob in user.head.files.items() if path not in definer.paths}
    return Resolver(side.with_files(files | {path: side.files[path] for path in definer.paths if path in side.files}))

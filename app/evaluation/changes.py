"""A scenario's change, as private commits: the repository gains no object and no ref."""

from collections.abc import Callable
from functools import partial

from app.evaluation.scenario import Edits, Files, PartOfCommit, Revert
from indexer.git.drafts import apply_exactly
from indexer.git.repository import GitError, Repository
from kb.errors import BadInput

_DIFF = ("diff-tree", "-r", "--no-renames", "--no-textconv")


def change_name(git: Repository, change: str | PartOfCommit | Revert | Edits | None) -> str | None:
    """What to call the change in a review or a question."""
    match change:
        case PartOfCommit():
            base, commit = _commit(git, f"{change.commit}^"), _commit(git, change.commit)
            paths = git.text(*_DIFF, "--name-only", "-z", base, commit).split("\0")[:-1]
            kept = [path for path in paths if path not in change.without]
            if unknown := set(change.without) - set(paths):
                raise BadInput(f"{change.commit} does not change {min(unknown)}.")
            patch = git.run(*_DIFF, "--binary", base, commit, "--", *kept) if kept else b""
        case Revert():
            base = _commit(git, change.onto)
            patch = git.run(*_DIFF, "--binary", _commit(git, change.revert), _commit(git, f"{change.revert}^"))
        case Edits():
            base = git.head()
            before = partial(_text, git, base)
            diffs = [_diff(path, before(path), new) for path, new in edited(change.edit, before).items()]
            patch = "".join(diffs).encode(errors="surrogateescape")
        case _:
            return change
    head = apply_exactly(git, patch, base, *["--3way"] * isinstance(change, Revert)) if patch else base
    return f"{base[:20]}...{head[:20]}"  # two whole ids would be looked for on the remote


def edited(files: Files, before: Callable[[str], str | None]) -> dict[str, str | None]:
    """Each file's new text, or None if it goes."""
    return {
        path: _replaced(path, before(path) or "", edit) if isinstance(edit, dict) else edit
        for path, edit in files.items()
    }


def _replaced(path: str, text: str, passages: dict[str, str]) -> str:
    for old, new in passages.items():
        if old not in text:
            raise BadInput(f"{path} has no {old!r} to replace.")
        text = text.replace(old, new)
    return text


def _commit(git: Repository, revision: str) -> str:
    commit = git.commit_id(revision)
    if not commit:
        raise BadInput(f"{revision[:200]!r} is not a commit of this repository.")
    return commit


def _text(git: Repository, commit: str, path: str) -> str | None:
    """Byte for byte. A snapshot's text has its secrets masked and its line ends changed."""
    try:
        return git.run("cat-file", "blob", f"{commit}:{path}").decode(errors="surrogateescape")
    except GitError:
        return None


def _diff(path: str, old: str | None, new: str | None) -> str:
    """One hunk for the whole file. Git finds the real ones when it compares the two commits."""
    if old is None and new is None:
        raise BadInput(f"There is no {path} to delete.")
    gone, come = _marked("-", old or ""), _marked("+", new or "")
    mode = "new file mode 100644\n" if old is None else "deleted file mode 100644\n" if new is None else ""
    source, target = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
    ranges = f"@@ -{int(bool(gone))},{len(gone)} +{int(bool(come))},{len(come)} @@"
    hunk = f"--- {source}\t\n+++ {target}\t\n{ranges}\n{''.join(gone + come)}" if gone or come else ""
    return f"diff --git a/{path} b/{path}\n{mode}{hunk}"


def _marked(sign: str, text: str) -> list[str]:
    *lines, rest = text.split("\n")
    return [f"{sign}{line}\n" for line in lines] + [f"{sign}{rest}\n\\ No newline at end of file\n"] * bool(rest)

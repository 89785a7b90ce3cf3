"""A file that nearly always changes with these, and does not this time."""

from collections.abc import Iterator

from indexer.files import is_changelog, is_test
from indexer.git.history import Commit
from kb.phrase import Phrase, verbatim
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding, fingerprint
from reviewer.summary import listing

_WINDOW = 20  # a file's latest commits; old habits lapse
_LEAST_TIMES = 6
_NEARLY_ALWAYS = 0.85
_SWEEPING = 12  # a commit of more files says nothing of any pair
_BUSY = 0.2  # a file that is in this share of all other commits too is nobody's companion


def missing_companions(change: Change) -> Iterator[Finding]:
    for file in change.source_files:
        commits = [c for c in change.get_commits_to(file.old_path) if len(c.files) <= _SWEEPING][:_WINDOW]
        together: dict[str, list[Commit]] = {}
        for commit in commits:
            for path in set(commit.files) - change.paths:
                together.setdefault(path, []).append(commit)
        least = max(_LEAST_TIMES, _NEARLY_ALWAYS * len(commits))
        missing = sorted(
            p for p, shared in together.items() if len(shared) >= least and _is_companion(change, file.path, p)
        )
        if missing:
            names, times = listing([*map(verbatim, missing)]), min(len(together[path]) for path in missing)
            yield Finding(
                check="companion",
                verdict="may-break",
                title=Phrase("Leaves out ", "本次没有修改 ")
                + names
                + Phrase(
                    f", which changed with {file.path} {times} times of the last {len(commits)}",
                    f"，而 {file.path} 最近 {len(commits)} 次修改有 {times} 次同时改了它",
                ),
                why=Phrase(
                    "They seem to be kept in step by hand. This change may be an exception.",
                    "它们似乎要靠人工保持同步。这次也可能是例外。",
                ),
                fix=Phrase("Check whether the matching edit is needed in ", "请确认这些文件是否需要相应修改：") + names,
                citations=[
                    together[path][0].cite(path).model_copy(update={"role": roles.COMMIT}) for path in missing[:3]
                ],
                fingerprint=fingerprint("companion", missing),
            )


def _is_companion(change: Change, changed: str, other: str) -> bool:
    if other not in change.head.files or is_test(other) or is_changelog(other):
        return False
    rest = [commit for commit in change.recent if changed not in commit.files]
    return sum(other in commit.files for commit in rest) <= _BUSY * len(rest)

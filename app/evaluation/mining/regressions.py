"""A commit that a later one blames by its id, and the files outside its diff that the repair touched."""

import re
from collections.abc import Iterator

from app.evaluation.mining.past import Case, Past, is_edit
from app.evaluation.mining.source_text import changes_code, is_product_code
from indexer.git.history import Commit

_MAX_FILES = 5
_ID = r"\b[0-9a-f]{7,64}\b"
_BLAME = re.compile(
    rf"\b(?:fixes:?|reverts)\s+(?:commit\s+)?({_ID})"
    r"|(?:\b(?:regress\w+|broken?|caused|(?:bug|issue|problem|error|crash|leak)s?\s+(?:\w+\s+)?introduced)"
    r"(?:\s+(?:was|introduced|caused))*\s+(?:in|by|from|since|with)|回滚|回退)"
    rf"\s*(?:(?:commit|PR|MR)\s+)?(?:\S+/commit/)?({_ID}|[#!]\d+)",
    re.I,
)
_REQUEST = re.compile(r"\A.*\(([#!]\d+)\)$|^See merge request \S*(!\d+)$", re.M)


def blamed(past: Past) -> dict[str, Commit]:
    """The first commit to blame or revert each one, by the id of the one blamed."""
    requests = {m[1] or m[2]: commit.id for commit in past.commits if (m := _REQUEST.search(commit.message))}
    repairs = {}
    for position, repair in enumerate(past.commits):
        for match in _BLAME.finditer(repair.message):
            name = (match[1] or match[2]).lower()
            earlier = [c.id for c in past.commits[position + 1 :] if c.id.startswith(requests.get(name, name))]
            if len(earlier) == 1:
                repairs[earlier[0]] = repair
    return repairs


def regressions(past: Past) -> Iterator[Case]:
    repairs = blamed(past)
    for commit in past.shuffled("regression"):
        repair = repairs.get(commit.id)
        if not repair or sum(map(is_product_code, repair.files)) > _MAX_FILES:
            continue
        if not any(map(changes_code, past.changes(commit))):
            continue
        edited = [change.path for change in past.changes(repair) if is_edit(change) and changes_code(change)]
        if outside := [path for path in edited if is_product_code(path) and path not in commit.files]:
            existing = past.repository.text("ls-tree", "-z", "--name-only", commit.id, "--", *outside).split("\0")[:-1]
            if existing:
                yield Case("regression", commit, f"blamed by {repair.id[:10]}", affected=tuple(existing))

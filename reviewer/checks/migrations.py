"""A migration that destroys data."""

import re
from collections.abc import Iterator

from indexer.files import is_migration, is_test
from indexer.git.diff import FileChange
from kb.phrase import Phrase
from reviewer import roles
from reviewer.change import Change
from reviewer.findings import Finding, fingerprint
from reviewer.tokens import is_comment

_DESTROYS = re.compile(
    r"(?i:\bdrop\s+(table|column|schema|database)\b|\btruncate\s+\w|\bdelete\s+from\s+[\w.\"`]+\s*;)"
    r"|\b(RemoveField|DeleteModel|drop_?[Tt]able(IfExists)?|(drop|remove)_?[Cc]olumns?)\b"
)
_UNDO = re.compile(r"(?i)\b(def|func|function|async|void|fn) down(grade)?\b|\bdown\s*[:=(]|(goose|migrate)\W+down\b")


def undo_section(file: FileChange) -> int:
    """The line where a migration's rollback starts. Dropping things there is its job."""
    if re.search(r"\bdown\.sql$|_down\.sql$", file.path):
        return 0
    return next((n for n, line in enumerate(file.new_lines, 1) if _UNDO.search(line)), len(file.new_lines) + 1)


def destructive_migrations(change: Change) -> Iterator[Finding]:
    for file in change.written:
        if not is_migration(file.path) or is_test(file.path):
            continue
        end = undo_section(file)
        lines = [n for n, line in file.added.items() if n < end and _DESTROYS.search(line) and not is_comment(line)]
        if lines:
            yield Finding(
                check="migration",
                verdict="may-break",
                title=Phrase(f"{file.path} destroys stored data", f"{file.path} 会销毁已存储的数据"),
                why=Phrase(
                    "A rollback cannot bring the data back, and code that is still running may read it. "
                    "It may be unused.",
                    "回滚无法找回这些数据，仍在运行的旧代码也可能还在读取它。它也可能已无人使用。",
                ),
                fix=Phrase(
                    "Stop using it in one release, and drop it in a later one.",
                    "先在一个版本中停止使用，再在之后的版本中删除。",
                ),
                citations=[change.cite_new(file.path, line, roles.ADDED) for line in lines[:6]],
                fingerprint=fingerprint("migration", file.path),
            )

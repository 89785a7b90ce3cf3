"""A file's history, for a question that asks for nothing more than that."""

import re

from indexer.git.history import recent_commits
from indexer.git.repository import Repository
from indexer.git.snapshot import Snapshot
from kb.phrase import Phrase
from reviewer.chat.answer import Draft
from reviewer.chat.intents import new_words

_PATH = re.compile(r"(?a)(?<![\w./-])[\w./-]*[./][\w./-]*\w")
_ASKS = re.compile(r"(?i)\b(changed?|changes|modified|edited|touched|history|commits|wrote)\b|改|历史|提交")
_COMMITS = 5


def answer_with_file_history(git: Repository, snapshot: Snapshot, message: str, draft: Draft) -> None:
    for written in _PATH.findall(message) if _ASKS.search(message) else ():
        paths = [written] if written in snapshot.files else snapshot.files_by_name.get(written, [])
        if len(paths) == 1 and not new_words(message.replace(written, "it")):
            commits = [c for c in recent_commits(git, snapshot.commit, _COMMITS, paths) if not c.is_draft]
            if commits:
                lead = Phrase(f"The latest commits to {paths[0]}:", f"{paths[0]} 最近的提交：")
                return draft.say(lead, *(commit.cite(paths[0], whole=True) for commit in commits))
    return None

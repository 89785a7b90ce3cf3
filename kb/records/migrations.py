"""The format of `records.db`: the schema of version 1, and the migration to each later version.

A new file is created at version 1 and migrated like any other. To change the format, append a function to
`MIGRATIONS`; never edit one that has been released.
"""

import re
import sqlite3

from kb.database import Migration

FORMAT_1_SCHEMA = """
CREATE TABLE checkouts (path TEXT PRIMARY KEY, repository TEXT NOT NULL);
CREATE TABLE contents (digest TEXT PRIMARY KEY, original BLOB NOT NULL, text TEXT NOT NULL);
CREATE TABLE documents (
    repository TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, digest TEXT NOT NULL, added TEXT NOT NULL,
    modified TEXT NOT NULL, PRIMARY KEY (repository, name));
CREATE TABLE conversations (id TEXT PRIMARY KEY, repository TEXT NOT NULL, owner TEXT NOT NULL, shared NOT NULL);
CREATE INDEX conversations_by_owner ON conversations (repository, owner);
CREATE TABLE turns (
    id TEXT PRIMARY KEY, conversation TEXT NOT NULL, asked TEXT NOT NULL, title TEXT NOT NULL, question TEXT NOT NULL,
    answer TEXT NOT NULL, state TEXT NOT NULL);
CREATE INDEX turns_by_conversation ON turns (conversation);
CREATE TABLE runs (
    repository TEXT NOT NULL, who TEXT NOT NULL, started TEXT NOT NULL, revision TEXT NOT NULL, command TEXT NOT NULL,
    outcome TEXT NOT NULL);
CREATE TABLE feedback (
    id TEXT PRIMARY KEY, repository TEXT NOT NULL, answer TEXT NOT NULL, who TEXT NOT NULL, item TEXT NOT NULL);
CREATE INDEX feedback_by_answer ON feedback (answer);
CREATE TABLE waivers (
    repository TEXT NOT NULL, fingerprint TEXT NOT NULL, evidence TEXT NOT NULL, title TEXT NOT NULL, who TEXT NOT NULL,
    why TEXT NOT NULL, ticket TEXT NOT NULL, given TEXT NOT NULL, PRIMARY KEY (repository, fingerprint, evidence))
"""


def _migrate_to_format_2(db: sqlite3.Connection) -> None:
    """Add earlier versions of documents, the conversation of a feedback item, and each checkout's addresses."""
    db.execute("""CREATE TABLE document_versions (
        repository TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, digest TEXT NOT NULL, added TEXT NOT NULL,
        modified TEXT NOT NULL, PRIMARY KEY (repository, name, digest))""")
    db.execute("ALTER TABLE feedback ADD COLUMN conversation TEXT NOT NULL DEFAULT ''")
    db.execute("""UPDATE feedback
        SET conversation = coalesce((SELECT conversation FROM turns WHERE turns.id = feedback.answer), '')""")

    # Format 1 has one row for a checkout's root, and one for ROOT/.git/MARKER.
    old_rows = db.execute("SELECT path, repository FROM checkouts ORDER BY rowid").fetchall()
    db.execute("DROP TABLE checkouts")
    db.execute("""CREATE TABLE checkouts (
        git_directory TEXT NOT NULL, marker TEXT NOT NULL, address TEXT NOT NULL, known_commit TEXT NOT NULL,
        repository TEXT NOT NULL, PRIMARY KEY (git_directory, marker, address))""")
    for path, repository in old_rows:
        match = re.fullmatch(r"(.*/\.git)/(\d+-\d+)", path)
        git_directory, marker = match.groups() if match else (f"{path}/.git", "")
        db.execute("INSERT INTO checkouts VALUES (?, ?, ?, '', ?)", (git_directory, marker, repository, repository))


MIGRATIONS: list[Migration] = [_migrate_to_format_2]
FORMAT_VERSION = 1 + len(MIGRATIONS)

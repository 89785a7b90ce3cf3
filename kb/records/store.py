"""Opening the records' database, and one repository's records in it."""

from contextlib import suppress
from pathlib import Path

from kb.database import Database
from kb.errors import BadInput
from kb.private_files import PRIVATE_UMASK, restrict_permissions
from kb.records.audit import Audit
from kb.records.checkouts import CheckoutStore
from kb.records.conversations import StoredConversations
from kb.records.documents import EVERY_REPOSITORY, Documents
from kb.records.feedback import FeedbackItems
from kb.records.migrations import FORMAT_1_SCHEMA, FORMAT_VERSION, MIGRATIONS
from kb.records.waivers import Waivers

# What knockon stores in the home, which may be a directory that holds other files too. `records.db` comes last,
# since its mode tells whether the rest was done.
_STORED_PATTERNS = ("index", "page", "repos", "scenarios", "thresholds.json", "ledger.*", "traces.*", "records.*")


def open_records_database(home: Path) -> Database:
    """Open `records.db`, migrated to `FORMAT_VERSION`. Raises `BadInput` for a newer format."""
    path = home / "records.db"
    with suppress(OSError):
        if path.stat().st_mode & PRIVATE_UMASK:  # as in a home of format 1, or a restored backup
            for pattern in _STORED_PATTERNS:
                for stored_path in home.glob(pattern):
                    restrict_permissions(stored_path)
    db = Database(path, FORMAT_1_SCHEMA, 1, durable=True, migrations=MIGRATIONS)
    if db.version > FORMAT_VERSION:
        raise BadInput(f"{path} was written by a newer knockon; upgrade to open it.")
    return db


class Records:
    """One repository's records. `repository` is its key, which does not change with its remotes."""

    def __init__(self, db: Database, repository: str) -> None:
        self.db = db
        self.repository = repository
        self.documents = Documents(db, repository)
        self.documents_for_all = Documents(db, EVERY_REPOSITORY)
        self.conversations = StoredConversations(db, repository)
        self.waivers = Waivers(db, repository)
        self.feedback = FeedbackItems(db, repository)
        self.audit = Audit(db, repository)

    def list_addresses(self) -> set[str]:
        """The key, and every address that a checkout of this repository has had."""
        return {self.repository, *(row.address for row in CheckoutStore(self.db).find("repository", self.repository))}

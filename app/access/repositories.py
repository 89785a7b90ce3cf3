"""Which of a server's repositories each user may use. Routes and page actions reach a repository only through here."""

from itertools import combinations

from app.access.users import Users
from app.team import Team
from kb.errors import BadInput
from reviewer.assistant import Assistant
from reviewer.library import IndexStatus


class UserRepositories:
    """The repositories that `user` may use. To that user, any other does not exist."""

    def __init__(self, team: Team, user: str) -> None:
        self.settings = team.settings
        self.assistants = {name: each for name, each in team.assistants.items() if _is_reader(team, name, user)}
        self.includes_all = len(self.assistants) == len(team.assistants)
        self._team = team

    def get_assistant(self, repo: str | None, message: str | None = None) -> Assistant:
        return self.assistants[self.resolve_name(repo, message)]

    def resolve_name(self, repo: str | None, message: str | None = None) -> str:
        """`repo` is a name or a remote's address. With none, a request's URL in `message` may tell."""
        addresses = {name: assistant.checkout.repository.identity for name, assistant in self.assistants.items()}
        if not addresses:
            raise BadInput("You may not use any repository of this server; ask to be added to its `readers`.")
        if repo:
            names = [repo] if repo in addresses else [name for name in addresses if addresses[name] == repo.lower()]
        elif len(addresses) == 1:
            names = list(addresses)
        else:
            names = [name for name, address in addresses.items() if _is_named_in(address, message or "")]
        if not names:
            problem = f"This server has no repository named {repo[:200]!r}" if repo else "Name a `repo`"
            raise BadInput(f"{problem}; it has {', '.join(self.assistants)}.")
        return max(names, key=lambda name: len(addresses[name]))

    def get_status(self, name: str) -> IndexStatus:
        return self._team.status(name)

    def check_document_scope(self, for_all: bool) -> None:
        if for_all and not self.includes_all:
            raise BadInput("Only a user who may use every repository can change a document for all repositories.")


def check_readers(team: Team, users: Users) -> None:
    """Raise `BadInput` unless the `readers` setting says who may use each repository that needs it."""
    readers = team.settings.readers
    known_names = {*team.assistants, *team.settings.repos}
    if unknown_names := sorted(readers.keys() - known_names):
        raise BadInput(f"`readers` names {', '.join(unknown_names)}, but this server has {', '.join(team.assistants)}.")
    if not users.has_several:
        return
    if len(team.assistants) > 1 and (unlisted := [name for name in team.assistants if name not in readers]):
        raise BadInput(
            f"This server has several users and repositories, so say who may use {', '.join(unlisted)}: under "
            f'[readers] in settings.toml, write {unlisted[0]} = ["a user", "another"], or {unlisted[0]} = "*" for all.'
        )
    for first, second in combinations(team.assistants, 2):
        keys = {team.assistants[name].checkout.records.repository for name in (first, second)}
        if len(keys) == 1 and set(readers[first]) != set(readers[second]):
            raise BadInput(f"{first} and {second} share their records, so they need the same `readers`.")


def _is_reader(team: Team, name: str, user: str) -> bool:
    readers = team.settings.readers.get(name, "*")
    return "*" in readers or user in readers


def _is_named_in(address: str, message: str) -> bool:
    host, _, path = address.partition("/")
    return f"//{host}" in message.lower() and f"/{path}/" in message.lower()

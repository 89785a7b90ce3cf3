"""What each route is handed."""

from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import AfterValidator, BaseModel, field_validator

from app.access.repositories import UserRepositories
from reviewer.assistant import Assistant
from reviewer.change_names import require_change

_MAX_NAME_CHARACTERS = 2000


async def _get_repositories(request: Request) -> UserRepositories:
    return UserRepositories(request.app.state.team, request.state.user)


async def _user(request: Request) -> str:
    return str(request.state.user)


def _assistant(repositories: Repositories, repo: str | None = None) -> Assistant:
    return repositories.get_assistant(repo)


def _name_or_patch(change: str) -> str:
    require_change(change)
    if len(change) > _MAX_NAME_CHARACTERS and "\n" not in change.strip():
        raise ValueError(f"it is no patch, and a name has a limit of {_MAX_NAME_CHARACTERS:,} characters")
    return change


Change = Annotated[str, AfterValidator(_name_or_patch)]
Repositories = Annotated[UserRepositories, Depends(_get_repositories)]
User = Annotated[str, Depends(_user)]
Serving = Annotated[Assistant, Depends(_assistant)]


class Body(BaseModel):
    repo: str | None = None

    @field_validator("*")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        """Half of a surrogate pair is valid JSON, but cannot be stored or shown."""
        if isinstance(value, dict):
            return {cls._storable(name): cls._storable(text) for name, text in value.items()}
        return value.encode(errors="replace").decode() if isinstance(value, str) else value


def download(content: str | bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)

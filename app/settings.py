"""Settings: `KNOCKON_*` variables, then `settings.toml` in knockon's home. Never a file of the reviewed checkout."""

import os
import tomllib
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import PositiveFloat, PositiveInt, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from kb.errors import BadInput
from kb.text import decode
from reviewer.options import Options

_Source = Annotated[str, StringConstraints(min_length=1)]  # a URL or a folder


class Settings(BaseSettings, Options):
    model_config = SettingsConfigDict(env_prefix="KNOCKON_", env_ignore_empty=True)

    token: SecretStr = SecretStr("")
    tokens: dict[str, SecretStr] = {}  # by user
    proxy_header: str = ""
    proxy_addresses: list[IPv4Network | IPv6Network] = [ip_network("127.0.0.1"), ip_network("::1")]
    hosts: list[Annotated[str, StringConstraints(to_lower=True)]] = []
    repos: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], _Source] = {}
    readers: dict[str, Literal["*"] | list[str]] = {}  # by repository, the users who may use it
    session_days: PositiveFloat = 30
    fetch_seconds: PositiveFloat = 300
    queue_limit: PositiveInt = 64  # requests at work or waiting

    @field_validator("tokens")
    @classmethod
    def _each_its_own(cls, tokens: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if len(set(tokens.values())) < len(tokens):
            raise ValueError("two users have the same token")
        return tokens

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _in_the_file())


def _settings_file() -> Path:
    return Path(os.environ.get("KNOCKON_HOME") or Options().home).expanduser() / "settings.toml"


def _in_the_file() -> dict[str, Any]:
    path = _settings_file()
    return tomllib.loads(decode(path.read_bytes())) if path.is_file() else {}


def load_settings() -> Settings:
    try:
        return Settings()
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{_settings_file()} is not valid TOML: {error}.") from error
    except SettingsError as error:
        raise BadInput(f"A list or table in a variable must be JSON: {error}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"][:2]))
        raise BadInput(f"The setting {name} is not valid: {first['msg']}.") from error

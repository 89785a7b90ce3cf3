"""The settings that the assistant acts on."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from reviewer.forge.project import ForgeKind

if TYPE_CHECKING:
    from kb.models.endpoint import Endpoint

Host = Annotated[str, Field(pattern=r"^(https?://)?[\w.-]+(:\d+)?(/[\w./-]*)?$")]


class Options(BaseModel):
    home: Path = Field(default_factory=lambda: user_data_path("knockon"))
    model_cache: Path = Field(default_factory=lambda: user_cache_path("knockon") / "models")
    chroma_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    multilingual_embedder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    multilingual_reranker: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    embedding_model: str = ""  # at `embedding_base_url`, in place of `embedder`
    embedding_multilingual_model: str = ""  # likewise, in place of `multilingual_embedder`
    embedding_base_url: str = Field(default="", pattern=r"^(https?://\S+)?$", validate_default=True)
    embedding_api_key: SecretStr = SecretStr("")
    embedding_batch: PositiveInt = 32
    sensitive_paths: list[str] = [
        *("auth", "authn", "authz", "authentication", "authorization", "login", "oauth", "security", "crypto"),
        *(
            "payment",
            "payments",
            "billing",
            "migrations",
            "migrate",
            ".github/workflows/*",
            ".gitlab-ci.yml",
            "Jenkinsfile",
        ),
    ]
    forge_tokens: dict[Host, SecretStr] = {}
    forge_kinds: dict[Host, ForgeKind] = {}  # for a host whose name does not tell
    forge_timeout: PositiveFloat = 10
    osv_folder: Path | None = None  # in place of `osv` in the home
    osv_stale_days: PositiveInt = 14
    run_tests: Literal["ask", "freely"] = "ask"
    test_command: str = ""  # in place of pytest, go test, vitest and jest; may hold {files} and {report}
    test_mounts: list[Path] = []  # more that the tests may read
    test_seconds: PositiveFloat = 120  # for each run
    test_memory_mb: int = Field(default=4096, ge=256)  # for each process
    test_output_mb: PositiveInt = 20
    llm_model: str = ""
    llm_base_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    llm_api_key: SecretStr = SecretStr("")
    llm_provider: str = ""  # told from the address where that is possible
    llm_small_model: str = ""
    llm_backup_model: str = ""
    llm_backup_base_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    llm_backup_api_key: SecretStr = SecretStr("")
    llm_window: int | None = Field(default=None, ge=2048)
    llm_reply_tokens: PositiveInt | None = None
    llm_timeout: PositiveFloat = 60  # seconds of silence; a whole reply may take three times that
    llm_steps: PositiveInt = 6
    llm_parts: PositiveInt = 5
    llm_queue: PositiveInt = 4
    llm_conversation_tokens: NonNegativeInt = 400_000
    llm_daily_tokens: NonNegativeInt = 4_000_000
    llm_prices: dict[str, tuple[float, float]] = {}  # by model, for a million tokens of prompt and of reply
    llm_prompts: dict[str, int] = {}  # by prompt, the version to use in place of the newest
    trace_days: NonNegativeFloat = 30  # 0 keeps none
    trace_mb: PositiveFloat = 500  # past this, the oldest go first
    otlp_endpoint: str = Field(default="", pattern=r"^(https?://\S+)?$")

    def embedding_endpoint(self, multilingual: bool) -> Endpoint | None:
        model = self.embedding_multilingual_model if multilingual else self.embedding_model
        if not model:
            return None
        from kb.models.endpoint import Endpoint  # brings httpx and numpy

        return Endpoint(self.embedding_base_url, model, self.embedding_api_key.get_secret_value(), self.embedding_batch)

    @field_validator("embedding_api_key")
    @classmethod
    def _one_word(cls, key: SecretStr) -> SecretStr:
        return _header_word(key, "the key")

    @field_validator("embedding_base_url")
    @classmethod
    def _with_a_model(cls, url: str, info: ValidationInfo) -> str:
        if bool(url) != bool(info.data.get("embedding_model") or info.data.get("embedding_multilingual_model")):
            raise ValueError("it and embedding_model must be set together")
        return url

    @field_validator("home", "model_cache")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("test_mounts")
    @classmethod
    def _not_relative(cls, paths: list[Path]) -> list[Path]:
        """A relative path would be looked up in the reviewed checkout."""
        if not all(path.expanduser().is_absolute() for path in paths):
            raise ValueError("each path must start with / or ~")
        return [path.expanduser() for path in paths]

    @field_validator("test_command")
    @classmethod
    def _well_quoted(cls, command: str) -> str:
        shlex.split(command)
        return command.strip()

    @field_validator("forge_tokens")
    @classmethod
    def _fit_for_a_header(cls, tokens: dict[str, SecretStr]) -> dict[str, SecretStr]:
        return {host: _header_word(token, f"the token for {host}") for host, token in tokens.items()}


def _header_word(secret: SecretStr, what: str) -> SecretStr:
    stripped = secret.get_secret_value().strip()
    if not re.fullmatch("[!-~]*", stripped):
        raise ValueError(f"{what} has a space or a character that is not ASCII")
    return SecretStr(stripped)

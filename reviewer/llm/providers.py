"""How OpenAI-compatible services differ, as data."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from kb.errors import BadInput
from reviewer.options import Options


@dataclass(frozen=True)
class Provider:
    known_by: str = ""  # how its host or port ends
    window: int = 8192  # tokens, unless `llm_window` says otherwise
    limit_field: str = "max_tokens"
    reply_tokens: int = 1000
    json_mode: bool = True  # `json_object`, which all of these take; DeepSeek rejects `json_schema`
    temperature: float | None = 0.0
    extra: dict[str, object] = field(default_factory=dict)


PROVIDERS = {
    # Its reasoning models reject `max_tokens` and a temperature, and spend part of the limit on thought.
    "openai": Provider("api.openai.com", 64_000, "max_completion_tokens", 8000, temperature=None),
    "deepseek": Provider("api.deepseek.com", 64_000, reply_tokens=8000),
    # JSON mode is for the non-thinking mode only.
    "qwen": Provider(".aliyuncs.com", 32_000, reply_tokens=2000, extra={"enable_thinking": False}),
    # It cuts a prompt that overflows its context without a word, and its default context is this small.
    "ollama": Provider(":11434", 4096),
    "vllm": Provider(),
    "llama.cpp": Provider(window=4096),
    "other": Provider(window=4096, json_mode=False),
}
_OPENAI = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key: str = field(repr=False)
    provider: Provider = field(compare=False)


def endpoints(options: Options, small: bool) -> list[Endpoint]:
    """In the order in which they are tried. A key goes only to the address that it was set for."""
    key = options.llm_api_key.get_secret_value()
    if not key and not options.llm_base_url:
        raise BadInput("KNOCKON_LLM_MODEL needs KNOCKON_LLM_BASE_URL, or KNOCKON_LLM_API_KEY for OpenAI itself.")
    url = options.llm_base_url or _OPENAI
    main = Endpoint(options.llm_model, url, key, _provider(options.llm_provider, url))
    chain = [replace(main, model=options.llm_small_model), main] if small and options.llm_small_model else [main]
    if backup_url := options.llm_backup_base_url:
        backup_key = options.llm_backup_api_key.get_secret_value()
        return [
            *chain,
            Endpoint(options.llm_backup_model or main.model, backup_url, backup_key, _provider("", backup_url)),
        ]
    return [*chain, replace(main, model=options.llm_backup_model)] if options.llm_backup_model else chain


def _provider(name: str, url: str) -> Provider:
    if name and name not in PROVIDERS:
        raise BadInput(f"There is no provider {name!r}; there are {', '.join(PROVIDERS)}.")
    host = urlsplit(url).netloc
    known = (provider for provider in PROVIDERS.values() if provider.known_by and host.endswith(provider.known_by))
    return PROVIDERS[name] if name else next(known, PROVIDERS["other"])

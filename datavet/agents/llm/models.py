"""Which model an agent uses, and where it is. Keys are read when a client is made, and are never stored."""

import re
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from datavet.agents.definitions.definition import agent_names, front_matter
from datavet.agents.llm.secrets import variable
from datavet.configuration import read_yaml, validated
from datavet.errors import InputError, suggestion
from datavet.records import Record
from datavet.settings import check_spelling, settings
from datavet.text.translation import _

Protocol = Literal["tools", "schema", "text"]
ProfileName = Literal["openai", "azure", "compatible", "anthropic", "google", "groq", "ollama", "deepseek", "mistral"]


class Provider(NamedTuple):
    key_variable: str
    url_variable: str
    default_url: str | None


PROVIDERS = {
    "openai": Provider("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "azure": Provider("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", None),
    "anthropic": Provider("ANTHROPIC_API_KEY", "DATAVET_ANTHROPIC_URL", "https://api.anthropic.com/v1"),
    "google": Provider(
        "GOOGLE_API_KEY", "DATAVET_GOOGLE_URL", "https://generativelanguage.googleapis.com/v1beta/openai"
    ),
    "groq": Provider("GROQ_API_KEY", "DATAVET_GROQ_URL", "https://api.groq.com/openai/v1"),
    "ollama": Provider("OLLAMA_API_KEY", "OLLAMA_HOST", "http://127.0.0.1:11434"),
}


class Price(Record):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class ModelConfig(Record):
    """The keys of `model_config` in `agent_models.yaml`."""

    model_config = ConfigDict(extra="allow")

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    headers_env: str | None = None
    api_version: str | None = None
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    timeout: PositiveFloat = 180
    max_retries: int = Field(default=4, ge=0)
    context_tokens: int = Field(default=128_000, ge=4_000)
    protocol: Protocol | Literal["auto"] = "auto"
    thinking: bool | None = None
    reasoning_effort: str | None = None
    extra_body: dict[str, Any] = {}
    price: Price | None = None
    use_responses_api: bool | None = None
    profile: ProfileName | None = None


class Entry(Record):
    """The defaults, or one agent's entry, in `agent_models.yaml`."""

    provider: str = "openai"
    settings: dict[str, Any] = Field(default={}, alias="model_config")
    max_iterations: PositiveInt | None = None
    max_seconds: PositiveFloat = 1_800


class ModelsFile(Record):
    defaults: dict[str, Any] = {}
    agents: dict[str, dict[str, Any] | None] = {}


class ModelChoice(Record):
    """The model that an agent will use, with its address and limits."""

    provider: str
    name: str
    url: str
    config: ModelConfig
    max_steps: int
    max_seconds: float

    @property
    def key_variable(self) -> str:
        return self.config.api_key_env or PROVIDERS[self.provider].key_variable

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_on_ollama(self) -> bool:
        """Ollama is also known by its port, where it is named as a compatible server."""
        return self.provider == "ollama" or (self.provider == "openai" and self.host.endswith(":11434"))

    @property
    def is_on_ollamas_cloud(self) -> bool:
        return self.is_on_ollama and (self.name.endswith((":cloud", "-cloud")) or self.host == "ollama.com")


PASSTHROUGH_KEYS = ("top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty")
KEY_ALIASES = {
    "model_name": "model",
    "azure_deployment": "model",
    "deployment_name": "model",
    "azure_endpoint": "base_url",
    "openai_api_base": "base_url",
    "max_output_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "request_timeout": "timeout",
    "num_ctx": "context_tokens",
}
AGENT_ALIASES = {"search_agent": "searcher_agent", "searcher_agent": "search_agent"}
MODEL_SPECIFIC_KEYS = ("model", "base_url", "api_key_env", "headers_env", "price", "use_responses_api", "profile")


def choose_model(agent: str, option: str | None = None) -> ModelChoice | None:
    """Return an agent's model, or None if none is named for it. A key in the environment names no model."""
    check_spelling()
    content, path = read_yaml("agent_models.yaml")
    file = validated(ModelsFile, content, path)
    _check_agent_names(file, path)
    shared, own = file.defaults, file.agents.get(agent) or file.agents.get(AGENT_ALIASES.get(agent, agent)) or {}
    named = option or settings().model
    if named and _canonical_keys(validated(Entry, own, path).settings, path).get("model") not in (None, named):
        own = without_its_model(own, path)
    defaults, overrides = (_canonical_keys(validated(Entry, layer, path).settings, path) for layer in (shared, own))
    entry = validated(Entry, {**shared, **own}, path)
    if own.get("provider", entry.provider) != shared.get("provider", "openai"):
        defaults = {key: value for key, value in defaults.items() if key not in MODEL_SPECIFIC_KEYS}
    config = validated(ModelConfig, {**defaults, **overrides}, f"{path}, under model_config")
    in_front_matter = front_matter(agent).model
    name = (
        named or overrides.get("model") or (in_front_matter if in_front_matter != "inherit" else None) or config.model
    )
    if not name or name == "rules":
        return None
    prefix, __, rest = name.partition(":")
    provider, name = (prefix, rest) if prefix in PROVIDERS and rest else (entry.provider, name)
    if provider not in PROVIDERS:
        raise InputError(
            _(
                "{path}: there is no provider {provider}. {hint}",
                path=path,
                provider=repr(provider),
                hint=suggestion(provider, PROVIDERS),
            )
        )
    if provider != entry.provider:
        config = config.model_copy(update=dict.fromkeys(MODEL_SPECIFIC_KEYS))
    if provider == "openai" and (url := settings().model_url):
        config = config.model_copy(update={"base_url": url, "api_key_env": None, "headers_env": None})
    return ModelChoice(
        provider=provider,
        name=name,
        url=_base_url(provider, config),
        config=config.model_copy(update={"base_url": None}),
        max_steps=entry.max_iterations or front_matter(agent).max_iterations,
        max_seconds=entry.max_seconds,
    )


def without_its_model(entry: dict[str, Any], path: object) -> dict[str, Any]:
    """Return an agent's entry without the settings of its model, for when it is given another model.

    The address of the user's own server stays, so that the data does not move to a public one.
    """
    config = _canonical_keys(validated(Entry, entry, path).settings, path)
    own_server = "base_url" in config or entry.get("provider") in ("ollama", "azure")
    dropped = ("model", "price") if own_server else MODEL_SPECIFIC_KEYS
    kept = {key: value for key, value in entry.items() if key != "provider" or own_server}
    return {**kept, "model_config": {key: value for key, value in config.items() if key not in dropped}}


def _check_agent_names(file: ModelsFile, path: object) -> None:
    known = agent_names()
    for name in file.agents:
        if name not in known and name not in AGENT_ALIASES:
            raise InputError(
                _("{path}: there is no agent {name}. {hint}", path=path, name=repr(name), hint=suggestion(name, known))
            )


def _canonical_keys(given: dict[str, Any], path: object) -> dict[str, Any]:
    """Return a `model_config` with its aliases resolved. Raises for an unknown key, or an API key in the file."""
    found = {KEY_ALIASES.get(key, key): value for key, value in given.items() if value is not None}
    valid = [*ModelConfig.model_fields, *PASSTHROUGH_KEYS]
    for key in found:
        if "api_key" in key and key != "api_key_env":
            raise InputError(
                _(
                    "{path}: keys don't belong in files. Put it in the environment, and name it in api_key_env.",
                    path=path,
                )
            )
        if key not in valid:
            hint = suggestion(key, valid)
            raise InputError(
                _(
                    "{path}: model_config has no key {key}. {hint} Other fields go under extra_body.",
                    path=path,
                    key=repr(key),
                    hint=hint,
                )
            )
    return found


def _base_url(provider: str, config: ModelConfig) -> str:
    """Return the provider's address, checked and without a trailing slash."""
    spec = PROVIDERS[provider]
    url = config.base_url or variable(spec.url_variable) or spec.default_url
    if not url:
        raise InputError(
            _(
                "The provider {provider} needs its address. Set {url_variable}.",
                provider=provider,
                url_variable=spec.url_variable,
            )
        )
    if provider == "ollama":
        url = url if "://" in url else f"http://{url}{'' if ':' in url else ':11434'}"
        url = url.rstrip("/").removesuffix("/v1") + "/v1"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(
            _(
                "The model's address must start with http:// or https://. Check {url_variable}.",
                url_variable=spec.url_variable,
            )
        )
    if not re.fullmatch(r"(?:\[.*\]|[^:]*)(?::[0-9]{1,5})?", parts.netloc.rpartition("@")[2]):
        raise InputError(
            _("The port in the model's address is no number. Check {url_variable}.", url_variable=spec.url_variable)
        )
    if parts.username or parts.query:
        raise InputError(
            _(
                "The model's address must hold no password or query. Put the key in {key_variable}.",
                key_variable=spec.key_variable,
            )
        )
    return url.rstrip("/")


class MissingKey(InputError):
    """A model needs an API key, and its variable is not set."""


def key_variables(option: str | None) -> list[str]:
    """Return the names of the variables that hold the keys of the agents' models."""
    chosen = (choose_model(name, option) for name in agent_names())
    return list(dict.fromkeys(choice.key_variable for choice in chosen if choice))


def api_key(choice: ModelChoice) -> str | None:
    """Return the model's key, or None if it has none and is on the user's own server, which may need none."""
    key = variable(choice.key_variable)
    hosted = choice.provider == "azure" or (
        choice.provider != "ollama" and choice.url == PROVIDERS[choice.provider].default_url
    )
    if not key and (hosted or choice.config.api_key_env):
        local = " " + _("For a local server, set OPENAI_BASE_URL instead.") if choice.provider == "openai" else ""
        raise MissingKey(
            _(
                "The model {name} needs a key. Set {key_variable}.{local}",
                name=choice.name,
                key_variable=choice.key_variable,
                local=local,
            )
        )
    if key and not (key.strip().isascii() and key.strip().isprintable()):
        raise InputError(
            _("{key_variable} holds characters that no key has. Copy it again.", key_variable=choice.key_variable)
        )
    return key.strip() if key else None

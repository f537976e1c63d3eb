"""How each provider differs from OpenAI's chat completions, as its documentation says."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from datavet.agents.llm.addresses import is_openai
from datavet.agents.llm.models import PASSTHROUGH_KEYS, ModelChoice

Fields = dict[str, Any]
OPTIONAL_FIELDS = (
    *PASSTHROUGH_KEYS,
    *("temperature", "parallel_tool_calls", "tool_choice", "include"),
    *("reasoning_effort", "thinking", "chat_template_kwargs"),
)
"""Fields that some of a provider's models refuse, and that a request can do without."""
NOT_IN_RESPONSES = ("top_k", "seed", "stop", "frequency_penalty", "presence_penalty")
FIRST_AZURE_RESPONSES = "2025-03"
CLAUDE_WITH_A_BUDGET = re.compile(r"claude-(?:3|[a-z]+-4(?:[-.][015])?(?:-[0-9]{8}|-latest)?$)")
"""The models before 4.6, which lack adaptive thinking. Later ones deprecate a budget, or refuse it."""


def _by_effort(on: bool, model: str) -> Fields:
    return {"reasoning_effort": "medium" if on else "none"}


def _by_template(on: bool, model: str) -> Fields:
    return {"chat_template_kwargs": {"enable_thinking": on}}


def _by_switch(on: bool, model: str) -> Fields:
    return {"thinking": {"type": "enabled" if on else "disabled"}}


def _as_claude(on: bool, model: str) -> Fields:
    form = {"type": "enabled", "budget_tokens": 2_000} if CLAUDE_WITH_A_BUDGET.search(model) else {"type": "adaptive"}
    return {"thinking": form if on else {"type": "disabled"}}


@dataclass(frozen=True)
class Profile:
    responses: bool = False
    """Whether it is called through the Responses API."""
    thinking: Callable[[bool, str], Fields] = _by_effort
    """Returns the fields that turn a model's thinking on or off."""
    renamed: Mapping[str, str | None] = field(default_factory=dict)
    """Its own names for fields, or None for those that it lacks."""
    alternates: bool = False
    """Whether an assistant's message must stand between a tool's result and the user's next message."""
    on_replies: Fields = field(default_factory=dict)
    """What each of the assistant's messages must have, where the model sent no such field."""
    on_first_calls: Fields = field(default_factory=dict)
    """The same for the first tool call of each message."""

    def fields(self, wanted: Fields) -> Fields:
        """Return those of the fields that the server takes, under its names."""
        names = {**self.renamed, **dict.fromkeys(NOT_IN_RESPONSES if self.responses else ())}
        wanted = {"include": ["reasoning.encrypted_content"], **wanted} if self.responses else wanted
        return {own: value for name, value in wanted.items() if (own := names.get(name, name))}

    def after_refusal(self, refusal: str, sent: Fields) -> "Profile":
        """Return the profile without the optional fields that a refusal names, as those vary between models."""
        names: dict[str, str | None] = {
            name: None for name in OPTIONAL_FIELDS if name in sent and _names(refusal, name)
        }
        # An effort that the server does not know is the user's to correct: its default may cost far more.
        if f"'{sent.get('reasoning_effort')}'" in refusal and sent.get("reasoning_effort") != "none":
            names.pop("reasoning_effort", None)
        if "max_tokens" in sent and re.search("(?s)max_tokens.*max_completion_tokens.{0,3} instead", refusal):
            names |= NEW_LIMIT
        return replace(self, renamed={**self.renamed, **names})


def _names(refusal: str, name: str) -> bool:
    spellings = {"reasoning_effort": r"reasoning[._]effort", "include": "[Ee]ncrypted content|'include'"}
    # These two are also ordinary words.
    spellings |= {word: rf"""['"`]{word}['"`.]""" for word in ("stop", "thinking")}
    return bool(re.search(spellings.get(name, rf"\b{name}\b"), refusal))


NEW_LIMIT = {"max_tokens": "max_completion_tokens"}
PROFILES = {
    "openai": Profile(responses=True, renamed=NEW_LIMIT),
    "azure": Profile(responses=True, renamed=NEW_LIMIT),
    # An unknown server gets what the strictest chat templates take.
    "compatible": Profile(thinking=_by_template, alternates=True),
    "anthropic": Profile(thinking=_as_claude),
    "google": Profile(
        renamed={"top_k": None},
        on_first_calls={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
    ),
    "groq": Profile(renamed={**NEW_LIMIT, "top_k": None}),
    "ollama": Profile(),
    "deepseek": Profile(thinking=_by_switch, on_replies={"reasoning_content": ""}),
    "mistral": Profile(renamed={"seed": "random_seed", "top_k": None}, alternates=True),
}
HOSTS = {"api.deepseek.com": "deepseek", "api.mistral.ai": "mistral"}


def profile_of(model: ModelChoice) -> Profile:
    """Return the provider's profile, with the endpoint that the user chose, if any."""
    named = "compatible" if model.provider == "openai" and not is_openai(model.url) else model.provider
    profile = PROFILES[model.config.profile or HOSTS.get(model.host, named)]
    is_too_old = model.provider == "azure" and (model.config.api_version or "v1") < FIRST_AZURE_RESPONSES
    chosen = model.config.use_responses_api
    return replace(profile, responses=profile.responses and not is_too_old if chosen is None else chosen)


def names_the_other_endpoint(profile: Profile, status: int, refusal: str) -> bool:
    """Return whether a refusal says to use the Responses API in place of chat completions, or the reverse."""
    if status not in (400, 404, 405, 422, 501):
        return False
    if not profile.responses:
        return bool(re.search(r"(?i)/responses\b|responses api", refusal))
    is_absent = status not in (400, 422) and not re.search("(?i)model|deployment", refusal)
    return is_absent or bool(re.search(r"(?i)chat[/ ]completions|responses api.{0,40}(?:only|not )", refusal))

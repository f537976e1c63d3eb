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
    takes_reasoning: bool = True
    """Whether the reasoning that it sent may go back to it."""
    maker: "Profile | None" = None
    """The profile that the model's name gives. Others serve such models too, so only a refusal brings it in."""

    def fields(self, wanted: Fields) -> Fields:
        """Return those of the fields that the server takes, under its names."""
        names = {**self.renamed, **dict.fromkeys(NOT_IN_RESPONSES if self.responses else ())}
        wanted = {"include": ["reasoning.encrypted_content"], **wanted} if self.responses else wanted
        return {own: value for name, value in wanted.items() if (own := names.get(name, name))}

    def after_refusal(self, refusal: str, sent: Fields) -> "Profile":
        """Return the profile with the next change that may answer a refusal, or as it is if none is left.

        Optional fields vary between models, so those that the refusal names are left out, or get the maker's names.
        """
        maker = self.maker or self
        names = {
            name: maker.renamed.get(name) if own == name else None
            for name in OPTIONAL_FIELDS
            if (own := self.renamed.get(name, name)) and own in sent and _names(refusal, own)
        }
        # An effort that the server does not know is the user's to correct: its default may cost far more.
        if f"'{sent.get('reasoning_effort')}'" in refusal and sent.get("reasoning_effort") != "none":
            names.pop("reasoning_effort", None)
        if "max_tokens" in sent and re.search("(?s)max_tokens.*max_completion_tokens.{0,3} instead", refusal):
            names |= NEW_LIMIT
        if names:
            return replace(self, renamed={**self.renamed, **names})
        # Some chat templates want the turns to alternate. No other server gets words that its model never said.
        if not self.alternates and re.search(r"\broles?\b", refusal):
            return replace(self, alternates=True)
        if (ruled := replace(self, on_replies=maker.on_replies, on_first_calls=maker.on_first_calls)) != self:
            return ruled
        return replace(self, takes_reasoning=False) if re.search("reasoning_(?:content|details)", refusal) else self


def _names(refusal: str, name: str) -> bool:
    spellings = {"reasoning_effort": r"reasoning[._]effort", "include": "[Ee]ncrypted content|'include'"}
    # These two are also ordinary words.
    spellings |= {word: rf"""['"`]{word}['"`.]""" for word in ("stop", "thinking")}
    return bool(re.search(spellings.get(name, rf"\b{name}\b"), refusal))


NEW_LIMIT = {"max_tokens": "max_completion_tokens"}
PROFILES = {
    "openai": Profile(responses=True, renamed=NEW_LIMIT),
    "azure": Profile(responses=True, renamed=NEW_LIMIT),
    "compatible": Profile(thinking=_by_template),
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
MAKERS = {"deepseek": "deepseek", "gemini": "google", "[sx]tral": "mistral"}
"""The profile for each pattern in a model's name."""


def profile_name(model: ModelChoice) -> str:
    named = "compatible" if model.provider == "openai" and not is_openai(model.url) else model.provider
    return model.config.profile or HOSTS.get(model.host, named)


def may_be_a_gateway(model: ModelChoice) -> bool:
    """Return whether neither the user nor the address says whose rules the server follows."""
    return not model.config.profile and profile_name(model) == "compatible" and not model.is_on_ollama


def profile_of(model: ModelChoice) -> Profile:
    """Return the provider's profile, with the endpoint that the user chose, if any."""
    profile = PROFILES[profile_name(model)]
    makers = (PROFILES[name] for pattern, name in MAKERS.items() if re.search(pattern, model.name, re.IGNORECASE))
    profile = replace(profile, maker=next(makers, None)) if may_be_a_gateway(model) else profile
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

"""How one server differs from OpenAI's chat completions.

What is known of a provider is set at the start. The rest is learned from the server's refusals, which also works
behind a gateway.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from datavet.agents.llm.models import PASSTHROUGH_KEYS, ModelChoice
from datavet.agents.llm.responses import REASONING_ITEMS

Message = dict[str, Any]
OPTIONAL_FIELDS = (
    *PASSTHROUGH_KEYS,
    *("temperature", "parallel_tool_calls", "tool_choice", "include"),
    *("reasoning_effort", "thinking", "chat_template_kwargs"),
)
"""Fields that some models refuse, and that a request can do without."""
NOT_IN_RESPONSES = ("top_k", "seed", "stop", "frequency_penalty", "presence_penalty")
FIRST_AZURE_RESPONSES = "2025-03"
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes for a call that it did not sign itself."""
MESSAGE_RULES = {
    "wants_reasoning": r"reasoning_content.*(?:must be passed back|missing)|[Mm]issing.*reasoning_content",
    "refuses_reasoning": r"(?=.*reasoning_(?:content|details)).*(?:unsupported|not permitted|extra_forbidden|nknown)",
    "alternates": r"role .?user.? after role .?tool",
    "wants_signatures": r"missing a thought_signature",
}
"""Each rule for messages, with the refusal that states it."""


@dataclass
class Dialect:
    responses: bool
    may_switch: bool
    """Whether a refusal may change the endpoint. It does so once, and never against the user's word."""
    token_limit: str
    """The name of the field that limits a reply."""
    refused: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    rules: set[str] = field(default_factory=set)

    def fields(self, wanted: dict[str, Any]) -> dict[str, Any]:
        """Return those of the fields that the server takes, under its names."""
        wanted = {"include": ["reasoning.encrypted_content"], **wanted} if self.responses else wanted
        refused = {*self.refused, *NOT_IN_RESPONSES * self.responses}
        return {self.renamed.get(name, name): value for name, value in wanted.items() if name not in refused}

    def messages(self, messages: list[Message]) -> list[Message]:
        return messages if self.responses else list(self._for_chat(messages))

    def learn(self, status: int, refusal: str, sent: dict[str, Any]) -> bool:
        """Return whether the refusal taught something, so that the request is worth sending again."""
        if status not in (400, 404, 405, 422, 501):
            return False
        if self.may_switch and self._names_the_other_endpoint(status, refusal):
            self.responses, self.may_switch = not self.responses, False
            return True
        if status not in (400, 422):
            return False
        if rules := {name for name, pattern in MESSAGE_RULES.items() if re.search(pattern, refusal)} - self.rules:
            self.rules |= rules
            return True
        if "max_tokens" in sent and re.search("(?s)max_tokens.*max_completion_tokens.{0,3} instead", refusal):
            self.token_limit = "max_completion_tokens"
            return True
        # Mistral is the one that refuses a seed in Pydantic's words.
        if "seed" in sent and re.search(r"(?s)(?=.*\bseed\b)(?=.*extra_forbidden)", refusal):
            self.renamed["seed"] = "random_seed"
            return True
        named = {name for name in OPTIONAL_FIELDS if name in sent and _is_named(name, refusal)} - self.refused
        # An effort that the server does not know is the user's to correct: its default may cost far more.
        if f"'{sent.get('reasoning_effort')}'" in refusal and sent.get("reasoning_effort") != "none":
            named.discard("reasoning_effort")
        self.refused |= named
        return bool(named)

    def _names_the_other_endpoint(self, status: int, refusal: str) -> bool:
        if not self.responses:
            return bool(re.search(r"(?i)/responses\b|responses api", refusal))
        is_absent = status != 400 and status != 422 and not re.search("(?i)model|deployment", refusal)
        return is_absent or bool(re.search(r"(?i)chat[/ ]completions|responses api.{0,40}(?:only|not )", refusal))

    def _for_chat(self, messages: list[Message]) -> Iterator[Message]:
        unwanted = {REASONING_ITEMS}
        if "refuses_reasoning" in self.rules:
            unwanted |= {"reasoning_content", "reasoning_details"}
        for before, message in zip([{}, *messages], messages, strict=False):
            if "alternates" in self.rules and (before.get("role"), message["role"]) == ("tool", "user"):
                yield {"role": "assistant", "content": "I have read the results."}
            if "wants_reasoning" in self.rules and message["role"] == "assistant":
                message = {"reasoning_content": "", **message}
            if "wants_signatures" in self.rules and "tool_calls" in message:
                first, *others = message["tool_calls"]
                message = {**message, "tool_calls": [{"extra_content": NO_SIGNATURE, **first}, *others]}
            yield {key: value for key, value in message.items() if key not in unwanted}


def _is_named(name: str, refusal: str) -> bool:
    spellings = {"reasoning_effort": r"reasoning[._]effort", "include": "[Ee]ncrypted content|'include'"}
    # These two are also ordinary words.
    spellings |= {word: rf"""['"`]{word}['"`.]""" for word in ("stop", "thinking")}
    return bool(re.search(spellings.get(name, rf"\b{name}\b"), refusal))


def dialect_of(model: ModelChoice) -> Dialect:
    is_openai = model.provider == "azure" or model.host == "api.openai.com"
    is_too_old = model.provider == "azure" and (model.config.api_version or "v1") < FIRST_AZURE_RESPONSES
    chosen = model.config.use_responses_api
    dialect = Dialect(
        responses=is_openai and not is_too_old if chosen is None else chosen,
        may_switch=chosen is None,
        token_limit="max_completion_tokens" if is_openai or model.provider == "groq" else "max_tokens",
    )
    if model.host == "api.deepseek.com":
        dialect.rules.add("wants_reasoning")
    if model.host == "api.mistral.ai":
        dialect.rules.add("alternates")
        dialect.renamed["seed"] = "random_seed"
    return dialect


def thinking_fields(model: ModelChoice, on: bool) -> dict[str, Any]:
    """Return the fields that turn thinking on or off, in the provider's own form."""
    if model.provider == "anthropic":
        return {"thinking": {"type": "enabled", "budget_tokens": 2_000} if on else {"type": "disabled"}}
    if model.host == "api.deepseek.com":
        return {"thinking": {"type": "enabled" if on else "disabled"}}
    if model.provider == "openai" and model.host not in ("api.openai.com", "api.mistral.ai"):
        return {"chat_template_kwargs": {"enable_thinking": on}}
    return {"reasoning_effort": "medium" if on else "none"}

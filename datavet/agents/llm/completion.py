"""The parts of a chat completion that are read.

A reply is validated against these records before any of it is used. That tells a server's broken reply from a fault
in the code that reads it.
"""

from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator


class InvalidCompletion(Exception):
    """The server answered with the status 200, but not with a chat completion."""


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _drop_empty_fields(cls, given: Any) -> Any:
        """Return the fields that have a value. Servers write an absent one as null, "", [] or {}."""
        return {key: value for key, value in given.items() if value} if isinstance(given, dict) else given


class Function(_Lenient):
    name: str = ""
    arguments: Any = "{}"


class ToolCall(_Lenient):
    id: str = ""
    function: Function = Function()
    extra_content: Any = None


class ContentPart(_Lenient):
    text: str = ""


class AssistantMessage(_Lenient):
    content: str | list[ContentPart] = ""
    refusal: str = ""
    reasoning_content: str = ""
    reasoning: Any = None
    reasoning_details: Any = None
    reasoning_items: Any = None
    tool_calls: list[ToolCall] = []

    @property
    def text(self) -> str:
        content = self.content or self.refusal
        return content if isinstance(content, str) else "".join(part.text for part in content)

    @property
    def reasoning_text(self) -> str:
        return self.reasoning_content or (self.reasoning if isinstance(self.reasoning, str) else "")


class Choice(BaseModel):
    message: AssistantMessage
    finish_reason: Any = None


class PromptDetails(_Lenient):
    cached_tokens: int = 0
    cache_write_tokens: int = 0


class TokenCounts(_Lenient):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    prompt_tokens_details: PromptDetails = PromptDetails()
    prompt_cache_hit_tokens: int = 0
    """DeepSeek's name for the cached ones."""
    cache_creation_input_tokens: int = 0
    """Anthropic's name for those written to the cache, which gateways pass on."""

    @property
    def output_tokens(self) -> int:
        """Gemini bills its thinking as output, and counts it only in the total."""
        return max(self.completion_tokens, self.total_tokens - self.prompt_tokens if self.prompt_tokens else 0)

    @property
    def cached_tokens(self) -> int:
        return min(self.prompt_tokens, self.prompt_tokens_details.cached_tokens or self.prompt_cache_hit_tokens)

    @property
    def cache_write_tokens(self) -> int:
        written = self.prompt_tokens_details.cache_write_tokens or self.cache_creation_input_tokens
        return min(self.prompt_tokens - self.cached_tokens, written)


class Completion(_Lenient):
    choices: list[Choice] = Field(min_length=1)
    usage: TokenCounts = TokenCounts()


def parse_completion(body: object) -> Completion:
    """Return the completion in a response's body, or raise `InvalidCompletion`."""
    try:
        return Completion.model_validate(body)
    except ValidationError:
        raise InvalidCompletion from None

"""From LangChain's message to the reply that the loop records: its text, calls, reasoning and cost."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage

from datavet.agents.llm import json_actions
from datavet.agents.llm.chat import THOUGHTS
from datavet.agents.llm.costs import Usage, price_of
from datavet.agents.llm.models import ModelChoice
from datavet.agents.messages import OUTPUT_ITEMS, tokens_in
from datavet.agents.transcript import Call

Sanitize = Callable[[str], str]


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: tuple[Call, ...]
    stopped_by: str | None
    """What ended the reply early: "length", or the provider's own word, such as "content_filter"."""
    usage: Usage
    echo: dict[str, Any]


def reply_from(message: AIMessage, model: ModelChoice, sanitize: Sanitize, estimated_input_tokens: int) -> Reply:
    own, blocks = message.additional_kwargs, [block for block in message.content if isinstance(block, dict)]
    refusal = own.get("refusal") or "".join(block.get("refusal") or "" for block in blocks)
    thinking, text = json_actions.split_thinking(sanitize(str(message.text or refusal)))
    thoughts = [block for block in blocks if block.get("type") == "reasoning"]
    reasoning = own.get("reasoning_content") or own.get("reasoning")
    if not isinstance(reasoning, str):
        parts = (part for thought in thoughts for part in thought.get("content") or thought.get("summary") or ())
        reasoning = "\n".join(part.get("text", "") for part in parts)
    # Without its content, an item is only a reference to what the provider has not stored.
    items = [
        {name: value for name, value in block.items() if name != "status"}
        for block in blocks
        if block.get("encrypted_content") or block.get("phase")
    ]
    calls = own.get("calls") or [block for block in blocks if block.get("type") == "function_call"]
    return Reply(
        text=text.strip(),
        reasoning=sanitize(reasoning or thinking),
        calls=tuple(_call(sent, sanitize) for sent in calls),
        stopped_by=_stopped_by(message.response_metadata),
        usage=_usage(message, model, estimated_input_tokens),
        echo=_echo({**{name: own.get(name) for name in THOUGHTS}, OUTPUT_ITEMS: items}, sanitize),
    )


def _stopped_by(metadata: dict[str, Any]) -> str | None:
    if metadata.get("status") == "incomplete":
        reason = str((metadata.get("incomplete_details") or {}).get("reason") or "incomplete")
        return "length" if reason == "max_output_tokens" else reason
    return metadata.get("finish_reason") if metadata.get("finish_reason") in ("length", "content_filter") else None


def _call(sent: dict[str, Any], sanitize: Sanitize) -> Call:
    given = sent.get("arguments") or "{}"
    raw = sanitize(given if isinstance(given, str) else json.dumps(given))
    try:
        arguments = json.loads(raw, strict=False, parse_constant=str)
    except (ValueError, RecursionError):
        arguments = None
    call = Call(
        id=str(sent.get("call_id") or sent.get("id") or ""),
        name=str(sent.get("name") or ""),
        echo=_echo({"extra_content": sent.get("extra_content")}, sanitize),
    )
    return call.model_copy(update={"arguments": arguments} if isinstance(arguments, dict) else {"malformed": raw})


def _echo(fields: dict[str, Any], sanitize: Sanitize) -> dict[str, Any]:
    """Return those of the fields that have a value, to send back in later requests."""
    present = {name: value for name, value in fields.items() if value}
    return dict(json.loads(sanitize(json.dumps(present, ensure_ascii=False))))


def _usage(message: AIMessage, model: ModelChoice, estimated_input_tokens: int) -> Usage:
    """Return the reply's tokens and their cost. What the server does not count is estimated."""
    counts: Any = message.usage_metadata or {}
    read, own = counts.get("input_tokens", 0), message.response_metadata.get("token_usage") or {}

    def of_the_cache(kind: str, providers_name: str) -> int:
        details = counts.get("input_token_details", {}).items()
        return int(sum(count for name, count in details if name.endswith(kind)) or own.get(providers_name) or 0)

    cached = min(read, of_the_cache("cache_read", "prompt_cache_hit_tokens"))
    stored = min(read - cached, of_the_cache("cache_creation", "cache_creation_input_tokens"))
    # Gemini bills its thinking as output, and counts it only in the total.
    written = max(counts.get("output_tokens", 0), counts.get("total_tokens", 0) - read if read else 0)
    read, written = read or estimated_input_tokens, written or tokens_in(message.content, message.additional_kwargs)
    cost = price_of(model, read, written, cached, stored)
    return Usage(model_calls=1, input_tokens=read, output_tokens=written, cached_tokens=cached, cost=cost)

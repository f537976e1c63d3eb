"""OpenAI's Responses API, to and from the form of chat completions in which the rest of the code thinks."""

from collections.abc import Iterator
from typing import Any

from datavet.agents.llm.completion import InvalidCompletion

REASONING_ITEMS = "reasoning_items"
"""The key under which an assistant's message carries its reasoning, which is encrypted."""
RENAMED = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}


def request_from(messages: list[dict[str, Any]], fields: dict[str, Any]) -> dict[str, Any]:
    """Return the request's body. The provider stores nothing, so each request carries the reasoning so far."""
    body = {RENAMED.get(name, name): value for name, value in fields.items()}
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
    if form := body.pop("response_format", None):
        body["text"] = {
            "format": {"type": "json_schema", **form["json_schema"], "strict": False},
            **body.get("text", {}),
        }
    if "tools" in body:
        # A strict tool, which is the default here, may have no optional argument.
        body["tools"] = [{"type": "function", **declared["function"], "strict": False} for declared in body["tools"]]
    return {"store": False, **body, "input": [item for message in messages for item in _items(message)]}


def _items(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        return
    yield from message.get(REASONING_ITEMS, ())
    if message["content"]:
        yield {"type": "message", "role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def as_chat_completion(body: Any) -> Any:
    """Return a response's body as a chat completion's. Any other body is returned as it is."""
    if not isinstance(body, dict) or not isinstance(body.get("output"), list) or body.get("error"):
        return body
    try:
        messages, calls, thoughts = (
            [piece for piece in body["output"] if piece["type"] == kind]
            for kind in ("message", "function_call", "reasoning")
        )
        said = (part.get("text") or part.get("refusal") or "" for sent in messages for part in sent["content"])
        thought = (
            part["text"] for thought in thoughts for part in thought.get("content") or thought.get("summary") or ()
        )
        message = {
            "content": "".join(said),
            "reasoning": "\n".join(thought),
            "tool_calls": [{"id": call.get("call_id"), "function": call} for call in calls],
            # Without its content, an item is only a reference to what the provider has not stored.
            REASONING_ITEMS: [
                {key: value for key, value in thought.items() if value is not None and key != "status"}
                for thought in thoughts
                if thought.get("encrypted_content") or thought.get("content")
            ],
        }
        usage = body.get("usage") or {}
        counts = {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
        }
    except (KeyError, TypeError, AttributeError):
        raise InvalidCompletion from None
    reason = "length" if body.get("status") == "incomplete" else "stop"
    return {"choices": [{"message": message, "finish_reason": reason}], "usage": counts}

"""The JSON action protocol, for servers without native tool calls: one action in each reply."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import json_repair

from datavet.agents.tools.base import Tool
from datavet.errors import Refusal

ACTION_FORMAT = '{"thought": "why, briefly", "action": "tool name", "action_input": {"argument": "value"}}'
NAME_KEYS = ("action", "name", "tool")
ARGUMENT_KEYS = ("action_input", "arguments", "parameters", "args", "input")
THOUGHT_KEYS = ("thought", "thoughts", "reasoning")
_THINKING = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r"""\{\s*["']""")


class NoAction(Refusal):
    """The reply holds no complete action."""


def instructions(tools: Sequence[Tool]) -> str:
    """Return the part of the system prompt that explains the protocol and lists the tools."""
    described = [
        f"- {tool.name}: {tool.description}\n  action_input: "
        + json.dumps(tool.schema.get("properties", {}), separators=(",", ":"))
        + (f" Required: {', '.join(required)}." if (required := tool.schema.get("required")) else "")
        for tool in tools
    ]
    return "\n".join(
        ["# Tools", f"Reply with exactly one JSON object, which calls one tool:\n{ACTION_FORMAT}", *described]
    )


def reply_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    """Return the JSON schema of a reply that calls one of the tools. OpenAI takes only an object at its root."""
    properties = {
        "thought": {"type": "string", "maxLength": 600},
        "action": {"type": "string", "enum": [tool.name for tool in tools]},
        "action_input": {"anyOf": [tool.schema for tool in tools]} if tools[1:] else tools[0].schema,
    }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def split_thinking(reply: str) -> tuple[str, str]:
    """Return a reply's thinking, and the rest of it. Some servers leave out the opening tag."""
    if opened := _THINKING.match(reply):
        return opened[2].strip(), reply[opened.end() :]
    before, tag, after = reply.partition("</think>")
    inside_an_action = any(start < len(before) < end for start, end, _ in _json_objects(reply))
    return (before.strip(), after) if tag and not inside_an_action else ("", reply)


def parse_action(reply: str) -> tuple[str, dict[str, Any]]:
    """Return the tool's name and its arguments, or refuse unless the reply holds exactly one action.

    Objects are found by decoding, so fences and backticks don't matter.
    """
    text = split_thinking(reply)[1]
    actions = []
    for _, _, value in _json_objects(text):
        if (action := _as_action(value)) and action not in actions:
            actions.append(action)
    if len(actions) > 1:
        raise Refusal(f"That reply holds {len(actions)} actions, and none was run. Send one action in each reply.")
    if not actions:
        raise NoAction(f"That reply holds no complete action. Reply with one JSON object: {ACTION_FORMAT}")
    name, arguments = actions[0]
    if isinstance(arguments, str):
        arguments = next((value for _, _, value in _json_objects(arguments)), arguments or {})
    if not isinstance(arguments, dict):
        raise Refusal("action_input must be a JSON object of the tool's arguments.")
    return name, arguments


def thought_in(reply: str) -> str:
    """Return the `thought` of the reply's action, or the whole reply if it has no action."""
    return next((str(value.get("thought", "")) for _, _, value in _json_objects(reply) if _as_action(value)), reply)


def _as_action(value: dict[str, Any]) -> tuple[str, Any] | None:
    """Return an object's tool name and arguments, or None if it is no action.

    The arguments may be under any usual key, or beside the name.
    """
    key = next((alias for alias in ARGUMENT_KEYS if alias in value), None)
    name = next((value[alias] for alias in NAME_KEYS if isinstance(value.get(alias), str)), None)
    if name is None or (key is None and name != value.get("action")):
        return None
    if key and value[key] is not None:
        return name, value[key]
    return name, {
        field_name: given for field_name, given in value.items() if field_name not in ("action", key, *THOUGHT_KEYS)
    }


def _json_objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Yield the start, the end and the value of each JSON object in the text."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while found := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            # Only an object that closes is repaired. One that was cut off would run with half its arguments.
            end = _closing_brace(text, found.start())
            value = json_repair.loads(text[found.start() : end]) if end else None
            position = end or found.end()
        if isinstance(value, dict):
            yield found.start(), position, value


def _closing_brace(text: str, start: int) -> int | None:
    """Return the position after the brace that closes the object at `start`, or None if it never closes."""
    depth = 0
    for token in re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["{}\[]""", re.DOTALL).finditer(text, start):
        if token[0] == '"' or depth > 100:
            return None
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return None

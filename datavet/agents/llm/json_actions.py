"""The JSON action protocol, for servers without native tool calls: one action in each reply."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import json_repair

from datavet.agents.tools.base import Tool
from datavet.errors import Refusal

FORM = '{"thought": "why, briefly", "action": "tool name", "action_input": {"argument": "value"}}'
NAME_KEYS = ("action", "name", "tool")
ARGUMENT_KEYS = ("action_input", "arguments", "parameters", "args", "input")
THOUGHT_KEYS = ("thought", "thoughts", "reasoning")
_THINKING = re.compile(r"\s*<(think|thinking)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_OBJECT_START = re.compile(r"""\{\s*["']""")


class NoAction(Refusal):
    """The reply holds no complete action."""


def instructions(tools: Sequence[Tool]) -> str:
    described = [
        f"- {each.name}: {each.description}\n  action_input: "
        + json.dumps(each.schema.get("properties", {}), separators=(",", ":"))
        + (f" Required: {', '.join(required)}." if (required := each.schema.get("required")) else "")
        for each in tools
    ]
    return "\n".join(["# Tools", f"Reply with exactly one JSON object, which calls one tool:\n{FORM}", *described])


def reply_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    def form(each: Tool) -> dict[str, Any]:
        properties = {
            "thought": {"type": "string", "maxLength": 600},
            "action": {"type": "string", "enum": [each.name]},
            "action_input": each.schema,
        }
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

    return form(tools[0]) if len(tools) == 1 else {"anyOf": [form(each) for each in tools]}


def split_thinking(reply: str) -> tuple[str, str]:
    """The thinking and the rest. Some servers leave out the opening tag."""
    if opened := _THINKING.match(reply):
        return opened[2].strip(), reply[opened.end() :]
    before, tag, after = reply.partition("</think>")
    inside_an_action = any(start < len(before) < end for start, end, _ in _objects(reply))
    return (before.strip(), after) if tag and not inside_an_action else ("", reply)


def parse_action(reply: str) -> tuple[str, dict[str, Any]]:
    """The tool and its arguments. Objects are found by decoding, so fences and backticks don't matter."""
    text = split_thinking(reply)[1]
    actions = []
    for _, _, value in _objects(text):
        if (action := _as_action(value)) and action not in actions:
            actions.append(action)
    if len(actions) > 1:
        raise Refusal(f"That reply holds {len(actions)} actions, and none was run. Send one action in each reply.")
    if not actions:
        raise NoAction(f"That reply holds no complete action. Reply with one JSON object: {FORM}")
    name, arguments = actions[0]
    if isinstance(arguments, str):
        arguments = next((value for _, _, value in _objects(arguments)), arguments or {})
    if not isinstance(arguments, dict):
        raise Refusal("action_input must be a JSON object of the tool's arguments.")
    return name, arguments


def thought_in(reply: str) -> str:
    """The `thought` of an action, or else all the text."""
    return next((str(value.get("thought", "")) for _, _, value in _objects(reply) if _as_action(value)), reply)


def _as_action(value: dict[str, Any]) -> tuple[str, Any] | None:
    """Arguments may stand under any usual key, or beside the action."""
    key = next((each for each in ARGUMENT_KEYS if each in value), None)
    name = next((value[each] for each in NAME_KEYS if isinstance(value.get(each), str)), None)
    if name is None or (key is None and name != value.get("action")):
        return None
    if key and value[key] is not None:
        return name, value[key]
    return name, {each: given for each, given in value.items() if each not in ("action", key, *THOUGHT_KEYS)}


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while found := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            # Only an object that closes is mended. One that was cut off would run with half its arguments.
            end = _closing_brace(text, found.start())
            value = json_repair.loads(text[found.start() : end]) if end else None
            position = end or found.end()
        if isinstance(value, dict):
            yield found.start(), position, value


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for token in re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["{}\[]""", re.DOTALL).finditer(text, start):
        if token[0] == '"' or depth > 100:
            return None
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return None

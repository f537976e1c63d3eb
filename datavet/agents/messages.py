"""The messages of a request, derived from a transcript and trimmed to fit the model's context."""

import json
from collections.abc import Sequence
from typing import Any

from datavet.agents.injection import flagged
from datavet.agents.llm import json_actions
from datavet.agents.llm.costs import estimated_tokens
from datavet.agents.quoting import quote
from datavet.agents.references import with_queries_named
from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Call, ReplyError, Transcript, Turn

Message = dict[str, Any]
OUTPUT_ITEMS = "reasoning_items"
"""The key of what the Responses API wants back: the encrypted reasoning, and each text that has a phase."""
REFLECT = "Work out what went wrong before you try again, and change your approach if it has failed before."
TRIMMED_CHARS = 200
TRIMMED_TOGETHER = 3
"""Turns. Shortening one changes the request's prefix, so that the provider's cache misses from there on."""


def tool_schemas(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    """Return the tools in the form of a request's `tools` field."""
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
        }
        for tool in tools
    ]


def tokens_in(*parts: object) -> int:
    """Return the estimated number of tokens that these values take as JSON."""
    return estimated_tokens(quote(parts))


def truncate(text: str, most_chars: int) -> str:
    """Return the text cut to `most_chars`, with a note of how much was cut."""
    if len(text) <= most_chars:
        return text
    return f"{text[:most_chars]}\n[{len(text) - most_chars:,} more characters were cut to save room.]"


def build_messages(
    transcript: Transcript, tools: Sequence[Tool], notice: str | None, token_budget: int
) -> list[Message]:
    """Return the messages of the next request, trimmed to the token budget.

    Old observations are shortened first. Then the oldest turns are dropped, and last the newest turn is shortened.
    """
    transcript, native = with_queries_named(transcript), transcript.protocol == "tools"
    system = transcript.system if native else f"{transcript.system}\n\n{json_actions.instructions(tools)}"
    opening = [{"role": "system", "content": system}, {"role": "user", "content": transcript.briefing}]
    closing = [{"role": "user", "content": notice}] if notice else []
    token_budget -= tokens_in(opening, closing, tool_schemas(tools) if native else "")
    turns = [_turn_messages(turn, native, None) for turn in transcript.turns]
    sizes = [tokens_in(turn) for turn in turns]
    for at in range(len(turns) - 1):
        if at % TRIMMED_TOGETHER == 0 and sum(sizes) <= token_budget:
            break
        turns[at] = _turn_messages(transcript.turns[at], native, TRIMMED_CHARS)
        sizes[at] = tokens_in(turns[at])
    dropped = 0
    while sum(sizes[dropped:]) > token_budget and dropped < len(turns) - 1:
        dropped += 1
    most_chars = 3 * token_budget
    while turns and tokens_in(turns[-1]) > token_budget and most_chars > TRIMMED_CHARS:
        most_chars = int(most_chars * 0.8)
        turns[-1] = _turn_messages(transcript.turns[-1], native, most_chars)
    if dropped:
        done = ", ".join(call.name for turn in transcript.turns[:dropped] for call in turn.calls if call.ok)
        opening.append(
            {"role": "user", "content": f"[{dropped} earlier steps are left out to save room: {done[-200:]}]"}
        )
    return _merge_user_messages([*opening, *(message for turn in turns[dropped:] for message in turn), *closing])


def _turn_messages(turn: Turn, native: bool, most_chars: int | None) -> list[Message]:
    """Return one turn's messages, as native tool calls or as JSON actions, with each text cut to `most_chars`."""

    def cut(text: str) -> str:
        return truncate(text, most_chars) if most_chars else text

    def result(call: Call) -> str:
        text = cut(call.observation or "")
        text = flagged(text) if call.flagged else text
        return text if call.ok else f"Error: {text}\n{REFLECT}"

    def arguments(call: Call) -> dict[str, Any]:
        return {key: cut(value) if isinstance(value, str) else value for key, value in call.arguments.items()}

    messages: list[Message] = [{"role": "user", "content": turn.notice}] if turn.notice else []
    # Reasoning goes back whole, or the server refuses it. Chat servers want it only beside native calls.
    echo = {key: value for key, value in turn.echo.items() if native or key == OUTPUT_ITEMS}
    if not turn.calls:
        # A cut-off reply often repeats itself, and a small model goes on repeating if it sees all of it.
        shown = TRIMMED_CHARS if turn.error == ReplyError.CUT_OFF else most_chars or 2_000
        reply = {"role": "assistant", "content": truncate(turn.text, shown) or "(nothing)"}
        reply |= {} if turn.error == ReplyError.CUT_OFF else echo
        return [*messages, reply, {"role": "user", "content": f"Error: {turn.error}\n{REFLECT}"}]
    if native:
        calls = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(arguments(call))},
                **call.echo,
            }
            for call in turn.calls
        ]
        messages.append({"role": "assistant", "content": cut(turn.text), "tool_calls": calls, **echo})
        return [*messages, *({"role": "tool", "tool_call_id": call.id, "content": result(call)} for call in turn.calls)]
    for call in turn.calls:
        action = json.dumps({"action": call.name, "action_input": arguments(call)}, ensure_ascii=False)
        as_written = len(turn.calls) == 1 and call.name in turn.text and cut(turn.text) == turn.text
        messages.append({"role": "assistant", "content": turn.text if as_written else action, **echo})
        echo = {}
        messages.append({"role": "user", "content": f"Result of {call.name}:\n{result(call)}"})
    return messages


def _merge_user_messages(messages: list[Message]) -> list[Message]:
    """Return the messages with consecutive user messages joined, since many chat templates refuse two in a row."""
    merged: list[Message] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] == "user":
            merged[-1] = {"role": "user", "content": f"{merged[-1]['content']}\n\n{message['content']}"}
        else:
            merged.append(message)
    return merged

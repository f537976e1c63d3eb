"""Tools whose schemas are sent only once the agent asks for them, as a skill's text is."""

from collections.abc import Sequence
from functools import partial

from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Turn
from datavet.errors import Refusal, suggestion

LOAD_TOOLS = "load_tools"


def with_loader(tools: Sequence[Tool]) -> list[Tool]:
    """Return the tools, and `load_tools` if any of them is loaded on demand."""
    waiting = {tool.name: tool for tool in tools if tool.on_demand}
    if not waiting:
        return list(tools)
    listed = "".join(f"\n{tool.name}: {tool.summary}" for tool in waiting.values())
    schema = {
        "type": "object",
        "properties": {"names": {"type": "array", "items": {"type": "string"}}},
        "required": ["names"],
    }
    load = partial(_load, [tool.name for tool in tools])
    return [*tools, Tool(LOAD_TOOLS, f"Get further tools:{listed}", load, trusted=True, given_schema=schema)]


def _load(known: Sequence[str], /, **arguments: object) -> str:
    if not (names := _names_in(arguments)):
        raise Refusal("Give `names`, a list of tools.")
    if unknown := [name for name in names if name not in known]:
        raise Refusal(f"There is no tool {unknown[0]!r}. {suggestion(unknown[0], known)}")
    return f"You can now call {', '.join(names)}."


def _names_in(arguments: dict[str, object]) -> list[str]:
    names = arguments.get("names") or []
    return [str(name) for name in names] if isinstance(names, list) else [str(names)]


def offered(tools: Sequence[Tool], turns: Sequence[Turn] = ()) -> list[Tool]:
    """Return the tools whose schemas the next request holds.

    A tool that is called before it was loaded runs all the same, and counts as loaded from then on.
    """
    calls = [call for turn in turns for call in turn.calls]
    loaded = {call.name for call in calls}
    loaded.update(name for call in calls if call.name == LOAD_TOOLS for name in _names_in(call.arguments))
    return [tool for tool in tools if not tool.on_demand or tool.name in loaded]

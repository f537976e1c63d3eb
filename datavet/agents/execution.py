"""Running the calls that a model asks for."""

import errno
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from datavet.agents.injection import addresses_a_model
from datavet.agents.llm.secrets import known_secrets, scrubbed
from datavet.agents.messages import clipped
from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Call
from datavet.errors import DatavetError, Refusal, suggestion

NUDGE = "You made this very call before, and nothing has changed since. Use its result, and move on."


@dataclass
class Executor:
    tools: Mapping[str, Tool]
    most_chars: int
    send_values: bool = True
    result: Any = None
    """What the finishing tool returned."""
    _secrets: list[str] = field(default_factory=known_secrets, repr=False)
    _seen: dict[str, str] = field(default_factory=dict)

    def run(self, call: Call, forced: bool) -> Call:
        try:
            observation, ok = self._observe(call, forced), True
        except Refusal as refusal:
            observation, ok = str(refusal), False
        except Exception as error:
            if isinstance(error, DatavetError) or getattr(error, "errno", None) == errno.ENOSPC:
                raise
            details = f": {error}" if self.send_values else "."
            observation, ok = f"{call.name} failed with {type(error).__name__}{details}", False
        observation = clipped(scrubbed(observation.encode(errors="replace").decode(), self._secrets), self.most_chars)
        trusted = call.name in self.tools and self.tools[call.name].trusted
        flagged = not trusted and addresses_a_model(observation)
        return call.model_copy(update={"observation": observation, "ok": ok, "flagged": flagged})

    def restore(self, call: Call) -> None:
        """Bring back the state that a recorded call left. Failed code may have set variables too."""
        if not (tool := self.tools.get(call.name)) or call.skipped or call.observation is None:
            return
        if tool.effect in ("changes", "finishes"):
            self.run(call, forced=False)
        elif tool.effect == "external":
            self._seen.clear()
        elif call.ok:
            self._seen.setdefault(_key(call), call.observation or "")

    def _observe(self, call: Call, forced: bool) -> str:
        if not (tool := self.tools.get(call.name)):
            raise Refusal(f"There is no tool {call.name!r}. {suggestion(call.name, self.tools)}")
        if forced and tool.effect != "finishes":
            raise Refusal(f"{call.name} is no longer available. You must finish now.")
        if call.malformed is not None:
            raise Refusal(f"The arguments were not a valid JSON object: {clipped(call.malformed, 200)}")
        if tool.effect == "reads" and _key(call) in self._seen:
            return f"{NUDGE}\n{self._seen[_key(call)]}"
        if tool.effect in ("changes", "external"):
            self._seen.clear()
        returned = tool(call.arguments)
        if tool.effect == "finishes":
            self.result = returned
            return "Accepted."
        text = returned if isinstance(returned, str) else json.dumps(returned, ensure_ascii=False, default=str)
        if tool.effect == "reads":
            self._seen[_key(call)] = text
        return text


def _key(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)

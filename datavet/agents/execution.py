"""Running the tool calls that a model asks for."""

import errno
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from datavet.agents.injection import addresses_a_model
from datavet.agents.llm.secrets import known_secrets, scrubbed
from datavet.agents.messages import truncate
from datavet.agents.tools.base import Effect, Provisional, Tool
from datavet.agents.transcript import Call, Transcript
from datavet.errors import DatavetError, Refusal, suggestion

ACCEPTED = "Accepted."
REPEATED_CALL = "You made this very call before, and nothing has changed since. Use its result, and move on."


@dataclass(frozen=True)
class ToolExecutor:
    """Runs calls. Its methods update a `read_cache`: the results of read-only calls since the last change."""

    tools: Mapping[str, Tool]
    max_chars: int
    send_values: bool = True
    _secrets: list[str] = field(default_factory=known_secrets, repr=False)

    def effect_of(self, call: Call) -> Effect:
        """Return the effect of the call's tool. An unknown tool changes nothing."""
        return tool.effect if (tool := self.tools.get(call.name)) else "reads"

    def run(self, call: Call, forced: bool, read_cache: dict[str, str]) -> tuple[Call, Any]:
        """Return the call with its observation, and the agent's result if a finishing tool accepted it, or None.

        A tool's error becomes the observation, unless it is one that must end the run.
        """
        result, ok = None, False
        try:
            (observation, result), ok = self._invoke(call, forced, read_cache), True
        except Provisional as provisional:
            observation = ACCEPTED if forced else str(provisional)
            result, ok = provisional.result if forced else None, forced
        except Refusal as refusal:
            observation = str(refusal)
        except Exception as error:
            if isinstance(error, DatavetError) or getattr(error, "errno", None) == errno.ENOSPC:
                raise
            details = f": {error}" if self.send_values else "."
            observation = f"{call.name} failed with {type(error).__name__}{details}"
        observation = truncate(scrubbed(observation.encode(errors="replace").decode(), self._secrets), self.max_chars)
        trusted = call.name in self.tools and self.tools[call.name].trusted
        flagged = not trusted and addresses_a_model(observation)
        return call.model_copy(update={"observation": observation, "ok": ok, "flagged": flagged}), result

    def replay(self, transcript: Transcript, read_cache: dict[str, str]) -> Any:
        """Return the result that a transcript has reached, or None, and restore the state that its calls left.

        Changes run again, also those that failed, since failed code may have set variables. External calls never do.
        """
        result = None
        made = ((call, turn.forced) for turn in transcript.turns for call in turn.calls if call.ok or not turn.forced)
        for call, forced in made:
            if call.name not in self.tools or call.skipped or call.observation is None:
                continue
            if (effect := self.effect_of(call)) in ("changes", "finishes"):
                returned = self.run(call, forced, read_cache)[1]
                result = result if returned is None else returned
            elif effect == "external":
                read_cache.clear()
            elif call.ok:
                read_cache.setdefault(_cache_key(call), call.observation)
        return result

    def _invoke(self, call: Call, forced: bool, read_cache: dict[str, str]) -> tuple[str, Any]:
        """Return the text for the model, and the result of a finishing tool, or None."""
        if not (tool := self.tools.get(call.name)):
            raise Refusal(f"There is no tool {call.name!r}. {suggestion(call.name, self.tools)}")
        if forced and tool.effect != "finishes":
            raise Refusal(f"{call.name} is no longer available. You must finish now.")
        if call.malformed is not None:
            raise Refusal(f"The arguments were not a valid JSON object: {truncate(call.malformed, 200)}")
        if tool.effect == "reads" and _cache_key(call) in read_cache:
            return f"{REPEATED_CALL}\n{read_cache[_cache_key(call)]}", None
        if tool.effect in ("changes", "external"):
            read_cache.clear()
        returned = tool(call.arguments)
        if tool.effect == "finishes":
            return ACCEPTED, returned
        text = returned if isinstance(returned, str) else json.dumps(returned, ensure_ascii=False, default=str)
        if tool.effect == "reads":
            read_cache[_cache_key(call)] = text
        return text, None


def _cache_key(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)

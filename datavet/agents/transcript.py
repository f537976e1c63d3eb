"""An agent's work as typed records. Messages, traces and checkpoints are all derived from these."""

from enum import StrEnum
from typing import Any

from datavet.agents.llm.costs import Usage
from datavet.agents.llm.models import Protocol
from datavet.records import Record


class ReplyError(StrEnum):
    """The fixed values of `Turn.error`. Transcripts store them, so they are not reworded."""

    CUT_OFF = "That reply was cut off at the length limit. Send a shorter one."
    NO_TOOL_CALL = "That reply called no tool. Only tool calls have an effect, and one of them ends your work."


class Call(Record):
    """One tool call, and its result."""

    id: str
    name: str
    arguments: dict[str, Any] = {}
    malformed: str | None = None
    """The arguments as sent, if they were not a JSON object."""
    echo: dict[str, Any] = {}
    observation: str | None = None
    """None until the call has run."""
    ok: bool = False
    skipped: bool = False
    flagged: bool = False
    """The result holds text that reads as an instruction to a model."""


class Turn(Record):
    """One reply of the model, and the results of its calls."""

    text: str = ""
    reasoning_content: str = ""
    echo: dict[str, Any] = {}
    """Fields that some servers want back with their tool calls, such as signed thoughts."""
    calls: tuple[Call, ...] = ()
    error: str | None = None
    """Why the reply could not be used."""
    notice: str | None = None
    """What the model was told about its limits, before this reply."""
    forced: bool = False
    usage: Usage = Usage()

    @property
    def failed(self) -> bool:
        """Return whether none of the turn's calls succeeded."""
        return not any(call.ok for call in self.calls)

    @property
    def size(self) -> int:
        """Return the number of characters that the turn adds to the history."""
        return len(self.text) + sum(len(str(call.arguments)) + len(call.observation or "") for call in self.calls)


class Transcript(Record):
    agent: str
    model: str
    protocol: Protocol
    system: str
    briefing: str
    turns: tuple[Turn, ...] = ()

    def with_call(self, at: int, call: Call) -> "Transcript":
        """Return a copy in which `call` replaces the last turn's call at this position."""
        *earlier, last = self.turns
        calls = (*last.calls[:at], call, *last.calls[at + 1 :])
        return self.model_copy(update={"turns": (*earlier, last.model_copy(update={"calls": calls}))})

    def with_new_turn(self, turn: Turn) -> "Transcript":
        return self.model_copy(update={"turns": (*self.turns, turn)})

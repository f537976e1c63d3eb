"""An agent's budget of steps, history and time: when it is warned, and when it must answer."""

from collections.abc import Sequence
from itertools import takewhile

from datavet.agents.transcript import Turn

WARN_AT_CHARS = 50_000
FORCE_AT_CHARS = 250_000
FORCED_STEPS = 2
ERRORS_IN_A_ROW = 5
LAST_SHARE_OF_TIME = 0.15
WARNING = "Your history is getting long. Keep further results small, and finish soon."


def reason_to_force(turns: Sequence[Turn], max_steps: int, share_of_time_left: float) -> str | None:
    """Return why the agent must answer now, in words for the model, or None if it may go on."""
    if turns and (turns[-1].forced or len(turns) >= max_steps - FORCED_STEPS):
        return "You are at the end of your steps"
    if max_steps == 1:
        return "You have one step only"
    if sum(turn.size for turn in turns) >= FORCE_AT_CHARS:
        return "Your history is full"
    if len(list(takewhile(lambda turn: turn.failed, reversed(turns)))) >= ERRORS_IN_A_ROW:
        return f"Your last {ERRORS_IN_A_ROW} steps failed"
    return "Your time is nearly up" if share_of_time_left < LAST_SHARE_OF_TIME else None


def history_warning(turns: Sequence[Turn]) -> str | None:
    """Return the warning about a long history, or None if it is not due or was already given."""
    due = sum(turn.size for turn in turns) >= WARN_AT_CHARS
    already_warned = any(turn.notice and not turn.forced for turn in turns)
    return WARNING if due and not already_warned else None


def out_of_steps(turns: Sequence[Turn], max_steps: int) -> bool:
    """Return whether the agent has used all its steps, or all its tries at a forced answer."""
    return len(turns) >= max_steps or sum(turn.forced for turn in turns) >= FORCED_STEPS

"""Asking for a decision at the terminal."""

import os
import sys
import threading
from contextvars import copy_context
from typing import TYPE_CHECKING

from datavet.errors import InputError
from datavet_cli.console.terminal import inert, messages, say

if TYPE_CHECKING:
    from tasks.pauses import Waiting


def how_to_decide(waiting: "Waiting") -> str:
    forms = {
        "approve": "approve"
        + (" [NUMBER...]" if waiting.question.choices else "")
        + (" [--with NUMBER]" if waiting.question.unticked else "")
        + (" [--primary NUMBER]" if waiting.question.takes_primary else ""),
        "regenerate": "regenerate --note TEXT",
    }
    return f"datavet decide {waiting.id} {' | '.join(forms.get(action, action) for action in waiting.question.actions)}"


class Prompt:
    """Reads answers while the flow waits. They go through Prefect like any other, so whichever comes first counts."""

    def __init__(self) -> None:
        self._waiting: Waiting | None = None
        self._reading = False

    def show(self, waiting: "Waiting") -> None:
        from datavet_cli.server.links import run_link

        question, self._waiting = waiting.question, waiting
        say(f"\n{question.as_text()}\n")
        say(f"Run {waiting.id} is waiting. Decide at {run_link(waiting.id)}, or with:\n  {how_to_decide(waiting)}")
        if sys.stdin and sys.stdin.isatty():
            examples = {
                "approve": "approve"
                + (", approve 1 2, approve except 1" if question.choices else "")
                + (", approve primary 1" if question.takes_primary else "")
                + "".join(f", approve with {number}" for number in question.unticked[:1]),
                "regenerate": "regenerate YOUR NOTE",
            }
            messages.print(
                f"Or type here: {', '.join(examples.get(action, action) for action in question.actions)}\n> ", end=""
            )
            if not self._reading:
                self._reading = True
                threading.Thread(target=copy_context().run, args=[self._read], daemon=True).start()

    def _read(self) -> None:
        from datavet.approval import parse_decision
        from tasks.pauses import send_decision

        # Not `input`, whose lock would still be held when the command exits.
        while typed := os.read(sys.stdin.fileno(), 65_536):
            if waiting := self._waiting:
                try:
                    send_decision(waiting.id, parse_decision(typed.decode(errors="replace")), waiting.question)
                except InputError as error:
                    messages.print(inert(f"{error}\n> ", "yellow"), end="")

"""Keep a command from waiting on a Prefect server that has died."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context

from datavet_cli.console.terminal import say
from datavet_cli.server.local import revive_server
from tasks.liveness import health_error

CHECK_SECONDS = 2
SECONDS_TO_FLUSH = 8
"""How long Prefect may go on sending events, after a run that lost its server."""
MISSES = 2
RESTARTED = "Warning: the local Prefect server died, and was started again. The run goes on."
LOST = "Warning: the Prefect server does not answer. A later command settles the run's state there."


class Watchdog:
    """Restarts a local server. If the run is over and its server is still gone, it ends the process.

    `finish` shows the run's ending unless that was done, and returns the exit status: None while the run goes on.
    """

    def __init__(self, is_local: bool, finish: Callable[[], int | None]) -> None:
        self._is_local, self._finish = is_local, finish
        self._misses, self._was_lost = 0, False
        self.returned_at: float | None = None

    def start(self) -> None:
        """Watch until the process ends, since Prefect also waits for its server on exit."""
        threading.Thread(target=copy_context().run, args=[self._watch], daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            with suppress(Exception):
                self._check()

    def _check(self) -> None:
        self._misses = self._misses + 1 if health_error() else 0
        self._was_lost |= bool(self._misses)
        if self._misses and self._is_local and not self.returned_at:
            revive_server(_once(RESTARTED))
        is_lingering = self._was_lost and self.returned_at and time.monotonic() - self.returned_at > SECONDS_TO_FLUSH
        if (self._misses >= MISSES or is_lingering) and (status := self._finish()) is not None:
            if not self.returned_at:
                say(LOST, "yellow")
            sys.stdout.flush()
            os._exit(status)


def _once(message: str) -> Callable[[str], None]:
    """Return a function that says this message in place of the first that it is given, and nothing more."""
    unsaid = [message]
    return lambda _: say(f"\n{unsaid.pop()}", "yellow") if unsaid else None

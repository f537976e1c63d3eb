"""Find a process by PID, guarding against PID reuse."""

from collections.abc import Collection
from contextlib import suppress

import psutil

CLOCK_SLACK_SECONDS = 5


def live_process(pid: int, *, started: float = 0, arguments: Collection[str] = ()) -> psutil.Process | None:
    """Return the process if it is alive and still the same one, or else None.

    It is the same if it has the start time `started`, or has `arguments` on its command line. The arguments still
    identify it after the clock is changed.
    """
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        on_time = abs(process.create_time() - started) < CLOCK_SLACK_SECONDS
        is_the_same = on_time or (arguments and set(arguments) <= set(process.cmdline()))
        if is_the_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None

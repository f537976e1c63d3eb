"""Finding a process again, without taking a later one with its id for it."""

from collections.abc import Collection
from contextlib import suppress

import psutil

CLOCK_SLACK_SECONDS = 5


def live_process(pid: int, *, started: float = 0, arguments: Collection[str] = ()) -> psutil.Process | None:
    """It is known by its start time, or by `arguments` on its command line, which outlast a change of the clock."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        on_time = abs(process.create_time() - started) < CLOCK_SLACK_SECONDS
        is_the_same = on_time or (arguments and set(arguments) <= set(process.cmdline()))
        if is_the_same and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None

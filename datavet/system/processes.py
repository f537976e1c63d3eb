"""Find a process by PID, guarding against PID reuse."""

import os
import signal
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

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


def detached() -> dict[str, Any]:
    """Return the arguments of `Popen` for a child that Ctrl-C, or the closing of the terminal, does not reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def terminate_self() -> None:
    """Send this process SIGTERM. On Windows, `os.kill` would end it without running its handler."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGTERM)
    else:
        os.kill(os.getpid(), signal.SIGTERM)

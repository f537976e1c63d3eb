"""Small jobs that repeat in the background while a command runs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from datavet.errors import DatavetError
from datavet.system.polling import polling_in_background
from datavet_cli.console.terminal import say

INTERVAL_SECONDS = 3


def every_few_seconds(job: Callable[[], None]) -> AbstractContextManager[None]:
    """Return a context that repeats `job` until it ends. A failed job is tried again: the server may be restarting."""

    def attempt() -> None:
        with suppress(Exception):
            try:
                job()
            except DatavetError as error:
                say(str(error), "yellow")

    return polling_in_background(attempt, INTERVAL_SECONDS)

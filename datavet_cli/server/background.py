"""Small jobs that repeat in the background while a command runs."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

from datavet.errors import DatavetError
from datavet_cli.console.terminal import say


@contextmanager
def every_few_seconds(chore: Callable[[], None]) -> Iterator[None]:
    """The server may be away for a moment, so the chore's errors only mean that it is tried again."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(3):
            try:
                chore()
            except DatavetError as error:
                say(str(error), "yellow")
            except Exception:
                continue

    threading.Thread(target=copy_context().run, args=[repeat], daemon=True).start()
    try:
        yield
    finally:
        over.set()

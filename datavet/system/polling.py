"""Check a condition at intervals, in this thread or in the background."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context


def poll(
    condition: Callable[[], object], interval: float, timeout: float = math.inf, stop: threading.Event | None = None
) -> bool:
    """Return whether `condition` came true before `timeout` seconds passed or `stop` was set."""
    deadline, stop = time.monotonic() + timeout, stop or threading.Event()
    while not condition():
        if time.monotonic() > deadline or stop.wait(interval):
            return False
    return True


@contextmanager
def polling_in_background(condition: Callable[[], object], interval: float) -> Iterator[None]:
    """Poll `condition` in a thread until it is true or the block ends. The first check comes after one interval."""
    stop = threading.Event()

    def run() -> None:
        if not stop.wait(interval):
            poll(condition, interval, stop=stop)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    try:
        yield
    finally:
        stop.set()

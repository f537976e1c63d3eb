"""Put a time-out on a call that cannot be interrupted."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


def waited_for(work: Callable[[], T], seconds: float, stop: threading.Event | None = None) -> T:
    """Return the result of `work`. Raises `TimeoutError` after `seconds`, or once `stop` is set.

    The work runs in a daemon thread. After a time-out it goes on unobserved, and does not keep the process alive.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    deadline = time.monotonic() + seconds
    while not wait([outcome], 0.2).done:
        if time.monotonic() > deadline or (stop and stop.is_set()):
            raise TimeoutError
    return outcome.result()

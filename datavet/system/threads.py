"""Work that is done at the same time."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import copy_context
from typing import TypeVar

from datavet.system.interrupts import passing_on_interrupts

T = TypeVar("T")
Context = Callable[[], AbstractContextManager[object]]
IMPORTING = threading.RLock()
"""Two threads that enter SciPy's or scikit-learn's circular imports at different modules may meet a half-made one."""


def in_threads(*calls: Callable[[], T], most: int | None = None) -> list[T]:
    """Return the results of calls that do not depend on each other, making at `most` so many at a time.

    By default that is the number of cores. After an error, the calls that have not begun are dropped.
    """
    with ThreadPoolExecutor(most or os.cpu_count()) as pool:
        try:
            with passing_on_interrupts():
                return [future.result() for future in [pool.submit(copy_context().run, call) for call in calls]]
        finally:
            pool.shutdown(cancel_futures=True)


def while_any_thread_needs(setting: Context) -> Context:
    """Share a context that changes the whole process: the first thread to come enters it, and the last one leaves."""
    lock, entered, users = threading.Lock(), ExitStack(), set[object]()

    @contextmanager
    def shared() -> Iterator[None]:
        user = object()
        try:
            with lock:
                users.add(user)
                if len(users) == 1:
                    entered.enter_context(setting())
            yield
        finally:
            with lock:
                users.discard(user)
                if not users:
                    entered.close()

    return shared

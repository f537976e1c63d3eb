"""Work that is done at the same time."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from datavet.system.interrupts import passing_on_interrupts

T = TypeVar("T")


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

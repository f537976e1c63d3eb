"""Ctrl-C and other signals that arrive during a query, or while other threads work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_interruptions: ContextVar[tuple[threading.Event, ...]] = ContextVar("interruptions", default=())


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `KeyboardInterrupt` for a signal that DuckDB reports as a plain error, which would be retried."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


@contextmanager
def passing_on_interrupts() -> Iterator[None]:
    """Pass a signal on to the threads that start with a copy of this context. Only the main thread gets signals."""
    interruption = threading.Event()
    token = _interruptions.set((*_interruptions.get(), interruption))
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception):
            interruption.set()
        raise
    finally:
        _interruptions.reset(token)


def stop_if_interrupted() -> None:
    """Raise `KeyboardInterrupt` in a thread to which a signal was passed on."""
    if any(interruption.is_set() for interruption in _interruptions.get()):
        raise KeyboardInterrupt

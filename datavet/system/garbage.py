"""Sparing a run most of Python's searches for cyclic garbage.

Imports and query results make millions of objects, and each search looks at all that pandas and scikit-learn hold.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from datavet.system.threads import while_any_thread_needs

SELDOM = (200_000, 20, 20)


@while_any_thread_needs
@contextmanager
def collecting_seldom() -> Iterator[None]:
    usual = gc.get_threshold()
    # A threshold of 0 turns collection off.
    gc.set_threshold(*(SELDOM if 0 < usual[0] < SELDOM[0] else usual))
    try:
        yield
    finally:
        gc.set_threshold(*usual)

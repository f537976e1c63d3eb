"""Where scikit-learn runs: in the worker, or in this process once it is imported here."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from datavet.system.thread_pools import without_thread_pools
from datavet.system.threads import IMPORTING, while_any_thread_needs
from datavet.system.worker import SlowLibrary

Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]


def import_learners() -> None:
    with IMPORTING:
        import sklearn.ensemble  # noqa: F401


_keeping_warning_filters = while_any_thread_needs(warnings.catch_warnings)
"""scikit-learn swaps the process's filters around each job, and two threads that do so put back each other's."""


@contextmanager
def learning_here() -> Iterator[None]:
    """The context in which a thread of this process fits and predicts."""
    import_learners()
    with without_thread_pools(), _keeping_warning_filters():
        yield


SCIKIT_LEARN = SlowLibrary("sklearn", import_learners, learning_here)

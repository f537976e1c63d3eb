"""Keeping NumPy, SciPy and scikit-learn from starting threads of their own.

On samples as small as ours, waking those threads takes longer than the work, and far longer on a busy machine.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial

from threadpoolctl import ThreadpoolController

from datavet.system.threads import IMPORTING, Context, in_threads, while_any_thread_needs

WITH_POOLS = ("scipy.linalg", "scipy.special", "sklearn.ensemble")
"""Each loads a library that has one."""
_blas_limits: dict[str, Context] = {}
"""NumPy and SciPy each bring a library of their own."""


@contextmanager
def without_thread_pools() -> Iterator[None]:
    """Within this, the libraries that are loaded by now use one thread.

    OpenMP's limit holds for the calling thread, and that of BLAS for the process.
    """
    with IMPORTING:
        pools = _pools(tuple(name in sys.modules for name in WITH_POOLS))
    with ExitStack() as limits:
        for path in (library.filepath for library in pools.select(user_api="blas").lib_controllers):
            limit = while_any_thread_needs(partial(_limited, pools.select(filepath=path)))
            limits.enter_context(_blas_limits.setdefault(path, limit)())
        limits.enter_context(pools.select(user_api="openmp").limit(limits=1))
        yield


@contextmanager
def _limited(blas: ThreadpoolController) -> Iterator[None]:
    """Limit a BLAS library, so that any thread can lift the limit. One that the user has set stays as it is.

    threadpoolctl ignores all other threads while the one that set a limit lives. So a thread of its own sets it.
    """
    [limit] = in_threads(partial(blas.limit, limits=1))
    try:
        yield
    finally:
        in_threads(limit.restore_original_limits)


@cache
def _pools(loaded: tuple[bool, ...]) -> ThreadpoolController:
    """Finding the libraries is slow, so it is done again only when more are `loaded`."""
    return ThreadpoolController()

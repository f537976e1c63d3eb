"""Settings of the whole process are given back as they were, in whatever order threads leave."""

import gc
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from datavet.learners.running import import_learners, learning_here
from datavet.system.garbage import SELDOM, collecting_seldom
from datavet.system.thread_pools import without_thread_pools
from datavet.system.threads import in_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_stays_limited_until_the_last_user_leaves_in_another_thread():
    import scipy.linalg  # noqa: F401

    [usual] = in_threads(partial(threadpool_limits, 2, "blas"))
    try:
        with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
            users = {thread: without_thread_pools() for thread in (first, second)}
            for thread, user in users.items():
                thread.submit(user.__enter__).result()
            for (thread, user), threads in zip(users.items(), (1, 2), strict=True):
                thread.submit(user.__exit__, None, None, None).result()
                assert blas_threads() == {threads}
    finally:
        in_threads(usual.restore_original_limits)


@pytest.mark.parametrize(("users", "meanwhile"), [((700, 10, 10), SELDOM), ((0, 10, 10), (0, 10, 10))])
def test_the_users_threshold_for_garbage_comes_back_after_an_error(users, meanwhile):
    before = gc.get_threshold()
    gc.set_threshold(*users)
    try:
        with pytest.raises(ZeroDivisionError), collecting_seldom(), collecting_seldom():  # noqa: PT012
            assert gc.get_threshold() == meanwhile
            raise ZeroDivisionError
        assert gc.get_threshold() == users
    finally:
        gc.set_threshold(*before)


def test_the_users_warning_filters_come_back_after_fits_that_overlap():
    import_learners()
    before, first, second = list(warnings.filters), warnings.catch_warnings(action="ignore"), warnings.catch_warnings()
    with learning_here():
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
    assert warnings.filters == before

"""Settings of the whole process are given back as they were, in whatever order threads leave."""

import gc

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from datavet.system.garbage import SELDOM, collecting_seldom
from datavet.system.thread_pools import without_thread_pools


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_stays_limited_until_the_last_user_leaves():
    import scipy.linalg  # noqa: F401

    with threadpool_limits(2, "blas"):
        first, second = without_thread_pools(), without_thread_pools()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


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

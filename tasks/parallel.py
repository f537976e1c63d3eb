"""Run a benchmark's tasks in parallel, in threads or on Dask, within a limit on the model's load."""

import socket
from contextlib import AbstractContextManager, suppress
from typing import Any
from urllib.parse import urlsplit

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitCreate
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound, PrefectHTTPStatusError
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from datavet.errors import InputError
from datavet.text.translation import _
from tasks.reporting import warn

LIMIT = "datavet-model"
LEASE_SECONDS = 60
"""How long a killed worker's slot stays taken."""


def task_runner(dask: str | None, most_threads: int) -> TaskRunner[Any]:
    """Return a runner on the Dask scheduler at the address `dask`, or else a pool of threads."""
    if not dask:
        return ThreadPoolTaskRunner(max_workers=most_threads)
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError(_("--dask needs datavet's `dask` extra, here and on every worker.")) from None
    try:
        address = urlsplit(dask if "://" in dask else f"tcp://{dask}")
        socket.create_connection((address.hostname, address.port or 8786), 10).close()
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {dask}. Give its address, such as tcp://host:8786.") from None
    runner: TaskRunner[Any] = DaskTaskRunner(address=dask)
    return runner


def limit_the_load(workers: int, create: bool) -> bool:
    """Return whether the server has an active concurrency limit, which holds across all runs and workers.

    With `create`, a missing limit is first created, and set to `workers`.
    """
    with get_client(sync_client=True) as client:
        if create:
            with suppress(ObjectAlreadyExists, PrefectHTTPStatusError):
                client.create_global_concurrency_limit(GlobalConcurrencyLimitCreate(name=LIMIT, limit=workers))
        try:
            limit = client.read_global_concurrency_limit_by_name(LIMIT)
        except ObjectNotFound:
            return False
    if limit.active and limit.limit < workers:
        warn(f"The concurrency limit {LIMIT} allows {limit.limit} tasks at a time. Change it in the Prefect UI.")
    return bool(limit.active)


def model_slot() -> AbstractContextManager[None]:
    """Return a context that waits for a slot of the concurrency limit, and holds it."""
    return concurrency(LIMIT, lease_duration=LEASE_SECONDS)

"""Running a benchmark's tasks side by side: in threads or on Dask, within a limit on the model's load."""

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
from tasks.reporting import warn

LIMIT = "datavet-model"
LEASE_SECONDS = 60
"""A killed worker's slot is free again after this."""


def task_runner(dask: str | None, most_threads: int) -> TaskRunner[Any]:
    if not dask:
        return ThreadPoolTaskRunner(max_workers=most_threads)
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError("--dask needs datavet's `dask` extra, here and on every worker.") from None
    try:
        address = urlsplit(dask if "://" in dask else f"tcp://{dask}")
        socket.create_connection((address.hostname, address.port or 8786), 10).close()
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {dask}. Give its address, such as tcp://host:8786.") from None
    runner: TaskRunner[Any] = DaskTaskRunner(address=dask)
    return runner


def limit_the_load(workers: int, create: bool) -> bool:
    """Whether the server has the limit. It holds across all runs and workers."""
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
    return concurrency(LIMIT, lease_duration=LEASE_SECONDS)

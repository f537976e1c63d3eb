"""A Dask cluster on loopback, which its own commands start in the working folder."""

from distributed import Client

from tests.support.commands import Running

SCHEDULER_FILE = "scheduler.json"
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def scheduler():
    return Running("scheduler", *LOCAL, "--scheduler-file", SCHEDULER_FILE, "--port", 0, program="dask")


def worker(*options, cold=False):
    arguments = (*LOCAL, "--scheduler-file", SCHEDULER_FILE, "--no-nanny", *options)
    return Running("worker", *arguments, program="dask", cold=cold)


def address_with(workers):
    """Return the scheduler's address, once it has this many workers."""
    with Client(scheduler_file=SCHEDULER_FILE, set_as_default=False, timeout=120) as client:
        client.wait_for_workers(workers, timeout=120)
        return client.scheduler.address

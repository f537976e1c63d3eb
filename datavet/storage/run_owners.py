"""Record which process executes each run, so that a killed run does not look alive."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from datavet.records import Record
from datavet.settings import private_folder
from datavet.storage.files import read_json, write_json
from datavet.system.processes import live_process


class Owner(Record):
    run_id: str
    host: str
    pid: int
    started: float

    @property
    def path(self) -> Path:
        return private_folder("owners") / f"{self.run_id}-{self.pid}.json"

    @property
    def is_gone(self) -> bool:
        """Whether the process has ended. Always False for another machine's, which cannot be checked."""
        return self.host == socket.gethostname() and not live_process(self.pid, started=self.started)


@contextmanager
def owning(run_id: str) -> Iterator[None]:
    """Record this process as the run's owner until the block ends."""
    owner = Owner(run_id=run_id, host=socket.gethostname(), pid=os.getpid(), started=psutil.Process().create_time())
    write_json(owner.path, owner.model_dump())
    try:
        yield
    finally:
        owner.path.unlink(missing_ok=True)


def owners() -> list[Owner]:
    found = []
    for path in private_folder("owners").glob("[!.]*.json"):
        with suppress(ValueError):
            found.append(Owner.model_validate(read_json(path)))
    return found


def runs_in_progress() -> list[str]:
    """Return the ids of the runs that have a live process on this machine."""
    return [each.run_id for each in owners() if each.host == socket.gethostname() and not each.is_gone]

"""Record which process executes each run, so that a killed run does not look alive."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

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
    out: Path | None = None
    ending: Literal["completed", "failed"] | None = None
    """How the work ended. The server may have missed that, so the record stays until someone has checked."""
    is_done: bool = False
    waits_with: tuple[str, ...] | None = None
    """While the process waits for a decision, the names of the cached files that it may need."""

    @property
    def path(self) -> Path:
        return private_folder("owners") / f"{self.run_id}-{self.pid}.json"

    @property
    def is_gone(self) -> bool:
        """Whether the process has ended. Always False for another machine's, which cannot be checked."""
        return self.host == socket.gethostname() and not live_process(self.pid, started=self.started)


class Starter(Owner):
    """The process that took a run from the server. It answers for the run while that has no owner."""

    @property
    def path(self) -> Path:
        return private_folder("starters") / f"{self.run_id}-{self.pid}.json"


R = TypeVar("R", bound=Owner)


def this_process(run_id: str) -> Owner:
    return Owner(run_id=run_id, host=socket.gethostname(), pid=os.getpid(), started=psutil.Process().create_time())


def update_owner(run_id: str, **changes: Any) -> None:
    """Change the record of a run that this process owns."""
    path = this_process(run_id).path
    write_json(path, Owner.model_validate(read_json(path) | changes).model_dump(mode="json"))


@contextmanager
def owning(run_id: str) -> Iterator[None]:
    """Record this process as the run's owner until the block ends."""
    owner = this_process(run_id)
    write_json(owner.path, owner.model_dump(mode="json"))
    try:
        yield
    finally:
        with suppress(OSError, ValueError):
            if read_json(owner.path)["ending"]:
                update_owner(run_id, is_done=True)
            else:
                owner.path.unlink()


@contextmanager
def starting(run_id: str) -> Iterator[None]:
    """Record this process as the run's starter until the block ends. After an interruption, the record stays."""
    starter = Starter(**this_process(run_id).model_dump())
    write_json(starter.path, starter.model_dump(mode="json"))
    yield
    starter.path.unlink(missing_ok=True)


def _recorded(kind: type[R], folder: str) -> list[R]:
    found = []
    for path in private_folder(folder).glob("[!.]*.json"):
        with suppress(ValueError):
            found.append(kind.model_validate(read_json(path)))
    return found


def owners() -> list[Owner]:
    return _recorded(Owner, "owners")


def starters() -> list[Starter]:
    return _recorded(Starter, "starters")


def runs_in_progress() -> list[str]:
    """Return the ids of the runs that have a live process on this machine."""
    return [
        owner.run_id
        for owner in owners()
        if owner.host == socket.gethostname() and not (owner.is_done or owner.is_gone)
    ]

"""Keep a run's state on the Prefect server in step with its process."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Completed, Crashed, Failed

from datavet.storage.claims import remove_leftovers
from datavet.storage.journal import journal_files
from datavet.storage.run_owners import Owner, owners
from datavet.system.polling import polling_in_background
from datavet.system.processes import terminate_self

HOW_TO_CONTINUE = (
    "Its process is gone. Start it again as before: finished steps come from the cache. "
    "A benchmark goes on with --resume and its folder."
)
SETTLED_LATE = "It ended while the server was down, so its log and artifacts may be incomplete."
CHECK_SECONDS, SECONDS_TO_END = 3, 20
CANCELLED = threading.Event()
"""Set once this process knows that its run is cancelled, and is about to signal itself."""


def _last_state(owner: Owner, state: State[None]) -> State[None]:
    if owner.ending:
        return (Completed if owner.ending == "completed" else Failed)(message=SETTLED_LATE)
    return Cancelled() if state.is_cancelling() else Crashed(message=HOW_TO_CONTINUE)


def mark_abandoned_runs() -> Iterator[str]:
    """Give each run whose process on this machine is gone its last state. Yield a message for each that crashed.

    A suspended run has no process by design, and is left alone.
    """
    everyone = owners()
    alive = {each.run_id for each in everyone if not each.is_gone}
    for owner in (each for each in everyone if each.is_gone):
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            run = client.read_flow_run(UUID(owner.run_id))
            state = run.state
            held = state and not (state.is_final() or state.is_scheduled() or state.state_details.pause_reschedule)
            if state and held and owner.run_id not in alive:
                client.set_flow_run_state(run.id, _last_state(owner, state), force=True)
                yield from [f"The run {run.name!r} ({run.id}) did not finish. {HOW_TO_CONTINUE}"] * (not owner.ending)
        if owner.out and not owner.is_done:
            remove_leftovers(owner.out)
        owner.path.unlink(missing_ok=True)


def discard_cancelled_journals() -> None:
    """Delete the journals of runs that were cancelled while they waited."""
    for path in journal_files():
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            if (state := client.read_flow_run(UUID(path.stem)).state) and state.is_cancelled():
                path.unlink(missing_ok=True)


def own_run_was_cancelled() -> bool:
    """Whether someone has cancelled this process's run. If so, the cancellation is completed on the server."""
    for owner in (each for each in owners() if each.pid == os.getpid() and not (each.is_gone or each.ending)):
        with get_client(sync_client=True) as client:
            state = client.read_flow_run(UUID(owner.run_id)).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                client.set_flow_run_state(UUID(owner.run_id), Cancelled(), force=True)
                CANCELLED.set()
                return True
    return False


def ending_when_cancelled() -> AbstractContextManager[None]:
    """Return a context in which this process ends if its run is cancelled. Whatever started it may be gone."""

    def check() -> bool:
        with suppress(Exception):
            if own_run_was_cancelled():
                last_resort = threading.Timer(SECONDS_TO_END, os._exit, [1])
                last_resort.daemon = True
                last_resort.start()
                terminate_self()
                return True
        return False

    return polling_in_background(check, CHECK_SECONDS)

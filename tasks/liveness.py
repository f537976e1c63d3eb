"""Keep a run's state on the Prefect server in step with its process."""

import os
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from datavet.storage.journal import journal_files
from datavet.storage.run_owners import owners

HOW_TO_CONTINUE = (
    "Its process is gone. Start it again as before: finished steps come from the cache. "
    "A benchmark goes on with --resume and its folder."
)


def mark_abandoned_runs() -> Iterator[str]:
    """Yield a message for each run whose process on this machine died, after marking it crashed or cancelled.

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
                ending: State[None] = Cancelled() if state.is_cancelling() else Crashed(message=HOW_TO_CONTINUE)
                client.set_flow_run_state(run.id, ending, force=True)
                yield f"The run {run.name!r} ({run.id}) did not finish. {HOW_TO_CONTINUE}"
        owner.path.unlink(missing_ok=True)


def discard_cancelled_journals() -> None:
    """Delete the journals of runs that were cancelled while they waited."""
    for path in journal_files():
        with get_client(sync_client=True) as client, suppress(ObjectNotFound):
            if (state := client.read_flow_run(UUID(path.stem)).state) and state.is_cancelled():
                path.unlink(missing_ok=True)


def own_run_was_cancelled() -> bool:
    """Whether someone has cancelled this process's run. If so, the cancellation is completed on the server."""
    for owner in (each for each in owners() if each.pid == os.getpid() and not each.is_gone):
        with get_client(sync_client=True) as client:
            state = client.read_flow_run(UUID(owner.run_id)).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                client.set_flow_run_state(UUID(owner.run_id), Cancelled(), force=True)
                return True
    return False

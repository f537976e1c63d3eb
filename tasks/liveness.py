"""Keep a run's state on the Prefect server in step with its process."""

import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any
from uuid import UUID

from httpx import HTTPStatusError
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Crashed, Failed

from datavet.storage.claims import release_claim, remove_leftovers
from datavet.storage.journal import Journal, journal_files
from datavet.storage.run_owners import Owner, owners, starters
from datavet.system.polling import polling_in_background
from datavet.system.processes import terminate_self

HOW_TO_CONTINUE = (
    "Its process is gone. Start it again as before: finished steps come from the cache. "
    "A benchmark goes on with Retry, or with --resume and its folder."
)
INTERRUPTED = "The command that started it was interrupted. Retry it: finished steps come from the cache."
SETTLED_LATE = "It ended while the server was down, so its log and artifacts may be incomplete."
CHECK_SECONDS, SECONDS_TO_END, SECONDS_TO_START = 3, 20, 30
WEEK = 7 * 24 * 3600
CANCELLED = threading.Event()
"""Set once this process knows that its run is cancelled, and is about to signal itself."""


def checking_client() -> SyncPrefectClient:
    """Return a new client for one quick check. One that has connected before would keep retrying a dead server."""
    options: dict[str, Any] = {"timeout": 10}
    if server_address().startswith("http://127.0.0.1:"):
        # Prefect would load every trusted certificate, which takes far longer than the check.
        options["verify"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return get_client(sync_client=True, httpx_settings=options)


def health_error() -> Exception | None:
    """Return why the server does not answer, or None if it does."""
    with checking_client() as client:
        return client.api_healthcheck()


def _last_state(owner: Owner, state: State[None]) -> State[None]:
    if owner.ending:
        return (Completed if owner.ending == "completed" else Failed)(message=SETTLED_LATE)
    return Cancelled() if state.is_cancelling() else Crashed(message=HOW_TO_CONTINUE)


def needs_a_process(state: State[None]) -> bool:
    return not (state.is_final() or state.is_scheduled() or state.state_details.pause_reschedule)


def mark_abandoned_runs(is_leaving: bool = False) -> Iterator[str]:
    """Give each run whose process on this machine is gone its last state. Yield a message for each that crashed.

    A suspended run has no process by design, and is left alone. With `is_leaving`, this process counts as gone, and
    must have ended those that it started.
    """
    yield from _mark_runs_of_dead_owners()
    yield from _mark_runs_of_dead_starters(is_leaving)


def _mark_runs_of_dead_starters(is_leaving: bool) -> Iterator[str]:
    everyone = starters()
    leaving = [starter for starter in everyone if is_leaving and starter.pid == os.getpid()]
    gone = [starter for starter in everyone if starter.is_gone or starter in leaving]
    alive = {process.run_id for process in (*everyone, *owners()) if not (process in gone or process.is_gone)}
    for starter in (starter for starter in gone if starter.run_id not in alive):
        run = on_the_server(starter.run_id)
        if not run and time.time() - starter.started < WEEK:
            continue
        if run and (state := run.state) and needs_a_process(state):
            # A starter that was killed may have left a process that is still on its way.
            if starter not in leaving and time.time() - state.timestamp.timestamp() < SECONDS_TO_START:
                continue
            with get_client(sync_client=True) as client:
                last: State[None] = Cancelled() if state.is_cancelling() else Crashed(message=INTERRUPTED)
                client.set_flow_run_state(run.id, last, force=True)
            release_claim(starter.run_id)
            yield f"The run {run.name!r} ({run.id}) did not finish. {INTERRUPTED}"
        elif run and (suspended := _suspension_cut_short(run)):
            with get_client(sync_client=True) as client:
                client.set_flow_run_state(run.id, suspended, force=True)
        elif run and run.state and run.state.is_final():
            release_claim(starter.run_id)
        starter.path.unlink(missing_ok=True)


def _suspension_cut_short(run: FlowRun) -> State[Any] | None:
    """Return the state of a run that was ready for its decision, and crashed only because its exit was interrupted."""
    if not (run.state and run.state.is_crashed() and Journal(str(run.id)).was_saved):
        return None
    with get_client(sync_client=True) as client, suppress(HTTPStatusError):
        earlier = [state for state in client.read_flow_run_states(run.id) if not state.is_crashed()]
        last = max(earlier, key=lambda state: state.timestamp, default=None)
        if last and last.state_details.pause_reschedule and (form := last.state_details.run_input_keyset):
            # This fails if the run had not saved its form yet.
            client.read_flow_run_input(run.id, form["schema"])
            return last
    return None


def _mark_runs_of_dead_owners() -> Iterator[str]:
    everyone = owners()
    alive = {owner.run_id for owner in everyone if not owner.is_gone}
    for owner in (owner for owner in everyone if owner.is_gone):
        if owner.out and not owner.is_done:
            remove_leftovers(owner.out)
        if not (run := on_the_server(owner.run_id)):
            # It may be another server's run, which the next command for that server will settle.
            if time.time() - owner.started > WEEK:
                owner.path.unlink(missing_ok=True)
            continue
        if (state := run.state) and needs_a_process(state) and owner.run_id not in alive:
            with get_client(sync_client=True) as client:
                client.set_flow_run_state(run.id, _last_state(owner, state), force=True)
            release_claim(owner.run_id)
            if not owner.ending:
                yield f"The run {run.name!r} ({run.id}) did not finish. {HOW_TO_CONTINUE}"
        owner.path.unlink(missing_ok=True)


def on_the_server(run_id: str) -> FlowRun | None:
    with checking_client() as client, suppress(ObjectNotFound):
        return client.read_flow_run(UUID(run_id))
    return None


def server_address() -> str:
    return (get_current_settings().api.url or "").rpartition("@")[2]


def discard_unneeded_journals() -> None:
    """Delete the journals of runs that were cancelled or deleted. A failed run keeps its own for a week.

    No run that has ended keeps its claim on its output.
    """
    for run_id in (path.stem for path in journal_files()):
        journal, run = Journal(run_id), on_the_server(run_id)
        if run and (state := run.state):
            is_over = state.is_cancelled() or (state.is_final() and time.time() - state.timestamp.timestamp() > WEEK)
        else:
            is_over = not run and journal.get("server", str) == server_address()
        if is_over or (run and run.state and run.state.is_final()):
            release_claim(run_id)
        if is_over:
            journal.discard()


def own_run_was_cancelled() -> bool:
    """Whether someone has cancelled this process's run. If so, the cancellation is completed on the server."""
    for owner in (owner for owner in owners() if owner.pid == os.getpid() and not (owner.is_gone or owner.ending)):
        with checking_client() as client:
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

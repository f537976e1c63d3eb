"""The runner of `datavet serve`, which answers for each run from the moment that it takes it."""

from contextlib import suppress
from typing import Any, Self

from httpx import HTTPError
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from datavet.storage.run_owners import starting
from tasks.liveness import needs_a_process


class RecordingRunner(Runner):
    """Prefect's runner forgets its runs when it is interrupted, and a run's process records itself only seconds later.

    Prefect has no public hook for the moment before a run leaves its schedule.
    """

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        submit = self._scheduled_run_poller._submit_run

        async def recorded(flow_run: FlowRun, *more: Any, **named: Any) -> None:
            with starting(str(flow_run.id)):
                await submit(flow_run, *more, **named)

        self._scheduled_run_poller._submit_run = recorded  # type: ignore[method-assign]
        return self

    async def cancel_all(self) -> None:
        """Spare the runs whose processes are only on their way out. Prefect would cancel one that has suspended."""
        for run_id in self._process_manager.flow_run_ids():
            # The server may have been stopped, or the run deleted.
            with suppress(HTTPError, ObjectNotFound):
                flow_run = await self._client.read_flow_run(run_id)
                if flow_run.state and needs_a_process(flow_run.state):
                    await self._cancel_run(flow_run, "`datavet serve` was ended.")

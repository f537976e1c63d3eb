"""The runner of `datavet serve`, which answers for each run from the moment that it takes it."""

from typing import Any, Self

from prefect.client.schemas.objects import FlowRun
from prefect.runner import Runner

from datavet.storage.run_owners import starting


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

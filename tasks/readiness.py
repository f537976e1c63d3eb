"""The tasks of the readiness flow: one for each stage."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from prefect.utilities.annotations import opaque

from datavet.readiness import stages
from datavet.readiness.stages import Stage, StageRunner
from datavet.recipes.suite.gx_calls import GREAT_EXPECTATIONS
from tasks.caching import cached_task


class TaskRunner(StageRunner):
    """Runs each stage as a cached, retryable Prefect task."""

    confirms_validation = True

    def run(self, stage: Stage[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        # Prefect would otherwise copy every record in search of futures, which takes seconds for a wide table.
        return _task(stage)(*map(opaque, args), **{name: opaque(value) for name, value in kwargs.items()})


@cache
def _task(stage: Stage[..., Any]) -> Callable[..., Any]:
    @wraps(stage.function)
    def function(*args: Any, **kwargs: Any) -> Any:
        if stage is stages.DETECT:
            # This task was not cached, so Great Expectations will most likely have work too. It starts meanwhile.
            GREAT_EXPECTATIONS.warm_up()
        return stage.function(*args, **kwargs)

    function.__name__ = function.__qualname__ = stage.name
    return cached_task(stage.doing)(function)

"""How every task is cached and retried."""

import hashlib
import json
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast

import pydantic_core
from prefect import Task, task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.task_runners import TaskRunner
from prefect.utilities.annotations import opaque

from datavet.agents.llm.retries import GatewayOutage
from datavet.agents.runner import Supervision
from datavet.context import setting
from datavet.db.summaries import ignoring_earlier_summaries
from datavet.errors import DatavetError, cause_of
from datavet.settings import PACKAGE, cache_folder, settings
from datavet.storage.blobs import blobs_in
from datavet.storage.cache import mark_as_used
from datavet.storage.run_folders import versions
from datavet.system.progress import advance, stage
from datavet.text.front_ends import front_end
from datavet.text.translation import language
from tasks.failures import blamed_on
from tasks.reporting import HAS_READ_CELLS, progress, values_withheld

P = ParamSpec("P")
R = TypeVar("R")
RETRY_DELAYS = [1.0, 3.0]


@dataclass
class CacheUse:
    """Whether a run bypasses the cache, and which of its tasks came from it."""

    fresh: bool = False
    hits: list[str] = field(default_factory=list)


_cache_use: ContextVar[CacheUse | None] = ContextVar("cache_use", default=None)


@contextmanager
def using_cache(fresh: bool) -> Iterator[CacheUse]:
    """Yield the record of cache hits for the tasks called inside. With `fresh`, each of them runs again."""
    use = CacheUse(fresh)
    with setting(_cache_use, use), ignoring_earlier_summaries() if fresh else nullcontext():
        yield use


@cache
def _code_version() -> str:
    """Return a hash of the package versions and all our source. Prefect's own policies miss helpers and templates."""
    digest = hashlib.sha256(repr(versions()).encode())
    for folder in (PACKAGE, Path(__file__).parent):
        for path in sorted(
            file for file in folder.rglob("*") if file.suffix in (".py", ".html", ".css", ".svg", ".md", ".po", ".yaml")
        ):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _cache_key(context: TaskRunContext, parameters: dict[str, Any]) -> str:
    """Return a task's key from its inputs, the code, the wording and the settings that affect results.

    Work that reaches outside, as through MCP, is keyed by its flow run too.
    """
    inputs = {name: value for name, value in parameters.items() if not isinstance(value, Supervision)}
    limits = settings().model_dump(
        exclude={
            "home",
            "cache",
            "history",
            "max_cache_mb",
            "model",
            "model_url",
            "max_cost",
            "memory_mb",
            "share_values_with_prefect",
        }
    )
    outside = any(getattr(given, "reaches_outside", False) for given in inputs.values())
    run = str(context.task_run.flow_run_id) if outside else None
    digest = hashlib.sha256(pydantic_core.to_json([_code_version(), language(), front_end(), limits, inputs, run]))
    key = f"{context.task.name}-{digest.hexdigest()}"
    _discard_if_truncated(cache_folder("results") / key)
    mark_as_used([cache_folder("results") / key])
    return key


def _discard_if_truncated(result: Path) -> None:
    """Delete a half-written result. Prefect writes in place, so a kill or a full disk can leave one."""
    try:
        json.loads(result.read_bytes())
    except FileNotFoundError:
        pass
    except ValueError:
        result.unlink(missing_ok=True)


def should_retry(_: Task[..., Any], __: TaskRun, state: State[Any]) -> bool:
    """Return whether Prefect should run the task again: after an unexpected error, or a `GatewayOutage`.

    The model's client has already retried any other outage, and our other errors would only recur.
    """
    error = cause_of(cast(Exception, state.data))
    return isinstance(error, GatewayOutage) or not isinstance(error, DatavetError)


def as_it_is(argument: R) -> R:
    """Mark a task's argument, so that Prefect does not copy every record in it in search of futures."""
    return cast(R, opaque(argument))


class CachedTask(Generic[P, R]):
    """A function as a cached Prefect task. `doing` is its progress message.

    A result is reused while the inputs and the code are the same, and the files that it made are whole. One in
    which a part failed is not.
    """

    def __init__(self, doing: str, function: Callable[P, R]) -> None:
        @wraps(function)
        def with_values_withheld(*args: P.args, **kwargs: P.kwargs) -> R:
            with values_withheld(), stage(doing):
                return function(*args, **kwargs)

        self._doing = doing
        self._task: Any = task(
            name=function.__name__.replace("_", "-"),
            cache_key_fn=_cache_key,
            persist_result=True,
            result_serializer="json",
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=should_retry,
        )(with_values_withheld)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        progress(self._doing)
        with blamed_on(self._task.name):
            result, is_cached = self._result_of(self._configured()(*args, **kwargs, return_state=True), *args, **kwargs)
        if is_cached:
            progress(self._doing, cached=True)
        return result

    def map(self, calls: Sequence[Mapping[str, Any]], runner: TaskRunner[Any] | None) -> list[R]:
        """Return the result for each set of arguments. With no `runner`, they run here, one after another.

        The first that fails for good ends the rest. Those that have finished stay in the cache.
        """
        progress(self._doing)
        results, cached = [], []
        with blamed_on(self._task.name), stage(self._doing), closing(self._states(calls, runner)) as states:
            for state, call in zip(states, calls, strict=True):
                result, is_cached = self._result_of(state, **call)
                results.append(result)
                cached.append(is_cached)
                advance(len(results), len(calls))
        if all(cached):
            progress(self._doing, cached=True)
        return results

    def _states(
        self, calls: Sequence[Mapping[str, Any]], runner: TaskRunner[Any] | None
    ) -> Generator[State[Any], None, None]:
        configured = self._configured()
        if not runner:
            for call in calls:
                # Dask would not take the mark off again.
                yield configured(**{name: as_it_is(value) for name, value in call.items()}, return_state=True)
            return
        futures: list[Any] = [runner.submit(configured, dict(call)) for call in calls]
        try:
            for future in futures:
                future.result(raise_on_failure=False)
                yield future.state
        finally:
            for future in futures:
                future.wrapped_future.cancel()

    def _configured(self) -> Any:
        HAS_READ_CELLS.set()
        fresh = (_cache_use.get() or CacheUse()).fresh
        return self._task.with_options(result_storage=cache_folder("results"), refresh_cache=fresh)

    def _result_of(self, state: State[Any], /, *args: Any, **kwargs: Any) -> tuple[R, bool]:
        """Return the result, and whether it came from the cache."""
        result: Any = state.result()
        if state.name != "Cached":
            return result, False
        files = set(blobs_in(result))
        damaged = [blob for blob in files if not blob.is_whole()]
        if getattr(result, "skipped_parts", None) or damaged or not mark_as_used(blob.path for blob in files):
            return self._configured().with_options(refresh_cache=True)(*args, **kwargs), False
        (_cache_use.get() or CacheUse()).hits.append(self._task.name)
        return result, True


def cached_task(doing: str) -> Callable[[Callable[P, R]], CachedTask[P, R]]:
    """Return a decorator that makes a function a `CachedTask`."""
    return partial(CachedTask, doing)

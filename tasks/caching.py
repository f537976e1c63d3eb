"""How every task is cached and retried."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import pydantic_core
from prefect import Task, task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext

from datavet.agents.llm.retries import GatewayOutage
from datavet.agents.runner import Supervision
from datavet.errors import DatavetError, cause_of
from datavet.settings import PACKAGE, private_folder, settings
from datavet.storage.blobs import blobs_in
from datavet.storage.run_folders import versions
from datavet.text.translation import language
from tasks.reporting import progress, values_withheld

P = ParamSpec("P")
R = TypeVar("R")
RETRY_DELAYS = [1.0, 3.0]


@dataclass
class CacheUse:
    fresh: bool = False
    hits: list[str] = field(default_factory=list)


_use: ContextVar[CacheUse | None] = ContextVar("cache_use", default=None)


@contextmanager
def using_cache(fresh: bool) -> Iterator[CacheUse]:
    use = CacheUse(fresh)
    token = _use.set(use)
    try:
        yield use
    finally:
        _use.reset(token)


@cache
def _code_version() -> str:
    """Covers every helper and template that a task may call, which Prefect's own policies don't."""
    digest = hashlib.sha256(repr(versions()).encode())
    for folder in (PACKAGE, Path(__file__).parent):
        for path in sorted(
            each for each in folder.rglob("*") if each.suffix in (".py", ".html", ".css", ".svg", ".md", ".po", ".yaml")
        ):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _cache_key(context: TaskRunContext, parameters: dict[str, Any]) -> str:
    inputs = {name: value for name, value in parameters.items() if not isinstance(value, Supervision)}
    limits = settings().model_dump(
        exclude={"home", "model", "model_url", "max_cost", "memory_mb", "share_values_with_prefect"}
    )
    outside = any(getattr(each, "reaches_outside", False) for each in inputs.values())
    run = str(context.task_run.flow_run_id) if outside else None
    digest = hashlib.sha256(pydantic_core.to_json([_code_version(), language(), limits, inputs, run]))
    key = f"{context.task.name}-{digest.hexdigest()}"
    _discard_if_cut_short(private_folder("results") / key)
    return key


def _discard_if_cut_short(result: Path) -> None:
    """Prefect writes a result in place, so a kill or a full disk can leave half of one."""
    try:
        json.loads(result.read_bytes())
    except FileNotFoundError:
        pass
    except ValueError:
        result.unlink(missing_ok=True)


def _worth_retrying(_: Task[..., Any], __: TaskRun, state: State[Any]) -> bool:
    """Return whether Prefect should run the task again: after an unexpected error, or a `GatewayOutage`.

    The model's client has already retried any other outage, and our other errors would only recur.
    """
    error = cause_of(cast(Exception, state.data))
    return isinstance(error, GatewayOutage) or not isinstance(error, DatavetError)


def cached_task(doing: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A Prefect task whose result is reused while its inputs, the code and the files that it made are the same."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            with values_withheld():
                return function(*args, **kwargs)

        defined: Any = task(
            name=function.__name__.replace("_", "-"),
            cache_key_fn=_cache_key,
            persist_result=True,
            result_serializer="json",
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=_worth_retrying,
        )(guarded)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            use = _use.get() or CacheUse()
            progress(doing)
            configured = defined.with_options(result_storage=private_folder("results"), refresh_cache=use.fresh)
            state = configured(*args, **kwargs, return_state=True)
            result: R = state.result()
            if state.name == "Cached":
                if not all(blob.path.exists() for blob in blobs_in(result)):
                    result = configured.with_options(refresh_cache=True)(*args, **kwargs)
                else:
                    use.hits.append(defined.name)
                    progress(doing, cached=True)
            return result

        return call

    return decorate

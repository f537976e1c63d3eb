"""What every flow does around its tasks: its folder, its budget, its record, and what it leaves if it fails."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from filelock import FileLock
from prefect.context import FlowRunContext
from prefect.exceptions import Pause
from prefect.filesystems import LocalFileSystem
from prefect.runtime import flow_run

from datavet.agents.llm.costs import Meter, Usage, meter_for
from datavet.agents.runner import Supervision
from datavet.errors import DatavetError, InputError, cause_of
from datavet.settings import cache_folder, private_folder
from datavet.storage.blobs import Blob
from datavet.storage.cache import trim
from datavet.storage.claims import (
    check_not_inside_a_claim,
    claim_file,
    claimed_around,
    claiming,
    hold_while_waiting,
    remove_leftovers,
)
from datavet.storage.journal import Journal
from datavet.storage.run_folders import RunRecord, Status, check_folder, check_writable, default_folder, run_stamp
from datavet.storage.run_owners import owning, update_owner
from datavet.storage.scratch import remove_abandoned
from datavet.text.front_ends import COMMAND_LINE, front_end, use_front_end
from datavet.text.translation import N_, _, use_language
from tasks.caching import CacheUse, using_cache
from tasks.form import FORM
from tasks.liveness import CANCELLED, discard_unneeded_journals, ending_when_cancelled, server_address
from tasks.reporting import HAS_READ_CELLS, progress, values_withheld, warn
from tasks.results import LATEST, summarise_failure
from tasks.secret_blocks import load_secret_blocks

P = ParamSpec("P")
R = TypeVar("R")
NO_JOURNAL = N_(
    "This run was waiting for a decision, and its record is not in this DATAVET_HOME. Workers "
    "must share that folder. Start the run again."
)


def _current_flow_run() -> Any:
    context = FlowRunContext.get()
    assert context
    return context.flow_run


def is_deployed() -> bool:
    """Whether this run was started from a deployment, and is no subflow, so that it can suspend."""
    return bool(_current_flow_run().deployment_id) and not _current_flow_run().parent_task_run_id


def own_place(out: Path) -> Path:
    """Return `out` or, for a scheduled run, a new folder inside it, since a schedule names the same one each time."""
    return out / run_stamp(str(flow_run.id)) if _current_flow_run().auto_scheduled else out


def shown_in_prefect(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a flow's function with this. A run of it that fails gets a summary too.

    A deployment's run was started from a form, so its messages and reports name the form's fields.
    """

    # Dask pickles the flow, which it cannot do if a context manager is the decorator.
    @wraps(function)
    def shown(*args: P.args, **kwargs: P.kwargs) -> R:
        with _worded_and_summarised():
            return function(*args, **kwargs)

    return shown


@contextmanager
def _worded_and_summarised() -> Iterator[None]:
    context = FlowRunContext.get()
    assert context
    # Prefect stores a failed run's error, which may quote cells. By default it does so outside our folders.
    context.result_store.result_storage = LocalFileSystem(basepath=str(cache_folder("results")))
    is_from_the_form = is_deployed() and front_end() is COMMAND_LINE
    with use_front_end(FORM) if is_from_the_form else nullcontext():
        try:
            yield
        except Exception as error:
            with use_language(flow_run.parameters.get("language", "en")):
                summarise_failure(error)
            raise


@contextmanager
def tracked() -> Iterator[str]:
    """Yield the run's id, with this process recorded as its owner. Afterwards the cache is trimmed.

    An error that may quote cells is withheld as a task's is. The failure that a flow gave to `conclude` quotes none.
    """
    run_id = str(flow_run.id)
    LATEST.result = LATEST.error = None
    remove_abandoned()
    try:
        with owning(run_id), ending_when_cancelled() if is_deployed() else nullcontext():
            try:
                yield run_id
            except Exception as error:
                is_concluded, LATEST.error = LATEST.error is error, error
                with suppress(OSError):
                    update_owner(run_id, ending="failed")
                with values_withheld() if HAS_READ_CELLS.is_set() and not is_concluded else nullcontext():
                    raise
    finally:
        trim()
        if CANCELLED.is_set():
            # Prefect would take the signal that ended the work for a crash, and overwrite the state.
            os._exit(1)


@contextmanager
def writing_to(out: Path, run_id: str, is_shared: bool = True) -> Iterator[None]:
    """Clear what killed runs left at `out`, and claim it if `is_shared`: if another run could name it too."""
    if claim_file(out).exists() or claimed_around(out):
        discard_unneeded_journals()
    check_not_inside_a_claim(out)
    check_writable(out / "run.json" if out.is_dir() else out)
    update_owner(run_id, out=out.absolute())
    remove_leftovers(out)
    with claiming(out, run_id) if is_shared else nullcontext():
        yield


def after_its_earlier_process(run_id: str) -> AbstractContextManager[object]:
    """Return a context that one process of this run enters at a time.

    A paused run's process ends only after the tasks that it had started, and the run may be resumed before that.
    """
    return FileLock(private_folder("locks") / f"run-{run_id}") if is_deployed() else nullcontext()


@dataclass(frozen=True)
class RunContext:
    id: str
    meter: Meter
    cache: CacheUse


@contextmanager
def run_context(model: str | None, max_cost: float | None, fresh: bool) -> Iterator[RunContext]:
    """Yield the run's id, cost meter and cache use, with its keys loaded."""
    with tracked() as run_id, using_cache(fresh) as cache:
        load_secret_blocks(model)
        yield RunContext(run_id, meter_for(max_cost), cache)


class Run:
    """A run that may suspend, and that publishes its folder once, at the end."""

    def __init__(self, job: str, subject: str, out: str | Path | None, context: RunContext) -> None:
        self.id, self.meter, self._cache = context.id, context.meter, context.cache
        self.published = False
        self.journal = journal = Journal(self.id)
        if _current_flow_run().empirical_policy.pause_keys and not journal.was_saved:
            raise DatavetError(_(NO_JOURNAL))
        self.folder = journal.once(
            "folder", Path, lambda: own_place(Path(out)) if out else default_folder(job, subject, self.id)
        )
        self.meter.usage = journal.once("usage", Usage, Usage)
        self.transcripts = journal.once("transcripts", dict[str, Blob], dict)
        self.supervision = Supervision(
            self.meter, lambda text: progress(text, detail=True, usage=self.meter.usage), self.id * self._cache.fresh
        )
        self.record = RunRecord(job, self.id)
        self.record.content["started"] = journal.once("started", str, lambda: self.record.content["started"])
        self.record.content |= {"warnings": [], "decisions": []}

    def describe(self, inputs: Mapping[str, str], **chosen: Any) -> None:
        """Record the inputs' hashes and the settings. Raises `InputError` if an input changed while the run waited."""
        if self.journal.once("inputs", dict[str, str], lambda: dict(inputs)) != inputs:
            raise InputError(_("The file has changed while this run was waiting for a decision. Start a new run."))
        self.record.content["settings"] = {**chosen, "max_cost": self.meter.max_cost, "fresh": self._cache.fresh}
        self.record.content["inputs"] = [{"name": name, "sha256": digest} for name, digest in inputs.items()]

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.record.content["warnings"].append(warning)
            warn(warning, may_quote_cells=True)

    @property
    def cached_tasks(self) -> list[str]:
        return self._cache.hits

    @property
    def basics(self) -> dict[str, Any]:
        """The fields that every `RunResult` has, but for its notes."""
        return {"out": self.folder, "warnings": self.record.content["warnings"], "usage": self.meter.usage}

    def save_journal(self) -> None:
        self.journal.put("usage", Usage, self.meter.usage)
        self.journal.put("transcripts", dict[str, Blob], self.transcripts)
        self.journal.put("server", str, server_address())
        self.journal.save()

    def publish(self, status: Status, files: Mapping[str, Blob], **more: Any) -> None:
        """Write the run's folder, with the transcripts and `run.json`."""
        self.published = True
        counts = {"cached_tasks": self._cache.hits, **self.meter.usage.content()}
        self.record.publish(self.folder, status, {**files, **self.transcripts}, **more, **counts)
        if status != "failed":
            self.journal.discard()


@contextmanager
def running(
    job: str, subject: str, out: str | Path | None, model: str | None, max_cost: float | None, fresh: bool
) -> Iterator[Run]:
    """Yield a `Run` inside `run_context`. If it fails after a model call, its transcripts are still published."""
    with run_context(model, max_cost, fresh) as context:
        run = Run(job, subject, out, context)
        is_named = bool(out) and run.folder == Path(out or "")
        with writing_to(run.folder, run.id, is_named):
            check_folder(run.folder)
            try:
                yield run
            except Pause:
                if is_named:
                    hold_while_waiting(run.folder, run.id, run.journal.path)
                raise
            except Exception as error:
                if run.meter.usage.model_calls and not run.published:
                    run.publish("failed", run.supervision.transcripts, error=str(cause_of(error)))
                    progress(_("The transcripts so far are in {folder}", folder=run.folder), detail=True)
                raise

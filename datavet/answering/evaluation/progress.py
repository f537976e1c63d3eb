"""A benchmark run's plan and progress, kept in `run.json` and `summary.json` as it goes."""

import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from datavet.agents.llm.costs import Usage
from datavet.answering.evaluation.attempt import AttemptResult, saved_result
from datavet.answering.evaluation.layout import flow_runs_of, read_json_or_empty, task_folder
from datavet.errors import InputError
from datavet.records import Record
from datavet.storage.files import read_json, write_json
from datavet.storage.run_folders import versions

AttemptKey = tuple[str, int]
"""A task's id and the number of the repeat."""


class BenchmarkPlan(Record):
    """The settings that a resumed run must keep, so that its tasks stay comparable."""

    dataset: str
    tasks: tuple[str, ...]
    repeats: int
    model: str
    max_steps: int | None
    temperature: float | None
    task_timeout: float
    unmask: tuple[str, ...] = ()
    votes: int = 1
    scope: str
    """A random id that keeps this run's agent checkpoints apart from those of other runs."""


def saved_plan(folder: Path, dataset: Path) -> BenchmarkPlan:
    """Return the plan of the run to resume. Raises `InputError` if it was over another dataset that still exists."""
    plan = BenchmarkPlan.model_validate(read_json(folder / "run.json")["plan"])
    if Path(plan.dataset).resolve() != dataset.resolve() and Path(plan.dataset).exists():
        raise InputError(f"The run {folder.name} was over {plan.dataset}. Name that folder to resume it.")
    return plan


class Progress:
    """The result of each attempt, starting from what the run's folder already holds."""

    def __init__(self, folder: Path, plan: BenchmarkPlan, workers: int, about: Mapping[str, Any]) -> None:
        self.folder, self.plan, self._workers = folder, plan, workers
        attempt_keys = [(task, repeat) for repeat in range(1, plan.repeats + 1) for task in plan.tasks]
        self.results: dict[AttemptKey, AttemptResult] = {
            key: saved_result(task_folder(folder, *key)) for key in attempt_keys
        }
        earlier = read_json_or_empty(folder / "run.json")
        self._since = time.monotonic() - earlier.get("seconds", 0)
        started = earlier.get("started") or datetime.now(UTC).isoformat(timespec="seconds")
        is_the_same_run = "id" in about and earlier.get("id") == about["id"]
        self._committed_before = earlier.get("committed_before", 0) if is_the_same_run else self._committed
        self._about = {
            "job": "benchmark",
            "started": started,
            **about,
            "earlier_ids": [run_id for run_id in flow_runs_of(folder) if run_id != about.get("id")],
            "committed_before": self._committed_before,
            "plan": plan.model_dump(),
            "versions": versions(),
        }

    @property
    def unfinished(self) -> list[AttemptKey]:
        return [attempt_key for attempt_key, result in self.results.items() if not result.finished]

    @property
    def answered(self) -> int:
        return sum(result.succeeded for result in self.results.values())

    @property
    def has_no_answer(self) -> bool:
        """Whether every attempt ended without the agent's last word, right or wrong."""
        return not any(result.succeeded or result.declined for result in self.results.values())

    @property
    def status(self) -> str:
        """That of a run which has done what it can."""
        if self.unfinished:
            return "incomplete"
        return "failed" if self.has_no_answer else "completed"

    @property
    def _committed(self) -> float:
        return sum(result.committed for result in self.results.values())

    @property
    def spent(self) -> float:
        """What counts against this flow run's cost limit. A pause or a retry does not renew the limit."""
        return float(self._committed - self._committed_before)

    def read_again(self, attempt_keys: Iterable[AttemptKey]) -> None:
        """Take these attempts' results from their traces, since their tasks gave none."""
        self.results |= {key: saved_result(task_folder(self.folder, *key)) for key in attempt_keys}

    @property
    def usage(self) -> Usage:
        return sum((result.usage for result in self.results.values()), Usage())

    def save(self, status: str) -> None:
        """Write `summary.json` and `run.json`."""
        summary = {
            "run_id": self.folder.name,
            "task_count": len(self.results),
            "succeeded_task_count": self.answered,
            "max_workers": self._workers,
            "tasks": [self._entry(attempt_key, result) for attempt_key, result in self.results.items()],
        }
        write_json(self.folder / "summary.json", summary)
        seconds = round(time.monotonic() - self._since, 2)
        write_json(
            self.folder / "run.json", {"status": status, **self._about, **self.usage.content(), "seconds": seconds}
        )
        for repeat in range(2, self.plan.repeats + 1):
            task_folder(self.folder, "", repeat).mkdir(exist_ok=True)

    def _entry(self, attempt_key: AttemptKey, result: AttemptResult) -> dict[str, Any]:
        folder = task_folder(self.folder.absolute(), *attempt_key)
        return {
            "task_id": attempt_key[0],
            "repeat": attempt_key[1],
            "task_output_dir": str(folder),
            "prediction_csv_path": str(folder / "prediction.csv") if result.succeeded else None,
            "trace_path": str(folder / "trace.json"),
            "succeeded": result.succeeded,
            "failure_reason": result.failure_reason,
        }

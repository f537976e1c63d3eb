from pathlib import Path
from types import SimpleNamespace

import pytest
from prefect.exceptions import Pause

from datavet.answering.context.opening import open_catalog
from datavet.answering.evaluation.progress import BenchmarkPlan, Progress
from datavet.storage.files import read_json
from flows import benchmark
from tests.answering.evaluation.test_cost_limit import prepared
from tests.support.answering import TOTAL


class PausedFuture:
    """As Prefect's futures do in a paused run, it raises once its task has ended."""

    def __init__(self, _, parameters):
        self.attempt = parameters["attempt"]

    def wait(self):
        self.attempt.run(open_catalog)
        raise Pause

    def result(self, raise_on_failure):
        self.wait()


def test_a_pause_lets_the_started_attempts_end_and_starts_no_other(model, monkeypatch):
    monkeypatch.setattr(benchmark, "as_completed", iter)
    monkeypatch.setattr(benchmark, "count_progress", lambda *_: None)
    model.otherwise = TOTAL
    questions, shared = prepared([1, 1, 1])
    limits = {"max_steps": None, "temperature": None, "task_timeout": 0}
    plan = BenchmarkPlan(dataset="input", tasks=tuple(questions), repeats=1, model="m", scope=shared.scope, **limits)
    progress = Progress(Path("out"), plan, 2, {})
    with pytest.raises(Pause):
        benchmark._run_unfinished(progress, questions, shared, None, 2, SimpleNamespace(submit=PausedFuture), False)
    assert (progress.unfinished, len(model.requests)) == ([("task_3", 1)], 2)
    assert read_json(Path("out/run.json"))["status"] == "interrupted"

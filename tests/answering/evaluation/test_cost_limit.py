"""A benchmark's cost limit, where each attempt is a copy with no link to the run, as on a Dask worker."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest

from datavet.agents.llm.costs import Meter
from datavet.answering.agents.team import load_team
from datavet.answering.context.opening import open_catalog
from datavet.answering.evaluation.attempt import Attempt, SharedState
from datavet.answering.evaluation.dataset import choose_questions
from datavet.answering.evaluation.progress import BenchmarkPlan, Progress
from datavet.answering.evaluation.shares import Share, Shares
from flows import benchmark
from tests.support.agents import configured
from tests.support.answering import SHOP, TOTAL, folder_of
from tests.support.scripted import Hangs, call

A_CALL = 1


class Workers(ThreadPoolExecutor):
    def submit(self, _, parameters):
        future = super().submit(pickle.loads(pickle.dumps(parameters["attempt"])).run, open_catalog)
        future.result = lambda raise_on_failure, result=future.result: result()
        return future


def prepared(steps):
    config = {"price": {"input": 0, "output": 10_000}, "max_tokens": 100}
    configured("agent_models.yaml", {"defaults": {"model_config": config}})
    for at, count in enumerate(steps, 1):
        task = json.dumps({"question": str(count)})
        folder_of({"task.json": task, "context/sales.csv": SHOP["csv/sales.csv"]}, f"input/task_{at}")
    Path("out").mkdir(exist_ok=True)
    questions = {question.task_id: question for question in choose_questions(Path("input"), (), None)}
    return questions, SharedState(load_team("scripted", Meter()), str(Path.cwd()), 0, Path("out"))


def in_the_asked_number_of_steps(request):
    step = 1 + sum(message["role"] == "assistant" for message in request["messages"])
    is_last = step == int(request["messages"][1]["content"].rpartition("\n")[2])
    return TOTAL if is_last else call("query", sql=f"FROM sales LIMIT {step}")


@pytest.fixture
def run(model, monkeypatch):
    monkeypatch.setattr(benchmark, "as_completed", as_completed)
    monkeypatch.setattr(benchmark, "count_progress", lambda *_: None)
    model.otherwise = in_the_asked_number_of_steps

    def run(steps, max_cost):
        questions, shared = prepared(steps)
        limits = {"max_steps": None, "temperature": None, "task_timeout": 0}
        plan = BenchmarkPlan(
            dataset="input", tasks=tuple(questions), repeats=1, model="m", scope=shared.scope, **limits
        )
        progress = Progress(Path("out"), plan, 3, {})
        with Workers(3) as workers:
            benchmark._run_unfinished(progress, questions, shared, Shares(max_cost), 3, workers, limited=False)
        return progress

    return run


def test_workers_together_keep_the_limit_and_a_resumed_run_pays_only_for_the_rest(run, model):
    stopped = run([2, 2, 2, 2], 4.5)
    assert (model.completions, stopped.usage.cost) == (4, 4 * A_CALL)
    assert all("past --max-cost 4.5" in stopped.results[key].failure_reason for key in stopped.unfinished)
    assert (run([2, 2, 2, 2], 4.5).answered, model.completions) == (4, 8)


def test_a_question_goes_on_at_a_worker_with_another_home(run, model, monkeypatch, tmp_path):
    assert run([3], 2.5).answered == 0
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "another"))
    assert (run([3], 1.5).answered, model.completions) == (1, 3)
    assert sorted(path.name for path in Path("out/task_1").iterdir()) == ["prediction.csv", "trace.json"]


def test_a_costly_question_gets_what_the_others_leave(run, model):
    assert (run([5, 1, 1], 7.5).answered, model.completions) == (3, 7)


def test_a_call_that_was_given_up_still_counts_when_the_share_is_used_again(model):
    questions, shared = prepared([1])
    model.otherwise = lambda _: shared.stop.set() or Hangs()
    attempt = Attempt(questions["task_1"], Path("out/task_1"), 1, shared, Share(1.5, 1.5, 0, True))
    copy = pickle.loads(pickle.dumps(attempt))
    assert attempt.run(open_catalog).committed == A_CALL
    again = copy.run(open_catalog)
    assert (again.next_call, len(model.requests)) == (A_CALL, 1)

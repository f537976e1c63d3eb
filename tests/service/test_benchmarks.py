"""Benchmark runs that meet errors, time-outs and interruptions."""

import json
import signal
from pathlib import Path

import pytest
import yaml

from tests.support import cluster
from tests.support.agents import configured
from tests.support.answering import SHOP, TOTAL, folder_of
from tests.support.commands import Running, dabench, datavet, until
from tests.support.research import loaded
from tests.support.scripted import Fails, Hangs, call
from tests.support.service import api, artifacts_of

LOOK = call("query", sql="SELECT repeat('x', 250) FROM range(200)", limit=200)


def dataset(*questions):
    for at, question in enumerate(questions, 1):
        task = {"task_id": f"task_{at}", "question": question, "difficulty": "easy", "hint": "an extra key"}
        folder_of({"task.json": json.dumps(task), "context/sales.csv": SHOP["csv/sales.csv"]}, f"input/task_{at}")
        folder_of({"gold.csv": "total\n65\n"}, f"output/task_{at}")


def by_question(**scripts):
    def reply(request):
        steps = scripts[request["messages"][1]["content"].rpartition("\n")[2]]
        return steps[sum(message["role"] == "assistant" for message in request["messages"])]

    return reply


def test_one_worker_outlives_errors_and_time_outs_and_keeps_their_steps(model, monkeypatch):
    dataset("error", "slow", "long")
    model.otherwise = by_question(error=[LOOK, Fails(400)], slow=[LOOK, Hangs()], long=[LOOK, LOOK, TOTAL])
    run = {"output_dir": str(Path("runs").resolve()), "run_id": "one", "max_workers": 1, "task_timeout_seconds": 12}
    agent = {"model": "scripted", "api_base": model.url, "api_key": "sk-of-the-kit"}
    Path("kit.yaml").write_text(yaml.safe_dump({"dataset": {"root_path": "input"}, "agent": agent, "run": run}))
    monkeypatch.delenv("OPENAI_BASE_URL")
    done = dabench("run-benchmark", "--config", "kit.yaml")
    assert done.returncode == 0, done.stderr
    summary = loaded("runs/one/summary.json")
    assert [task["succeeded"] for task in summary["tasks"]] == [False, False, True]
    assert "timed out" in summary["tasks"][1]["failure_reason"]
    assert [len(loaded(task["trace_path"])["steps"]) for task in summary["tasks"]] == [1, 1, 3]
    assert Path("runs/one/task_3/trace.json").stat().st_size > 70_000
    assert model.sent_headers[0]["authorization"] == "Bearer sk-of-the-kit"
    assert not [path for path in Path("runs").rglob("*.*") if "sk-of-the-kit" in path.read_text()]
    assert "1 did not finish, so there is no score" in done.stdout
    assert loaded("runs/one/scores.json")["mean"] == pytest.approx(1 / 3)
    assert "timed out" in Path("runs/one/report.html").read_text()
    assert dabench("run-benchmark", "--config", "kit.yaml").returncode == 2


def test_sigterm_leaves_valid_files_and_resume_runs_only_the_rest(model, monkeypatch):
    dataset("quick", "slow")
    model.otherwise = by_question(quick=[TOTAL], slow=[LOOK, Hangs()])
    for name, value in {"API_URL": model.url.removesuffix("/v1"), "API_KEY": "k", "NAME": "scripted"}.items():
        monkeypatch.setenv(f"MODEL_{name}", value)
    Path("kit.yaml").write_text("dataset: {root_path: input}\nrun: {max_workers: 1}")
    with Running("run-benchmark", "--config", "kit.yaml", "--out", "out", program="dabench") as run:
        until(lambda: len(model.requests) >= 3 or run.process.poll() is not None)
        run.process.send_signal(signal.SIGTERM)
        run.process.wait(25)
    assert loaded("out/run.json")["status"] == "interrupted"
    assert len(loaded("out/task_2/trace.json")["steps"]) == 1
    model.otherwise = by_question(slow=[None, TOTAL])
    done = datavet("bench", "run", "input", "--resume", "out")
    assert "Answered 2 of 2" in done.stdout, done.stderr
    assert len(model.requests) == 4


def test_repeats_and_new_runs_call_the_model_afresh_and_map_the_files_once(model):
    dataset("same")
    folder_of({"only_here.csv": "a,b\n1,2\n"}, "input/task_1/context")
    model.otherwise = TOTAL
    for out in ("first", "second"):
        assert datavet("bench", "run", "input", "--repeats", 2, "--model", "scripted", "--out", out).returncode == 0
    assert len(model.requests) == 4
    runs = {"id": {"any_": [loaded(f"{out}/run.json")["id"] for out in ("first", "second")]}}

    def mappings():
        found = api("POST", "task_runs/filter", flow_runs=runs, task_runs={"name": {"like_": "map-context"}}).json()
        ended = sorted(task_run["state_name"] for task_run in found if task_run["state_type"] == "COMPLETED")
        return ended if len(ended) == 4 else None

    assert until(mappings) == ["Cached", "Cached", "Cached", "Completed"]
    shown = artifacts_of(loaded("first/run.json")["id"])
    assert sorted(artifact["key"] for artifact in shown) == ["benchmark-chart", "benchmark-scores", "run-summary"]
    scores = json.loads(datavet("bench", "score", "first", "--gold", "output", "--json").stdout)
    assert (scores["scorer"], scores["mean"], scores["tasks"][0]["repeats"]) == ("columns", 1, [1, 1])
    assert "within noise" in datavet("bench", "compare", "first", "second").stdout


def test_the_cost_limit_holds_on_dask_and_threads_finish_the_rest(model):
    dataset(*["two"] * 4)
    price = {"price": {"input": 0, "output": 10_000}, "max_tokens": 100}
    configured("agent_models.yaml", {"defaults": {"model_config": price}})
    model.otherwise = by_question(two=[LOOK, TOTAL])
    bench = ("bench", "run", "input", "--model", "scripted", "--max-cost", 4.5)
    with cluster.scheduler(), cluster.worker("--nthreads", 4):
        stopped = datavet(*bench, "--out", "out", "--dask", cluster.address_with(workers=1))
    api("DELETE", "v2/concurrency_limits/datavet-model")
    assert (model.completions, loaded("out/run.json")["cost"]) == (4, 4), stopped.stdout + stopped.stderr
    assert "Answered 4 of 4" in datavet(*bench, "--resume", "out").stdout
    assert model.completions == 8

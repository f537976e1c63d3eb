import json
import subprocess
import threading
import time
from pathlib import Path

from datavet_cli.server.local import recorded_server
from tests.support.answering import folder_of
from tests.support.research import Running, loaded, until
from tests.support.scripted import call
from tests.support.service import api, program, reaches, start
from tests.support.tables import ROOT, datavet


def dataset(count):
    for at in range(count):
        files = {"task.json": json.dumps({"question": "Total?"}), "context/sales.csv": f"id,amount\n1,{at}\n2,5\n"}
        folder_of(files, f"input/task_{at}")
        folder_of({"gold.csv": f"total\n{at + 5}\n"}, f"output/task_{at}")


class Counting:
    """Answers slowly, and notes how many requests it ever held at once."""

    def __init__(self):
        self.now, self.most, self.lock = 0, 0, threading.Lock()

    def __call__(self, _):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(1.5)
        with self.lock:
            self.now -= 1
        return call("answer", sql="SELECT sum(amount) FROM sales")


def predictions(run):
    return {each.parent.name: each.read_text() for each in Path(run).glob("*/prediction.csv")}


def test_the_benchmark_runs_through_a_work_pool(model, monkeypatch):
    dataset(2)
    model.otherwise = Counting()
    api(
        "POST",
        "work_pools/",
        name="datavet",
        type="process",
        base_job_template=json.loads(
            subprocess.run(
                [program("prefect"), "work-pool", "get-default-base-job-template", "--type", "process"],
                capture_output=True,
                check=True,
            ).stdout
        ),
    )
    monkeypatch.setenv("PREFECT_API_URL", f"{recorded_server().url}/api")
    monkeypatch.setenv("DATAVET_WORK_FOLDER", str(Path.cwd()))
    deploy = [program("prefect"), "--no-prompt", "deploy", "--all", "--prefect-file", ROOT / "deployments/prefect.yaml"]
    subprocess.run(deploy, check=True)
    with Running("worker", "start", "--pool", "datavet", program=program("prefect")):
        reaches(start("benchmark-pool", "benchmark", dataset_dir="input", model="scripted", out="out"), "Completed")
    assert loaded("out/scores.json")["mean"] == 1


def test_dask_gives_the_local_predictions_within_the_limit_also_when_a_worker_dies(model):
    dataset(8)
    model.otherwise = Counting()
    bench = ("bench", "run", "input", "--model", "scripted")
    assert datavet(*bench, "--out", "local").returncode == 0
    limit = api("POST", "v2/concurrency_limits/", name="datavet-model", limit=3).json()
    model.otherwise, model.requests[:] = Counting(), []
    local = ("--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json")
    worker = ("worker", *local, "--no-nanny", "--nthreads", 2)
    with Running(
        "scheduler", *local, "--port", 0, "--dashboard-address", "127.0.0.1:0", program=program("dask")
    ) as scheduler:
        scheduler.says("Scheduler at")
        with Running(*worker, program=program("dask")) as first, Running(*worker, program=program("dask")) as second:
            assert all(each.says("Registered to") for each in (first, second))
            with Running(*bench, "--out", "spread", "--dask", loaded("scheduler.json")["address"]) as run:
                until(lambda: len(model.requests) >= 4 or run.process.poll() is not None)
                first.process.kill()
                assert run.process.wait(280) == 0
    api("DELETE", f"v2/concurrency_limits/{limit['id']}")
    assert len(predictions("local")) == 8
    assert predictions("spread") == predictions("local")
    assert model.otherwise.most <= 3

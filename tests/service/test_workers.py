import json
import os
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from datavet_cli.server.local import stop_server
from tests.support import cluster
from tests.support.answering import folder_of
from tests.support.commands import Running, datavet, until
from tests.support.postgres import needs_postgres
from tests.support.research import loaded
from tests.support.scripted import call
from tests.support.service import api, client_variables, reaches, start
from tests.support.tables import ROOT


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
    return {path.parent.name: path.read_text() for path in Path(run).glob("*/prediction.csv")}


@pytest.fixture
def on_postgresql(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFECT_SERVER_DATABASE_CONNECTION_URL", os.environ["TEST_POSTGRES_URL"])
    api("GET", "health")
    yield
    stop_server()
    assert not list((tmp_path / "home/prefect").glob("*.db"))


def deploy_to_a_pool(monkeypatch):
    for name, value in client_variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("DATAVET_WORK_FOLDER", str(Path.cwd()))
    prefect = partial(datavet, "--no-prompt", program="prefect")
    created = prefect("work-pool", "create", "datavet", "--type", "process", "--overwrite")
    deployed = prefect("deploy", "--all", "--prefect-file", ROOT / "deployments/prefect.yaml", cold=True)
    assert (created.returncode, deployed.returncode) == (0, 0), created.stderr + deployed.stderr


@needs_postgres
def test_a_deployed_benchmark_runs_on_a_pool_and_on_dask_within_the_limit_also_when_a_worker_dies(
    model, monkeypatch, on_postgresql
):
    dataset(8)
    model.otherwise = Counting()
    deploy_to_a_pool(monkeypatch)
    bench = partial(start, "benchmark-pool", "benchmark", dataset_dir="input", model="scripted")
    with Running("worker", "start", "--pool", "datavet", program="prefect"), cluster.scheduler():
        reaches(bench(out="local"), "Completed")
        limit = api("POST", "v2/concurrency_limits/", name="datavet-model", limit=3).json()
        model.otherwise, model.requests[:] = Counting(), []
        # The worker that lasts starts cold, so it has to import the tasks itself.
        with cluster.worker("--nthreads", 2) as first, cluster.worker("--nthreads", 2, cold=True):
            run_id = bench(out="spread", dask=cluster.address_with(workers=2))
            until(lambda: len(model.requests) >= 4)
            first.process.kill()
            reaches(run_id, "Completed", 280)
    api("DELETE", f"v2/concurrency_limits/{limit['id']}")
    assert (len(predictions("local")), loaded("spread/scores.json")["mean"]) == (8, 1)
    assert predictions("spread") == predictions("local")
    assert model.otherwise.most <= 3

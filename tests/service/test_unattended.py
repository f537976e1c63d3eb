"""What someone who sees only the Prefect UI is told, whatever breaks."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

import datavet as library
from datavet.storage.journal import Journal
from datavet.storage.local_server import recorded_server
from tests.support.answering import folder_of
from tests.support.commands import datavet, until
from tests.support.research import garden, loaded
from tests.support.scripted import Fails, call
from tests.support.service import api, artifacts_of, client_variables, deployment, reaches, serving, start, state_of
from tests.support.tables import ROOT, plain_table, saved


def log_of(run_id):
    logs = api("POST", "logs/filter", logs={"flow_run_id": {"any_": [run_id]}}).json()
    return "\n".join(log["message"] for log in logs)


def shown(run_id):
    return {artifact["key"]: artifact["data"] for artifact in artifacts_of(run_id)}


@pytest.fixture
def told():
    """The texts that reach a loopback webhook, after the manual's script has set up its automations."""
    texts = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

    [script] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/operating.md").read_text())
    api("GET", "health")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        addresses = {"WEBHOOK_URL": f"http://127.0.0.1:{server.server_port}", **client_variables()}
        subprocess.run([sys.executable, "-c", script], env=os.environ | addresses, check=True)
        yield texts
        for automation in api("POST", "automations/filter").json():
            api("DELETE", f"automations/{automation['id']}")
        server.shutdown()


def test_deployed_runs_say_what_the_commands_say(model, told):
    table = plain_table(kind=["a", "b", "unknown"]).rename(columns={"y": "won/lost"})
    library.vet(table, target="won/lost").save("recipe")
    saved((table.to_csv(index=False) + "1,red,yes,a,too,many\n").encode(), "ragged.csv")
    task = {"task.json": json.dumps({"question": "Total?"}), "context/sales.csv": "id,amount\n1,5\n"}
    folder_of(task, "input/task_1")
    folder_of({"gold.csv": "total\n5\n"}, "output/task_1")
    model.otherwise = Fails(401, "no such key")
    with serving():
        assert [
            [schedule["active"] for schedule in deployment(name)["schedules"]] for name in ("apply", "benchmark")
        ] == [[False]] * 2
        review = start("readiness", file=" ragged.csv ", target="won/lost", review=True, out="out")
        bench = start("benchmark", dataset_dir="input", model="scripted", out="bench", called="nightly-check")
        drift = start("apply", readiness_dir="recipe", file=saved(table.assign(kind="z", extra=1), "new.csv").name)

        message = reaches(bench, "Failed")["message"]
        assert all(part in message for part in ("refused the key", "no score", "“Resume” = bench"))
        assert ("benchmark-scores" in shown(bench), Path("bench/scores.json").exists()) == (False, False)
        until(lambda: f"which Resume takes, is {Path('bench').absolute()}" in log_of(bench))

        assert "kind" in reaches(drift, "Failed")["message"]
        record = loaded(next(Path("artifacts").glob("apply-*/run.json")))
        assert (record["status"], record["validation"]["failed_columns"]) == ("failed", ["kind"])
        assert "'extra'" in shown(drift)["run-summary"]
        assert not list(Path(os.environ["PREFECT_HOME"]).glob("storage/*"))

        keys = reaches(review, "Suspended")["state_details"]["run_input_keyset"]
        form = json.loads(api("GET", f"flow_runs/{review}/input/{keys['schema']}").text)["properties"]
        assert "disguised_missing:kind:guess" in json.dumps(form["accept"])
        second = datavet("research", "new.csv", "--out", "out")
        assert (second.returncode, f"taken by the run {review}" in second.stderr) == (2, True)
        answer = {"choice": "approve", "accept": ["disguised_missing:kind:guess"]}
        api("POST", f"flow_runs/{review}/resume", run_input=answer)
        reaches(review, "Completed")
    assert "disguised_missing:kind:guess" in Path("out/choices.yaml").read_text().partition("#-")[0]
    assert "402" in shown(review)["run-summary"]
    names = [api("GET", f"flow_runs/{run_id}").json()["name"] for run_id in (review, bench)]
    assert names == ["ragged.csv · won/lost", "nightly-check"]
    until(lambda: len(told) >= 2)
    assert all(re.search(pattern, "\n".join(told)) for pattern in ("new.csv is Failed.*:kind", "won/lost is Suspended"))


@pytest.mark.parametrize("whose", ["local", "the user's"])
def test_a_command_finishes_with_its_result_when_the_server_dies(model, monkeypatch, whose):
    api("GET", "health")
    server = recorded_server()

    def after_killing_the_server(_):
        server.process().kill()
        return call("answer", sql="SELECT count(*) AS plants FROM garden")

    model.otherwise = after_killing_the_server
    with monkeypatch.context() as patch:
        if whose != "local":
            patch.setenv("PREFECT_API_URL", f"{server.url}/api")
        done = datavet(
            "ask", f"How many, by {whose}?", saved(garden(), "garden.csv"), "--model", "scripted", "--out", "out"
        )
    assert (done.returncode, "200" in done.stdout) == (0, True), done.stderr
    assert (done.stderr.count("Warning"), len(done.stderr.splitlines()) < 12) == (1, True), done.stderr
    assert datavet("pending").returncode == 0
    assert state_of(loaded("out/run.json")["id"])["type"] == "COMPLETED"


def test_cancelling_ends_a_run_and_its_sandbox_also_after_its_serve_was_killed(model):
    model.will(call("execute_python", code="open('started', 'w'); import time; time.sleep(600)"))
    saved(garden(), "garden.csv")
    # A server that `serve` had to start would be among its children, and rightly outlives the run.
    api("GET", "health")
    with serving(cold=True) as command:
        run_id = start("ask", question="How tall?", paths=["garden.csv"], model="scripted")

        def family():
            children = psutil.Process(command.process.pid).children(recursive=True)
            return any(Path(f"/proc/{child.pid}/cwd/started").exists() for child in children) and children

        processes = until(family)
        command.process.kill()
    with serving():
        api("POST", f"flow_runs/{run_id}/set_state", state={"type": "CANCELLING"})
        reaches(run_id, "Cancelled", 40)
        until(
            lambda: all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes),
            30,
        )


def test_a_run_removes_what_a_killed_one_left_and_keeps_the_cache_within_its_limit(monkeypatch):
    folder_of({"run/clean.csv": "a,b", ".in-use": ""}, ".partial-k1ll3d00")
    os.utime(".partial-k1ll3d00", (0, 0))
    monkeypatch.setenv("DATAVET_CACHE", "cache")
    monkeypatch.setenv("DATAVET_MAX_CACHE_MB", "0")
    assert datavet("research", saved(garden(seed=61)), "--approve-all", "--out", "out").returncode == 0
    assert (list(Path().glob(".*")), [path for path in Path("cache").rglob("*") if path.is_file()]) == ([], [])
    assert "Prefect's database keeps" in datavet("cache", "--clear").stdout


def test_a_waiting_run_that_is_deleted_gives_up_its_output_and_its_data():
    saved(garden(seed=62), "garden.csv")
    with serving():
        run_id = start("research", file="garden.csv", out="out")
        reaches(run_id, "Suspended")
    inside = datavet("research", "garden.csv", "--approve-all", "--out", "out/inner")
    assert (inside.returncode, "taken by the run" in inside.stderr) == (2, True)
    api("DELETE", f"flow_runs/{run_id}")
    assert datavet("cache", "--clear").returncode == 0
    assert not Journal(run_id).was_saved
    assert datavet("research", "garden.csv", "--approve-all", "--out", "out").returncode == 0

import os
import resource
import signal
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from datavet.settings import cache_folder
from tests.support.commands import Running, datavet, until
from tests.support.readiness import AGENTS
from tests.support.research import garden, loaded
from tests.support.scripted import Fails, call
from tests.support.service import api, in_this_process, state_of
from tests.support.tables import CUSTOMERS, plain_table, saved


def test_a_run_killed_at_each_stage_finishes_from_the_cache_in_the_end():
    command = ("readiness", saved(CUSTOMERS.read_bytes(), "killed.csv"), "--target", "churned", "--out", "out")
    for stages in (["Profiling"], ["Applying the steps"], ["Scoring", "Validating with Great Expectations"]):
        # Started cold, the last run has Great Expectations to import, and so cannot end before it is killed.
        with Running(*command, cold="Scoring" in stages) as run:
            for stage in stages:
                run.says(stage)
            run.process.kill()
        assert not Path("out").exists()
    done = datavet(*command, cold=True)
    assert "did not finish. Its process is gone" in done.stderr
    assert {"read", "detect", "prepare", "validate"} <= set(loaded("out/run.json")["cached_tasks"])
    runs = api("POST", "flow_runs/filter", flow_runs={"name": {"like_": "killed.csv"}}).json()
    assert sorted(run["state_type"] for run in runs) == ["COMPLETED", *["CRASHED"] * 3]


def test_half_written_results_and_lost_or_damaged_files_are_computed_again(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_CACHE", str(tmp_path / "cache"))
    file = saved(garden(seed=31))
    in_this_process("research", file=file, approve_all=True, out="first")
    for at, result in enumerate(sorted(cache_folder("results").iterdir())):
        result.write_bytes(result.read_bytes()[: 50 if at % 2 else None])
    for lost in cache_folder("files").glob("*.parquet"):
        lost.unlink()
    in_this_process("research", file=file, approve_all=True, out="second")
    assert loaded("first/results.json") == loaded("second/results.json")
    for damaged in cache_folder("files").glob("*.csv"):
        damaged.write_bytes(damaged.read_bytes()[:20])
    in_this_process("research", file=file, approve_all=True, out="third")
    assert Path("third/tables/results.csv").read_text() == Path("first/tables/results.csv").read_text()


def test_a_full_disk_gives_a_plain_error_and_no_result():
    """A limit on the size of files makes writes fail as a full disk does."""
    api("GET", "health")
    command = ("readiness", saved(plain_table(3_000, kind=["a", "b", "c"])), "--target", "y", "--out", "out")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (40_000, 40_000))
    # Python would leave half a file of bytecode for the next process.
    full = datavet(*command, cold=True, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (full.returncode, Path("out").exists()) == (1, False)
    assert "no room" in full.stderr
    assert datavet(*command).returncode == 0


def test_after_an_outage_finished_steps_are_not_paid_again(model):
    command = ("readiness", saved(plain_table(kind=["p", "q"])), "--target", "y", "--model", "scripted", "--out", "out")
    model.will(*AGENTS[:2])
    model.otherwise = Fails(503, headers={"Retry-After": "0.01"})
    assert datavet(*command).returncode == 1
    assert len(model.requests) == 2 + 5, "only the client retries"
    model.will(Fails(200, "upstream is down", 503), AGENTS[2])
    assert datavet(*command).returncode == 0
    assert loaded("out/run.json")["model_calls"] == 1


def test_a_waiting_run_whose_process_is_gone_does_not_look_alive():
    with Running("research", saved(garden())) as run:
        run_id = run.waiting_id()
        assert "in use" in datavet("cache", "--clear").stderr
        time.sleep(1)
        run.process.kill()
    assert "No run is waiting" in datavet("pending").stdout
    assert state_of(run_id)["type"] == "CRASHED"
    assert "Start it again" in datavet("decide", run_id, "approve").stderr


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9", "the UI"])
def test_ending_a_command_ends_its_sandbox(model, how):
    api("GET", "health")
    model.will(call("execute_python", code="open('started', 'w'); sum(range(10**12))"))
    with Running("ask", f"Ended by {how}", saved(garden()), "--model", "scripted") as run:
        parent = psutil.Process(run.process.pid)
        [sandbox] = until(
            lambda: [child for child in parent.children() if Path(f"/proc/{child.pid}/cwd/started").exists()]
        )
        if how == "the UI":
            [found] = api("POST", "flow_runs/filter", flow_runs={"name": {"any_": ["Ended by the UI"]}}).json()
            api("POST", f"flow_runs/{found['id']}/set_state", state={"type": "CANCELLED"}, force=True)
        else:
            run.process.send_signal(signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
        assert run.process.wait(60) != 0
        until(lambda: not sandbox.is_running() or sandbox.status() == psutil.STATUS_ZOMBIE, 20)
        assert "Traceback" not in run.text
        assert how != "the UI" or state_of(found["id"])["type"] == "CANCELLED"


def test_commands_that_start_together_on_a_fresh_machine_share_one_server(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    command = ("research", saved(garden()), "--approve-all")
    try:
        with Running(*command) as one, Running(*command) as two, Running(*command, cold=True) as three:
            assert [run.process.wait(280) for run in (one, two, three)] == [0, 0, 0]
            assert sum("Starting a local" in run.text for run in (one, two, three)) == 1
    finally:
        datavet("stop")
    assert len({path.read_text() for path in Path("artifacts").glob("*/results.json")}) == 1
    assert len(list(Path("artifacts").iterdir())) == 3

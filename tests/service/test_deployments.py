import json
import os
from pathlib import Path

import httpx
import psutil
import pytest

from datavet.settings import settings
from datavet_cli.server.local import recorded_server
from datavet_cli.server.ports import HOST, free_port
from tests.support.research import Running, ScriptedTeam, garden, loaded, until
from tests.support.scripted import call
from tests.support.service import api, artifacts_of, deployment, reaches, serving, start, state_of
from tests.support.tables import datavet, plain_table, saved


def test_a_decision_outlives_a_restart_and_a_cleared_cache_and_keys_come_from_a_block(model):
    model.otherwise = ScriptedTeam(conclude=[call("conclude")])
    saved(garden(seed=21), "garden.csv")
    Path("flows").mkdir()
    for theirs in ("flows/__init__.py", "tasks.py"):
        Path(theirs).write_text("raise SystemExit('the wrong package')")
    api("GET", "health")
    with serving() as command:
        kind = api("GET", "block_types/slug/secret").json()["id"]
        [schema, *_] = api("POST", "block_schemas/filter", block_schemas={"block_type_id": {"any_": [kind]}}).json()
        block = api(
            "POST",
            "block_documents/",
            name="openai-api-key",
            data={"value": "sk-from-a-block"},
            block_type_id=kind,
            block_schema_id=schema["id"],
        )
        run_id = start("research", file="garden.csv", model="scripted", fresh=True, out="out")
        reaches(run_id, "Suspended")
        until(lambda: not psutil.Process(command.process.pid).children())
    assert datavet("stop").returncode == datavet("cache", "--clear").returncode == 0
    with serving("--port", port := free_port(HOST, 0)) as command:
        assert f":{port}/" in command.text
        assert [each["id"] for each in json.loads(datavet("pending", "--json").stdout)["runs"]] == [run_id]
        assert datavet("decide", run_id, "approve").returncode == 0
        reaches(run_id, "Completed")
    api("DELETE", f"block_documents/{block.json()['id']}")
    assert model.otherwise.asked["propose"] == 1
    assert loaded("out/results.json")["results"][0]["hypothesis"]["exposure"] == "noise"
    assert loaded("out/run.json")["model_calls"] == len(model.requests)
    assert model.sent_headers[-1]["authorization"] == "Bearer sk-from-a-block"
    assert sorted(each["key"] for each in artifacts_of(run_id)) == ["research-figure-1", "research-report"]
    assert api("GET", f"flow_runs/{run_id}").json()["name"] == "garden.csv"
    private = [*settings().home.iterdir(), *Path("out").glob("*_agent.json")]
    assert not [each for each in private if each.stat().st_mode & 0o077]


def test_the_examples_are_off_and_a_drifted_file_fails_visibly():
    table = plain_table(kind=["a", "b"])
    assert datavet("readiness", saved(table), "--target", "y", "--out", "recipe").returncode == 0
    with serving():
        assert [[each["active"] for each in deployment(name)["schedules"]] for name in ("apply", "benchmark")] == [
            [False]
        ] * 2
        run_id = start("apply", readiness_dir="recipe", file=saved(table.assign(kind="z", extra=1)).name)
        assert "kind" in reaches(run_id, "Failed")["message"]
    [features] = Path("artifacts").glob("apply-*/features.parquet")
    record = loaded(features.with_name("run.json"))
    assert (record["status"], record["validation"]["failed_columns"]) == ("failed", ["kind"])
    assert "'extra'" in record["notes"][0]
    assert "extra" in artifacts_of(run_id)[0]["data"]


def test_cancelling_a_deployed_run_ends_its_sandbox(model):
    model.will(call("execute_python", code="open('started', 'w'); sum(range(10**12))"))
    saved(garden(), "garden.csv")
    with serving() as command:
        run_id = start("ask", question="How tall?", paths=["garden.csv"], model="scripted")

        def busy():
            children = psutil.Process(command.process.pid).children(recursive=True)
            return [each for each in children if each.is_running() and Path(f"/proc/{each.pid}/cwd/started").exists()]

        [sandbox] = until(busy)
        api("POST", f"flow_runs/{run_id}/set_state", state={"type": "CANCELLING"})
        until(lambda: state_of(run_id)["type"] == "CANCELLED")
        until(lambda: not sandbox.is_running() or sandbox.status() == psutil.STATUS_ZOMBIE, 30)


def test_another_address_needs_a_password_which_the_server_then_asks_for(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    refused = datavet("serve", "--host", "0.0.0.0")
    assert (refused.returncode, "PREFECT_SERVER_API_AUTH_STRING" in refused.stderr) == (2, True)
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", "user:password")
    try:
        assert datavet("pending").returncode == 0
        assert httpx.post(f"{recorded_server().url}/api/flow_runs/filter", trust_env=False).status_code == 401
        datavet("stop")
        monkeypatch.delenv("PREFECT_SERVER_API_AUTH_STRING")
        assert "last ran with PREFECT_SERVER_API_AUTH_STRING" in datavet("pending").stderr
    finally:
        datavet("stop")


POSTGRES = os.environ.get("TEST_POSTGRES_URL")


@pytest.mark.skipif(not POSTGRES, reason="TEST_POSTGRES_URL names no database")
def test_a_run_waits_and_finishes_on_postgresql(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFECT_SERVER_DATABASE_CONNECTION_URL", POSTGRES)
    try:
        with Running("research", saved(garden()), "--out", "out") as run:
            assert datavet("decide", run.waiting_id(), "approve").returncode == 0
            assert run.process.wait(120) == 0
        assert not list((tmp_path / "home/prefect").glob("*.db"))
    finally:
        datavet("stop")

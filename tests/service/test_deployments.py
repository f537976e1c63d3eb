import json
from pathlib import Path

import psutil

from datavet.settings import settings
from datavet.storage.local_server import HOST
from datavet_cli.server.ports import free_port
from tests.support.commands import datavet, until
from tests.support.research import ScriptedTeam, garden, loaded
from tests.support.scripted import call
from tests.support.service import api, artifacts_of, reaches, serving, start
from tests.support.tables import saved


def test_a_decision_outlives_a_restart_and_a_cleared_cache_and_keys_come_from_a_block(model):
    model.otherwise = ScriptedTeam(conclude=[call("conclude")])
    saved(garden(seed=21), "garden.csv")
    Path("flows").mkdir()
    for theirs in ("flows/__init__.py", "tasks.py"):
        Path(theirs).write_text("raise SystemExit('the wrong package')")
    api("GET", "health")
    with serving(cold=True) as command:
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
        assert [run["id"] for run in json.loads(datavet("pending", "--json").stdout)["runs"]] == [run_id]
        assert datavet("decide", run_id, "approve").returncode == 0
        reaches(run_id, "Completed")
    api("DELETE", f"block_documents/{block.json()['id']}")
    assert model.otherwise.asked["propose"] == 1
    assert loaded("out/results.json")["results"][0]["hypothesis"]["exposure"] == "noise"
    assert loaded("out/run.json")["model_calls"] == len(model.requests)
    assert model.sent_headers[-1]["authorization"] == "Bearer sk-from-a-block"
    assert sorted(artifact["key"] for artifact in artifacts_of(run_id)) == [
        "research-figure-1",
        "research-figure-2",
        "research-report",
        "run-summary",
    ]
    assert api("GET", f"flow_runs/{run_id}").json()["name"] == "garden.csv"
    private = [*settings().home.iterdir(), *Path("out").glob("*_agent.json")]
    assert not [path for path in private if path.stat().st_mode & 0o077]

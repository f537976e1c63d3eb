"""Ctrl-C, `datavet stop` and a busy database lose no run."""

import asyncio
import math
import os
import re
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from contextvars import copy_context
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx
import pytest
from prefect import get_client
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from streamlit.testing.v1 import AppTest

from datavet.agents.definitions.definition import agent_names
from datavet.approval import Decision
from datavet.settings import private_folder, settings
from datavet.storage.files import write_json
from datavet.storage.journal import Journal
from datavet.storage.local_server import recorded_server, stored_password
from datavet.storage.run_owners import Starter, starters, starting, this_process
from datavet_cli import app
from datavet_cli.app.preferences import Preferences
from datavet_cli.app.stored.runs import runs_in, start_run
from datavet_cli.app.stored.uploads import save_upload
from datavet_cli.app.stored.visitors import delete_visitor_files, visitor_folder, visitor_name
from datavet_cli.server.runner import RecordingRunner
from tasks import liveness
from tests.support.commands import datavet, fork_server, until
from tests.support.research import ScriptedTeam, garden, loaded
from tests.support.scripted import call
from tests.support.service import api, reaches, serving, signed_in, start, state_of
from tests.support.tables import saved

AS_IN_A_TERMINAL = {
    "cold": True,
    "start_new_session": True,
    "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
}
NEVER_STARTS = """
import os, time
if "PREFECT__FLOW_RUN_ID" in os.environ:
    open("starting", "w").close()
    time.sleep(600)
"""
KEY = {"OPENAI_API_KEY": "sk-typed-for-a-study"}


def press_ctrl_c(command):
    os.killpg(command.process.pid, signal.SIGINT)
    command.process.wait(120)


def connected():
    url = f"{recorded_server().url}/api"
    return temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: stored_password()})


@pytest.fixture
def name():
    return visitor_name(None)


@pytest.fixture
def visitor(monkeypatch, name):
    """Return a visitor's folder. Their runs are forks, as those of a forked page are."""
    api("GET", "health")
    datavet("--version")
    interpreter = SimpleNamespace(executable=str(Path(fork_server()).with_name("python")))
    for module in ("runs", "visitors"):
        monkeypatch.setattr(f"datavet_cli.app.stored.{module}.sys", interpreter)
    yield (folder := visitor_folder(name))
    for run in runs_in(folder / "research"):
        if process := run.process:
            process.kill()


def waiting_study(visitor, seed, models=None, keys=None):
    with saved(garden(seed=seed), "garden.csv").open("rb") as file:
        parameters = {"file": str(save_upload(visitor / "research", [file]).file), "out": "out"}
    start_run(visitor / "research", parameters, Preferences(models or {}, {}, None, keys or {}), {})
    run = runs_in(visitor / "research")[0]
    until(lambda: run.question or not run.is_running)
    assert run.question, (run.ending, (run.folder / "errors.log").read_text())
    return run


def shown_hypotheses(name):
    page = AppTest.from_file(str(Path(app.__file__).with_name("page.py")), default_timeout=120)
    page.query_params.update(visitor=name, tab="research")
    assert "Test these" in [button.label for button in page.run().button]
    return [box.label for box in page.checkbox if re.match(r"\W*\d", box.label)]


def test_a_study_on_the_page_waits_through_a_stop_and_needs_its_key_again(visitor, name, model):
    model.otherwise = ScriptedTeam(conclude=[call("conclude")])
    run = waiting_study(visitor, 71, dict.fromkeys(agent_names(), "scripted"), KEY)
    question, run_id = run.question, run.study.id
    split = Journal(run_id).get("arrangement", dict)["split"]
    assert os.getpgid(run.process.pid) != os.getpgid(0), "Ctrl-C of the page would reach it"

    assert datavet("stop").returncode == 0
    until(lambda: not run.process)
    assert datavet("cache", "--clear").returncode == 0
    [shown] = shown_hypotheses(name)
    assert (run.question, "noise" in shown) == (question, True)

    run.decide(1, Decision(choice="approve"))
    until(lambda: not run.process)
    assert "Type OPENAI_API_KEY in the sidebar again" in run.events()[-2]["text"]
    assert (run.question, run.decision_file(1).exists(), state_of(run_id)["name"]) == (question, False, "Suspended")

    run.decide(1, Decision(choice="approve"), KEY)
    until(lambda: not run.process)
    assert [result["hypothesis"]["exposure"] for result in loaded(run.out / "results.json")["results"]] == ["noise"]
    record = loaded(run.out / "run.json")
    assert (record["split"], record["model_calls"], model.otherwise.asked["propose"]) == (split, len(model.requests), 1)
    assert (state_of(run_id)["name"], Journal(run_id).was_saved) == ("Completed", False)
    assert {headers["authorization"] for headers in model.sent_headers} == {"Bearer sk-typed-for-a-study"}
    stored = (path for path in settings().home.rglob("*") if path.is_file() and "ui" not in path.parts)
    assert not [path for path in stored if b"sk-typed-for" in path.read_bytes()]


def test_stop_and_deletion_end_a_waiting_study_with_or_without_its_process(visitor):
    run = waiting_study(visitor, 72)
    run_id, process = run.study.id, run.process
    run.stop()
    assert not run.is_running
    reaches(run_id, "Cancelled")
    assert (process.is_running() and process.status() != "zombie", Journal(run_id).was_saved) == (False, False)

    run = waiting_study(visitor, 72)
    run_id = run.study.id
    run.process.kill()
    until(lambda: not run.process)
    assert run.is_running
    assert delete_visitor_files(visitor)
    assert (visitor.exists(), list(private_folder("waiting").glob(f"{run_id}*"))) == (False, [])
    assert api("POST", "flow_runs/filter", flow_runs={"id": {"any_": [run_id]}}).json() == []


def test_a_study_on_the_page_takes_a_second_round_and_a_decision_from_elsewhere(visitor):
    run = waiting_study(visitor, 73)
    run.decide(1, Decision(choice="regenerate"))
    until(lambda: (question := run.question) and question.round == 2)
    assert "on the page" in datavet("decide", run.study.id, "reject").stdout
    assert "rejected" in until(lambda: run.ending)["result"]["headline"]


def test_ctrl_c_of_serve_while_a_run_starts_crashes_it_and_frees_its_output(tmp_path):
    saved(garden(seed=74), "garden.csv")
    with serving():
        run_id = start("research", file="garden.csv", out="out")
        reaches(run_id, "Suspended")
        until(lambda: run_id not in [starter.run_id for starter in starters()])
    assert datavet("decide", run_id, "reject").returncode == 0
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(NEVER_STARTS)
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    with serving(env=os.environ | {"PYTHONPATH": path}, **AS_IN_A_TERMINAL) as command:
        until(Path("starting").exists)
        assert (state_of(run_id)["name"], Path(".out.claim").exists()) == ("Submitting", True)
        press_ctrl_c(command)
    assert (state_of(run_id)["name"], Path(".out.claim").exists()) == ("Crashed", False)
    assert "did not finish" in command.text
    assert Journal(run_id).was_saved, "a retry needs it"
    api("DELETE", f"flow_runs/{run_id}")
    Journal(run_id).discard()


def test_a_run_of_a_killed_serve_crashes_once_its_process_has_had_time_to_start(monkeypatch):
    flow = api("POST", "flows/", name="taken").json()["id"]
    run_id = api("POST", "flow_runs/", flow_id=flow, state={"type": "PENDING", "name": "Submitting"}).json()["id"]
    alive = Starter(**this_process(run_id).model_dump())
    gone, states = alive.model_copy(update={"started": 0}), []
    for starter, seconds in ((alive, 0), (gone, math.inf), (gone, 0)):
        write_json(starter.path, starter.model_dump(mode="json"))
        monkeypatch.setattr(liveness, "SECONDS_TO_START", seconds)
        with connected():
            list(liveness.mark_abandoned_runs())
        states.append(state_of(run_id)["name"])
    assert (states, gone.path.exists()) == (["Submitting", "Submitting", "Crashed"], False)
    api("DELETE", f"flows/{flow}")


def test_a_run_that_has_just_suspended_outlasts_the_end_of_serve(visitor):
    run = waiting_study(visitor, 75)
    run_id = run.study.id
    run.process.kill()
    flow = api("POST", "flows/", name="working").json()["id"]
    working = api("POST", "flow_runs/", flow_id=flow, state={"type": "RUNNING"}).json()["id"]

    async def on_sigterm():
        runner = RecordingRunner()
        runner._process_manager = SimpleNamespace(flow_run_ids=lambda: {run_id, working})
        runner._cancel_run = AsyncMock()
        async with get_client() as runner._client:
            await runner.cancel_all()
        return [str(cancelled.args[0].id) for cancelled in runner._cancel_run.call_args_list]

    with connected():
        with ThreadPoolExecutor() as pool:
            assert pool.submit(copy_context().run, asyncio.run, on_sigterm()).result() == [working]
        # As after Ctrl-C, which the run's process reports as a crash.
        with suppress(KeyboardInterrupt), starting(run_id):
            api("POST", f"flow_runs/{run_id}/set_state", state={"type": "CRASHED"}, force=True)
            raise KeyboardInterrupt
        list(liveness.mark_abandoned_runs(is_leaving=True))
    api("DELETE", f"flows/{flow}")
    assert state_of(run_id)["name"] == "Suspended"
    until(lambda: not run.process)
    run.decide(1, Decision(choice="reject"))
    assert "rejected" in until(lambda: run.ending)["result"]["headline"]


def test_a_form_waits_for_a_busy_database():
    flow = api("POST", "flows/", name="busy").json()["id"]
    deployment = api("POST", "deployments/", name="busy", flow_id=flow, enforce_parameter_schema=False).json()["id"]
    url = f"{recorded_server().url}/api/deployments/{deployment}/create_flow_run"
    with closing(sqlite3.connect(private_folder("prefect") / "prefect.db", 60)) as writer, ThreadPoolExecutor() as pool:
        writer.execute("BEGIN IMMEDIATE")
        submitted = pool.submit(httpx.post, url, json={"state": {"type": "CANCELLED"}}, **signed_in())
        wait([submitted], 1)
        writer.commit()
    assert submitted.result().status_code == 201
    api("DELETE", f"flows/{flow}")

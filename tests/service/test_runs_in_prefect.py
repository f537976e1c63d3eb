"""What Prefect shows of a run, and what its Pause, Resume and Retry do to a benchmark."""

import json
import os
import threading
from pathlib import Path
from unittest.mock import patch
from uuid import UUID

import pytest
from prefect import get_client
from prefect.flow_engine import run_flow

from datavet.errors import DatavetError
from datavet_cli import deployed
from datavet_cli.server.deployments import _deployment
from tasks.form import FORM
from tasks.reporting import KEEPS_VALUES
from tests.service.test_benchmarks import by_question, dataset
from tests.support.agents import configured
from tests.support.answering import TOTAL
from tests.support.commands import dabench, until
from tests.support.research import loaded
from tests.support.scripted import Fails, call
from tests.support.service import api, artifacts_of, in_this_process, reaches, serving, start, state_of
from tests.support.tables import plain_table, saved

LOOK = call("query", sql="FROM sales")
# What the UI's buttons send.
PAUSE = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}
RETRY = {"type": "SCHEDULED", "name": "AwaitingRetry"}


def press(button, run_id):
    api("POST", f"flow_runs/{run_id}/set_state", state=button, force=True)


def connected(work):
    """Return what `work` gives, in this process and with the local server."""
    with patch.object(deployed, "work", work, create=True):
        return in_this_process("work")


def executed(name, run_id):
    """Return the last state of a deployment's run. It runs in this process, which spares the imports of `serve`'s."""

    def work():
        with get_client(sync_client=True) as client:
            run = client.read_flow_run(UUID(run_id))
        flow = getattr(deployed, name)
        run_flow(flow, run, flow.validate_parameters(run.parameters), return_type="state")

    connected(work)
    return state_of(run_id)


@pytest.fixture
def submit():
    """Return a function that submits a deployment's form, and gives the run's id."""
    made = set()

    def submit(name, **parameters):
        made.add(connected(lambda: _deployment(name).apply()))
        return start(name, **parameters)

    yield submit
    for deployment_id in made:
        api("DELETE", f"deployments/{deployment_id}")


def shown(run_id):
    """Return the latest text of each artifact, without Markdown's escapes."""
    found = sorted(artifacts_of(run_id), key=lambda artifact: artifact["created"])
    return {artifact["key"]: artifact["data"].replace("\\", "") for artifact in found if artifact["type"] == "markdown"}


def latest_failure():
    failed = {"state": {"type": {"any_": ["FAILED"]}}}
    return api("POST", "flow_runs/filter", flow_runs=failed, sort="END_TIME_DESC", limit=1).json()[0]["id"]


def test_a_paused_benchmark_keeps_the_reply_that_was_on_its_way(model):
    dataset("first", "second", "third")
    may_reply = {"first": threading.Event(), "second": threading.Event()}

    def held(request):
        if event := may_reply.get(request["messages"][1]["content"].rpartition("\n")[2]):
            event.wait(120)
        return TOTAL

    model.otherwise = held
    with serving():
        run_id = start("benchmark", dataset_dir="input", model="scripted", out="out", workers=2)
        until(lambda: len(model.requests) == 2)
        press(PAUSE, run_id)
        may_reply["first"].set()
        until(lambda: loaded("out/task_1/trace.json")["finished"])
        api("POST", f"flow_runs/{run_id}/resume")
        may_reply["second"].set()
        reaches(run_id, "Completed")
    assert (len(model.requests), loaded("out/run.json")["model_calls"], loaded("out/scores.json")["mean"]) == (3, 3, 1)


@pytest.mark.parametrize("out", [{}, {"out": "~/bench"}])
def test_a_retried_benchmark_goes_on_from_its_own_answers(model, submit, monkeypatch, out):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    dataset("quick", "broken")
    model.otherwise = by_question(quick=[TOTAL], broken=[LOOK, Fails(400)])
    run_id = submit("benchmark", dataset_dir="input", model="scripted", **out)
    assert executed("benchmark", run_id)["name"] == "Failed"
    [folder] = [path.parent for path in Path().rglob("run.json")]
    assert folder.parent == Path("home" if out else "artifacts/runs")
    summary = shown(run_id)["run-summary"]
    assert summary.startswith("**task_2: ")
    assert "Go on with “Resume” = " in summary

    model.otherwise = by_question(broken=[None, TOTAL])
    press(RETRY, run_id)
    assert executed("benchmark", run_id)["name"] == "Completed"
    assert (model.completions, list(Path().rglob("scores.json"))) == (3, [folder / "scores.json"])


def test_a_retry_keeps_the_cost_limit_and_knows_its_folder_after_another_run_finished_it(model, submit):
    dataset("two")
    price = {"price": {"input": 0, "output": 10_000}, "max_tokens": 100}
    configured("agent_models.yaml", {"defaults": {"model_config": price}})
    model.otherwise = by_question(two=[LOOK, TOTAL])
    given = {"dataset_dir": "input", "model": "scripted", "max_cost": 1.5}
    first = submit("benchmark", **given, out="out")
    for _ in range(2):
        assert "past “Cost limit” 1.5" in executed("benchmark", first)["message"]
        assert model.completions == 1
        press(RETRY, first)
    assert executed("benchmark", submit("benchmark", **given, resume="out"))["name"] == "Completed"
    assert (executed("benchmark", first)["name"], model.completions) == ("Completed", 2)
    assert "Name a new “Output”" in executed("benchmark", submit("benchmark", **given, out="out"))["message"]


def test_a_benchmark_with_no_answer_fails_in_prefect_and_dabench_still_exits_0(model):
    dataset("endless")
    model.otherwise = call("answer", sql="FROM nowhere")
    Path("kit.yaml").write_text("dataset: {root_path: input}\nagent: {model: scripted, max_steps: 1}")
    done = dabench("run-benchmark", "--config", "kit.yaml", "--out", "out")
    assert (done.returncode, "gave no answer to any task" in done.stdout) == (0, True), done.stderr
    record = loaded("out/run.json")
    assert (record["status"], state_of(record["id"])["name"]) == ("failed", "Failed")
    assert (list(shown(record["id"])), Path("out/report.html").exists()) == (["run-summary"], True)


@pytest.mark.parametrize(
    "reply", [call("answer", sql="SELECT count(*) FROM sales"), call("answer", cannot_answer="No data.")]
)
def test_a_model_that_is_wrong_or_declines_completes_its_benchmark(model, reply):
    dataset("hard")
    model.otherwise = reply
    run = in_this_process("benchmark", dataset_dir="input", model="scripted", out="out")
    assert (run.scores.mean, loaded("out/run.json")["status"]) == (0, "completed")


def test_a_run_from_the_form_names_its_fields_in_english_as_the_form_does(submit):
    saved("day,kind,n\n" + "01/02/2024,a,1\n03/04/2024,b,2\n05/06/2024,unknown,3\n" * 10, "days.csv")
    run_id = submit("readiness", file="days.csv", out="out", language="pt-BR")
    assert executed("readiness", run_id)["name"] == "Completed"
    texts = shown(run_id)
    assert ("“Date order”" in texts["run-summary"], "“Accept”" in texts["readiness-findings"]) == (True, True)
    assert "--" not in json.dumps(texts)
    assert "“Date order”" in Path("out/report.html").read_text()


@pytest.mark.parametrize("name", deployed.NAMES)
def test_messages_know_every_field_by_its_title(name):
    fields = connected(lambda: _deployment(name))._parameter_openapi_schema.properties
    assert {key: FORM.controls.get(key) for key in fields} == {key: field["title"] for key, field in fields.items()}


@pytest.mark.parametrize("shares_values", [True, False])
def test_a_failed_run_names_its_task_and_file_and_quotes_cells_only_where_it_may(monkeypatch, shares_values):
    monkeypatch.setattr(KEEPS_VALUES, "is_set", lambda: not shares_values)
    saved(plain_table(), "train.csv")
    saved(b"PK\x03\x04 cut short", "test.xlsx")
    with pytest.raises(DatavetError):
        in_this_process("readiness", file="train.csv", target="y", test="test.xlsx")
    assert "**The run failed in the task “read”, on the file test.xlsx.**" in shown(latest_failure())["run-summary"]
    saved(plain_table().assign(y="Uberaba"), "constant.csv")
    with pytest.raises(DatavetError):
        in_this_process("readiness", file="constant.csv", target="y")
    summary = shown(latest_failure())["run-summary"]
    assert ("“repair-target”" in summary, "constant.csv" in summary) == (True, True)
    assert ("Uberaba" in summary, "--target" in summary) == (shares_values, shares_values)


@pytest.mark.parametrize(
    ("flow", "parameters", "named"),
    [
        ("readiness", {"file": "postgresql://ana:zqsecretqz@127.0.0.1/shop"}, "postgresql://ana@127.0.0.1/shop"),
        ("research", {"file": "absent.csv"}, "absent.csv"),
        ("apply", {"readiness_dir": "nowhere", "file": "absent.csv"}, "nowhere"),
        ("ask", {"question": " ", "paths": ["absent.csv"]}, "absent.csv"),
        ("benchmark", {"dataset_dir": "nowhere"}, "nowhere"),
    ],
)
def test_a_run_that_fails_before_any_task_has_a_summary_too(flow, parameters, named):
    with pytest.raises(DatavetError):
        in_this_process(flow, **parameters)
    summary = shown(latest_failure())["run-summary"]
    assert (summary.startswith("**The run failed"), named in summary, "zqsecretqz" in summary) == (True, True, False)
    assert not list(Path(os.environ["PREFECT_HOME"]).glob("storage/*")), "Its error is stored in our cache."

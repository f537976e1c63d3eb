"""Markers in cells, headers and a key, followed through each flow's success and failure."""

import base64
import json
import os
import tempfile
from pathlib import Path

from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

from datavet.errors import DatavetError, cause_of
from datavet.settings import settings
from datavet.storage.local_server import state_file, stored_password
from tests.support.answering import folder_of
from tests.support.commands import until
from tests.support.readiness import AGENTS
from tests.support.research import garden
from tests.support.scripted import Fails, call
from tests.support.service import api, artifacts_of, in_this_process, tunnel
from tests.support.tables import saved

CELL, COLUMN, HEADER, KEY = "zqcellqz", "zqcolumnqz", "zqheaderqz", "sk-zqkeyqz-0123456789"
REFUSED = Fails(400, f"cannot take {CELL} with the key {KEY}")


def marked_table():
    table = garden(seed=71)
    table["bed"] = table.bed.map({"dry": f"{CELL} dry", "damp": f"{CELL} damp"})
    table.loc[:4, "bed"] = table.bed[:5].str.upper()
    table["noise"] = table.noise.astype(object)
    table.loc[7, "noise"] = CELL
    return table.assign(**{COLUMN: [f"{CELL} {'abc'[row % 3]}" for row in range(len(table))]})


def run_every_flow(model):
    """Return the message of each failure, by the name of the run's output."""
    table, failures = marked_table(), {}
    saved(f"Report of {CELL}\n\n{table.to_csv(index=False)}", "garden.csv")
    saved(table.assign(bed=f"{CELL} new", water=f"{CELL} none"), "drifted.csv")
    saved("hypotheses: [{outcome: height, exposure: bed, contrast: [wet, arid]}]", "unfit.yaml")
    task = {"task.json": json.dumps({"question": "Beds?"}), "context/garden.csv": table.to_csv(index=False)}
    folder_of(task, "input/task_1")
    folder_of({"gold.csv": f"bed\n{CELL} gold\n"}, "output/task_1")
    beds = call("answer", sql="SELECT DISTINCT bed FROM garden")
    cast = call("answer", sql="SELECT bed::INTEGER FROM garden")
    model.otherwise = REFUSED

    def run(flow, out, *replies, **parameters):
        model.script[:] = replies
        try:
            in_this_process(flow, out=out, **parameters)
        except DatavetError as error:
            failures[out] = str(cause_of(error))

    file, agents = {"file": "garden.csv"}, {"model": "scripted", "fresh": True}
    run("readiness", "ready", *AGENTS, **file, **agents, target="fed")
    run("readiness", "ready-refused", **file, model="scripted", target="fed", goal="Another")
    run("apply", "applied.csv", **file, readiness_dir="ready")
    run("apply", "drifted.parquet", file="drifted.csv", readiness_dir="ready")
    run("research", "studied", **file, outcome="height", approve_all=True)
    run("research", "study-unfit", **file, hypotheses="unfit.yaml")
    run("research", "study-refused", **file, model="scripted", approve_all=True)
    run("ask", "asked", cast, beds, question="Which beds?", paths=["garden.csv"], **agents)
    run("ask", "ask-refused", question="Which other beds?", paths=["garden.csv"], model="scripted")
    run("benchmark", "scored", beds, dataset_dir="input", **agents)
    run("benchmark", "unscored", dataset_dir="input", **agents)
    return failures


def content_of(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


def found(places, *markers):
    """Return each place that holds a marker, with the text around it."""
    return {
        (str(place), content[max(at - 150, 0) : at + 80])
        for place, content in places.items()
        for marker in markers
        if (at := content.lower().find(marker.encode())) >= 0
    }


def test_markers_go_only_where_they_were_sent(model, monkeypatch, tmp_path_factory, capfd):
    api("GET", "health")
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Team: {HEADER}")
    monkeypatch.setenv("DATAVET_SEND_VALUES", "false")
    earlier = {run["id"] for run in api("POST", "flow_runs/filter", sort="START_TIME_DESC").json()}
    with (
        tunnel() as (url, sent),
        temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: stored_password()}),
    ):
        failures = run_every_flow(model)

    runs = [run for run in api("POST", "flow_runs/filter", sort="START_TIME_DESC").json() if run["id"] not in earlier]
    until(lambda: api("POST", "task_runs/filter", flow_runs={"id": {"any_": [runs[0]["id"]]}}).json())
    artifacts = {artifact["id"]: str(artifact["data"]) for run in runs for artifact in artifacts_of(run["id"])}
    pictures = {name: data.partition(";base64,")[2] for name, data in artifacts.items()}
    prefect = {
        "requests": b"\n".join(sent),
        **{f"picture {name}": base64.b64decode(data) for name, data in pictures.items()},
        **{path: path.read_bytes() for path in state_file().parent.iterdir() if path.is_file()},
    }
    assert found(prefect, CELL, HEADER, KEY) == set()
    assert found({"model": model.everything_sent().encode()}, CELL, HEADER, KEY) == set()
    assert found(content_of(temporary, os.environ["PREFECT_HOME"]), CELL, COLUMN, HEADER, KEY) == set()
    ours = {**content_of(".", settings().home), "terminal": "".join([*capfd.readouterr(), *failures.values()]).encode()}
    assert found(ours, HEADER, KEY) == set()
    assert list(Path().rglob(".*")) == []

    # Each marker did travel, so the searches above could have found it.
    assert set(failures) == {
        "ready-refused",
        "drifted.parquet",
        "study-unfit",
        "study-refused",
        "ask-refused",
        "unscored",
    }
    assert (len(runs), CELL in failures["ask-refused"], CELL in failures["study-unfit"]) == (11, True, True)
    assert all(found(content_of(out), CELL) for out in ("ready", "studied", "asked", "scored"))
    assert all(text in prefect["requests"] for text in (COLUMN.encode(), b"The output was written, but the file"))
    assert {headers["authorization"] for headers in model.sent_headers} == {f"Bearer {KEY}"}
    assert HEADER not in str(model.sent_headers), "OpenAI's custom headers go only to OpenAI"

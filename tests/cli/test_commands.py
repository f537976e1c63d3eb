"""Whole commands, as processes, against a real Prefect server."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from datavet.storage.local_server import recorded_server
from tests.support.commands import datavet
from tests.support.readiness import OUTPUTS
from tests.support.research import loaded
from tests.support.service import api, artifacts_of
from tests.support.tables import CUSTOMERS, ROOT, parquet, plain_table, saved


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """The README's first command, in a folder whose own `flows` and `tasks` are on the path."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "data").symlink_to(ROOT / "data")
    (folder / "flows").mkdir()
    for name in ("tasks.py", "flows/__init__.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    command = re.search(
        r"^uv run datavet (readiness .*)$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE
    )[1]
    env = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}
    done = datavet(*shlex.split(command), cold=True, cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return done, next((folder / "artifacts").iterdir())


def test_readiness_writes_every_file_and_says_where(first_run):
    done, out = first_run
    assert {path.name for path in out.iterdir()} == OUTPUTS
    assert all(loaded(path)["format"] >= 1 for path in out.glob("*.json"))
    assert "Target leakage in leaving_reason" in done.stdout
    assert out.name in done.stdout
    assert "Looking for faults" in done.stderr
    run = loaded(out / "run.json")
    assert (run["status"], run["model_calls"], set(run["decided_by"].values())) == ("completed", 0, {"rules"})


def test_the_server_has_the_run_and_its_artifacts(first_run):
    run_id = loaded(first_run[1] / "run.json")["id"]
    artifacts = {artifact["key"]: artifact["data"] for artifact in artifacts_of(run_id)}
    assert "Target leakage" in artifacts["readiness-findings"]
    assert "parse_numbers" in artifacts["readiness-recipe"]
    assert artifacts["readiness-charts"].startswith("data:image/svg+xml")


def test_apply_passes_then_names_drift_and_still_writes(first_run):
    assert datavet("apply", first_run[1], CUSTOMERS, "--out", "same.csv").returncode == 0
    assert datavet("apply", first_run[1], CUSTOMERS, "--out", "same.csv").returncode == 2
    drifted = saved(CUSTOMERS.read_text(encoding="utf-8").replace("Premium", "Platinum"))
    done = datavet("apply", first_run[1], drifted, "--out", "new.parquet")
    assert (done.returncode, len(parquet("new.parquet"))) == (1, 1230)
    assert "Failed: plan" in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tabel.csv", "--target", "y"], "Did you mean 'table.csv'"),
        (["table.csv", "--target", "Z"], "no column 'Z'"),
        (["empty.csv", "--target", "y"], "no rows"),
        (["table.csv", "--target", "y", "--out", "."], "never overwritten"),
        (["table.csv", "--target", "y", "--model", "gpt-5"], "OPENAI_API_KEY"),
        (["table.csv", "--target", "y", "--decimal", ";"], "--decimal takes"),
        (["table.csv", "--target", "y", "--accept", "outlier:x"], "Did you mean 'outliers:x'"),
        (["table.csv", "--target", "y", "--refuse", "outliers:color"], "Did you mean 'colour'"),
        (["table.csv", "--target", "y", "--choices", "nowhere.yaml"], "nowhere.yaml"),
    ],
)
def test_bad_input_exits_2_before_any_server_starts(arguments, message, tmp_path, monkeypatch):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))
    saved(plain_table(), "table.csv")
    saved("x,y\n", "empty.csv")
    done = datavet("readiness", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not (tmp_path / "home/prefect").exists()


def test_options_accept_and_refuse_and_a_key_that_names_no_finding_exits_2():
    table = saved(plain_table(rent=[0, *range(800, 1100, 10)], fee=["€5", "€7"]))
    choices = saved("columns: {gone: {use: false}}", "choices.yaml")
    options = ["--accept", "disguised_missing:rent", "--refuse", "numeric_as_text:fee", "--choices", choices]
    done = datavet("readiness", table, "--target", "y", *options, "--out", "out")
    assert (done.returncode, "no column 'gone'" in done.stderr) == (0, True)
    clean = parquet("out/clean.parquet")
    assert (clean["rent"].min(), clean["fee"][0]) == (800, "€5")
    done = datavet("readiness", table, "--target", "y", "--accept", "disguised_missing:x", "--out", "never")
    assert (done.returncode, Path("never").exists()) == (2, False)
    assert "Did you mean 'disguised_missing:rent'" in done.stderr


def test_a_users_own_server_that_is_down_is_named(monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{unused.getsockname()[1]}/api")
        done = datavet("readiness", saved(plain_table()), "--target", "y")
    assert done.returncode == 2
    assert "does not answer" in done.stderr


def test_profile_prints_json_without_a_path():
    done = datavet("profile", saved("n,when\n1,2024-01-02\n,2024-03-04\n", "a table.csv"), "--json")
    assert json.loads(done.stdout) == {
        "format": 1,
        "rows": 2,
        "columns": [
            {"name": "n", "type": "integer", "missing": 1, "distinct": 1, "min": 1, "max": 1},
            {"name": "when", "type": "date", "missing": 0, "distinct": 2, "min": "2024-01-02", "max": "2024-03-04"},
        ],
        "notes": [],
    }


@pytest.mark.parametrize("arguments", [["--help"], ["profile", CUSTOMERS]])
def test_light_commands_import_nothing_heavy(arguments):
    done = datavet(*arguments, cold=True, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "typer" in done.stderr
    assert not re.search(r"\| +(prefect|pandas|sklearn)$", done.stderr, re.MULTILINE)


def test_our_packages_hide_none_of_a_users(tmp_path):
    (tmp_path / "flows").mkdir()
    saved("MINE = 1", "flows/theirs.py")
    saved("MINE = 2", "tasks.py")
    code = "import flows.theirs, tasks; print(flows.theirs.MINE, tasks.MINE)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "1 2\n"


def test_stop_ends_the_server():
    api("GET", "health")
    server = recorded_server()
    assert "Stopped" in datavet("stop").stderr
    assert not server.process()
    assert "not running" in datavet("stop").stderr


def test_the_readmes_other_commands_run():
    Path("data").symlink_to(ROOT / "data")
    _, *others = re.findall(r"(?m)^uv run datavet (.*)$", (ROOT / "README.md").read_text(encoding="utf-8"))
    # `stop` gets a data folder of its own, so that the other tests keep their server.
    homes = [{"DATAVET_HOME": "elsewhere"} if other == "stop" else {} for other in others]
    assert [
        datavet(*shlex.split(other), cold=True, env=os.environ | home).returncode
        for other, home in zip(others, homes, strict=True)
    ] == [0] * 3

"""The commands on a real PostgreSQL."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import pandas as pd

import datavet as library
from tests.support.commands import datavet
from tests.support.postgres import execute, needs_postgres, new_database
from tests.support.scripted import call
from tests.support.service import api, deployment, reaches, serving

ROWS = (
    "SELECT n, n * 7 % 23 + 0.5 AS size, (n % 31 + 50) || ' kg' AS load, n * 5 % 11 AS late FROM generate_series({}) n"
)


@needs_postgres
def test_runs_follow_the_rows_and_no_password_is_stored():
    address = new_database(f"CREATE TABLE orders AS {ROWS.format('1, 200')}")

    def run(out):
        done = datavet("readiness", address, "--table", "orders", "--out", out, "--verbose")
        assert (done.returncode, urlsplit(address).password in done.stdout + done.stderr) == (0, False), done.stderr
        return json.loads(Path(out, "run.json").read_text())

    assert (run("first")["cached_tasks"], "detect" in run("second")["cached_tasks"]) == ([], True)
    execute(address, f"INSERT INTO orders {ROWS.format('201, 230')}")
    assert run("third")["rows"] == {"read": 230, "clean": 230}

    done = datavet("apply", "first", address, "--query", "SELECT * FROM orders WHERE n > 200", "--out", "new.parquet")
    assert (done.returncode, pd.read_parquet("new.parquet")["load"][0]) == (0, 65), done.stderr
    assert datavet("export", "first", "--out", "clean.sql").returncode == 0
    with duckdb.connect() as bare:
        bare.execute("CREATE VIEW raw AS SELECT '1' AS n, '2.5' AS size, '61 kg' AS load, '3' AS late")
        assert bare.sql(Path("clean.sql").read_text()).fetchall() == [(1, 2.5, 61, 3)]

    done = datavet("research", address, "--outcome", "late", "--approve-all", "--out", "study")
    assert done.returncode == 0, done.stderr
    missing = datavet("profile", address, "--table", "order")
    assert (missing.returncode, "It has: 'orders'" in missing.stderr) == (2, True)

    files = [
        path for folder in (Path(), Path(os.environ["DATAVET_HOME"])) for path in folder.rglob("*") if path.is_file()
    ]
    assert any(file.suffix == ".db" for file in files)
    assert [file for file in files if urlsplit(address).password.encode() in file.read_bytes()] == []


@needs_postgres
def test_a_scheduled_rerun_sees_new_rows(model, monkeypatch):
    address = new_database(f"CREATE TABLE orders AS {ROWS.format('1, 20')}")
    model.will(call("answer", sql="SELECT count(*) AS orders FROM orders"))
    assert library.ask("How many orders?", address, model="scripted", out="asked").table["orders"][0] == 20
    assert not [file for file in Path("asked").iterdir() if urlsplit(address).password in file.read_text()]
    execute(address, f"INSERT INTO orders {ROWS.format('21, 23')}")
    monkeypatch.setenv("PGPASSWORD", urlsplit(address).password)
    api("GET", "health")
    with serving():
        known = deployment("rerun")["id"]
        now, parameters = datetime.now(UTC), {"ask_dir": "asked", "out": "daily"}
        daily = {"interval": 86_400, "anchor_date": (now + timedelta(seconds=1)).isoformat()}
        [made] = api("POST", f"deployments/{known}/schedules", [{"schedule": daily, "parameters": parameters}]).json()
        try:
            # The server's own scheduler does the same, but only every few seconds.
            api("POST", f"deployments/{known}/schedule", start_time=now.isoformat(), min_runs=1, max_runs=1)
            run = api("POST", "flow_runs/filter", deployments={"id": {"any_": [known]}}, sort="EXPECTED_START_TIME_ASC")
            reaches(run.json()[0]["id"], "Completed")
        finally:
            api("DELETE", f"deployments/{known}/schedules/{made['id']}")
    assert [path.read_text() for path in Path("daily").glob("*/prediction.csv")] == ["orders\n23\n"]
    assert len(model.requests) == 1

"""SQL and Great Expectations agree, and it shows if they do not."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.readiness.stages import StageRunner
from datavet.recipes.apply import replay
from datavet.recipes.suite import confirmation, counting, grouping, gx_calls
from datavet.recipes.suite.confirmation import confirm
from datavet.recipes.suite.run_suite import run_expectations
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import Run, plain_table, saved


def table(seed):
    return plain_table(
        seed=seed,
        visits=lambda table, chance: chance.poisson(1, len(table)),
        member=[True, False, False],
        score=lambda table, chance: table["x"].where(chance.random(len(table)) > 0.1).round(),
    ).astype({"member": bool})


@pytest.fixture(scope="module")
def run():
    return Run(table(0), None)


def replayed(run, later):
    source = read_input(saved(later), ReadOptions())
    return replay(run.recipe_file, run.validation.files["suite.json"].path, source, ReadOptions(), ".parquet")


@pytest.mark.parametrize("spoiled", [0, 3, 60, 400])
def test_sql_finds_what_great_expectations_finds_in_every_row(run, spoiled):
    later = table(1)
    later.loc[: spoiled - 1, ["x", "colour", "visits", "member", "score"]] = 95.5, "pink", -1, True, np.nan
    result = replayed(run, later)
    checks = [check for check in result.validation.checks if check.expectation]
    outcomes = gx_calls.validate(dict(later.items()), [check.expectation for check in checks])
    theirs = [(outcome["unexpected_count"], outcome["success"]) for outcome in outcomes]
    assert [(check.unexpected, check.success) for check in checks] == theirs
    assert bool(result.validation.failed) == bool(spoiled)
    confirmed = confirm(result.counts)
    assert (confirmed.expectations, confirmed.warnings) == (len(checks), [])


def test_a_run_confirms_its_clean_table_and_its_test_table():
    days = {"day": pd.date_range("2020-01-01", periods=400).date, "at": ["10:30:00", "11:45:00", None]}
    verified = Run(plain_table(**days), test=plain_table(seed=1, **days).assign(x=500)).validation
    confirmed = confirm(verified.counts)
    assert (confirmed.expectations, confirmed.warnings) == (2 * verified.expectations, [])


def test_long_integers_and_endless_bounds_are_confirmed():
    kwargs = [{"max_value": 1e17}, {"min_value": 1e17, "max_value": float("inf")}, {"value_set": [1e17, 0.5]}]
    expectations = [
        {"type": counting.IN_SET if "value_set" in more else counting.BETWEEN, "kwargs": {"column": "code", **more}}
        for more in kwargs
    ]
    with database() as db:
        db.run(f"CREATE TABLE cells AS SELECT i AS __line, {10**17 - 1} + i AS code FROM range(9) t(i)")
        checks, counts = run_expectations(frame_of(db, "cells"), expectations)
    assert [check.unexpected for check in checks] == [7, 1, 8]
    assert confirm([counts]) == confirmation.Confirmation(expectations=3)


@pytest.mark.parametrize(
    ("module", "name", "fault"),
    [
        (counting, "_is_expected", lambda value, expectation: True),
        (grouping, "_bounds", lambda expectations: []),
        (sys.modules[run_expectations.__module__], "most_unexpected", lambda rows, mostly: rows),
    ],
)
def test_a_fault_in_counting_grouping_or_the_verdict_is_a_failed_check(run, monkeypatch, module, name, fault):
    later = table(1)
    later.loc[:59, "x"] = 955
    monkeypatch.setattr(module, name, fault)
    result = replayed(run, later)
    confirmed = confirm(result.counts)
    assert any(warning.startswith("'x': Great Expectations and SQL disagree") for warning in confirmed.warnings)
    failed = result.confirmed_by(confirmed).validation.failed
    assert ("x", "agreement") in {(check.column, check.check) for check in failed}


def test_a_confirmation_that_fails_says_so(run, monkeypatch):
    result = replayed(run, table(1))
    monkeypatch.setenv("DATAVET_STRICT", "false")
    monkeypatch.setattr(confirmation, "validate", lambda *arguments, **more: [{"success": False}])
    confirmed = confirm(result.counts)
    assert confirmed.expectations == 0
    assert "Validation by Great Expectations failed" in result.confirmed_by(confirmed).report.notes[-1]


SCRIPT = """
import json, sys
from pathlib import Path
from datavet.readiness.stages import StageRunner
from datavet.recipes.apply import replay
from datavet.system import worker
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input

recipe, suite, table = map(Path, sys.argv[1:])
checks = replay(recipe, suite, read_input(table, ReadOptions()), ReadOptions(), ".csv").validation.checks
print(json.dumps([len(checks) > 10, "great_expectations" in sys.modules, len(worker._workers)]))
"""


def test_counting_neither_imports_nor_starts_great_expectations(run):
    files = run.recipe_file, run.validation.files["suite.json"].path, run.path
    done = subprocess.run([sys.executable, "-c", SCRIPT, *files], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [True, False, 0]


def test_a_disagreement_is_a_failed_check_of_a_readiness_run(monkeypatch):
    monkeypatch.setattr(StageRunner, "confirms_validation", True)
    assert Run(plain_table(), None).verdict.status == "ready"
    judge = confirmation.validate

    def contrary(*arguments, **more):
        return [outcome | {"unexpected_index_list": [0]} for outcome in judge(*arguments, **more)]

    monkeypatch.setattr(confirmation, "validate", contrary)
    run = Run(plain_table(), None)
    assert (run.verdict.status, json.loads(run.files["validation.json"].text())["success"]) == (
        "ready_with_issues",
        False,
    )

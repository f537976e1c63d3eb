"""A long table is read where it lies, and the results of its queries are kept. Here every table counts as long."""

import os
import pickle
from pathlib import Path

import pandas as pd
import pytest

from datavet.db import frame as frames
from datavet.db.column_stats import count_values
from datavet.db.database import Database, database
from datavet.db.frame import open_frame
from datavet.readiness.checks.contract import contract_of
from datavet.readiness.checks.validation import validate
from datavet.readiness.planning.preparation import prepare, write_clean, write_features
from datavet.readiness.rules.engine import detect
from datavet.readiness.scoring.baseline import score
from datavet.readiness.split import split_table
from datavet.system import progress
from datavet.tables.stored import read_input, store_query, type_table
from tasks.caching import using_cache
from tests.support.tables import CUSTOMERS, Run, parquet, plain_table

CHOICES = "columns: {plan: {missing: [basic]}}"


@pytest.fixture
def long(monkeypatch, tmp_path):
    """Make tables long from now on, in an empty cache. Returns the list of the queries that follow."""

    def begin():
        queries, rows = [], Database.rows
        monkeypatch.setenv("DATAVET_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(frames, "MOST_ROWS_COPIED", 0)
        monkeypatch.setattr(Database, "rows", lambda db, sql: queries.append(sql) or rows(db, sql))
        return queries

    return begin


def results(run):
    files = run.prepared.files | run.features | run.validation.files
    texts = {name: files[name].text() for name in ("recipe.json", "suite.json", "validation.json")}
    tables = {name: parquet(file.path).to_csv() for name, file in files.items() if name.endswith(".parquet")}
    return {"findings": run.evaluation.findings, **texts, **tables}


def counts(columns, name="a", where="true"):
    with database() as db:
        frame = open_frame(db, store_query(db, f"SELECT i AS __line, {columns} FROM range(6) t(i)").path)
        column = frame.columns[name]
        return count_values(frame.where(where.format(column), column), column).values


def counted(queries):
    return sum("GROUP BY" in query for query in queries)


def test_a_run_after_a_changed_choice_asks_less_and_equals_a_first_run(long):
    columns = ["signed_up", "plan", "parcel_weight", "age", "income", "support_calls", "churned"]
    table = pd.read_csv(CUSTOMERS, dtype=str, keep_default_na=False, usecols=columns).head(300)
    expected = results(Run(table, "churned", choices=CHOICES))
    queries = long()
    before = results(Run(table, "churned"))
    first = sum("MATERIALIZED" in query for query in queries)
    queries.clear()
    assert results(Run(table, "churned", choices=CHOICES)) == expected != before
    assert 0 < sum("MATERIALIZED" in query for query in queries) <= first / 3


def test_a_result_outlasts_a_change_to_another_column_but_not_to_its_own(long):
    queries = long()
    assert counts("i % 2 AS a, i AS b") == counts("i % 2 AS a, -i AS b") == {0: 3, 1: 3}
    assert counted(queries) == 1
    assert counts("(i = 5)::BIGINT AS a, -i AS b") == {0: 5, 1: 1}


def test_swapped_headers_are_told_apart(long):
    long()
    later = []
    for columns in ("i AS a, -i AS b", "i AS b, -i AS a"):
        with database() as db:
            frame = open_frame(db, store_query(db, f"SELECT i AS __line, {columns} FROM range(6) t(i)").path)
            a, b = frame.columns["a"], frame.columns["b"]
            later.append(frame.count(f"{a} > {b}", a, b))
    assert later == [5, 0]


@pytest.mark.parametrize("asked", [{"group": "site", "accept": ["all"]}, {"time": "day"}, {"target": None}], ids=str)
def test_a_long_table_is_split_and_repaired_as_a_short_one(long, asked):
    table = plain_table(200, site=range(30), day=pd.date_range("2024-01-01", periods=50), size=["1 kg", "2 kg", "?"])
    table = pd.concat([table, table[:9]])
    expected = results(Run(table, **asked))
    long()
    assert results(Run(table, **asked)) == expected


def test_a_cell_that_looks_like_a_made_up_name_is_told_from_another(long):
    long()
    cells = "'\"' || chr(9) || (700 + i // 4) || '\"' AS a"
    assert [counts(cells, where=f"{{}} = '\"\t{each}\"'") for each in (700, 701)] == [{'"\t700"': 4}, {'"\t701"': 2}]


def test_a_fresh_run_reuses_only_its_own_results(long):
    queries = long()
    counts("i AS a")
    with using_cache(fresh=True):
        counts("i AS a")
        counts("i AS a")
    assert counted(queries) == 2


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize("content", [b"", b"\x80\x04\x95", b"text", b"I1x\n.", pickle.dumps(MakesAFolder())])
def test_a_damaged_result_is_computed_again_and_runs_nothing(long, content):
    long()
    expected = counts("DATE '2024-01-01' + (i % 2)::INT AS a")
    [kept] = Path("cache").rglob("*.summary")
    kept.write_bytes(content)
    assert counts("DATE '2024-01-01' + (i % 2)::INT AS a") == expected
    assert not Path("made").exists()


def test_each_stage_that_reads_every_row_says_how_far_it_has_come(monkeypatch):
    shares = []
    monkeypatch.setattr(progress._LOGGER, "info", lambda *_, extra: shares.append(extra["share"]))

    def reporting(stage, *arguments):
        shares.clear()
        result = stage(*arguments)
        assert (shares == sorted(shares), 0.5 <= max(shares, default=0) <= 1) == (True, True), stage
        return result

    run = Run(plain_table(200, size=["1 kg", "2 kg", "?"]))
    source = reporting(read_input, run.path, run.inputs.reading)
    reporting(type_table, source.text, run.inputs.reading)
    reporting(split_table, run.table, run.split.target)
    reporting(detect, run.table, run.split)
    reporting(write_clean, run.table, run.split, run.evaluation, run.plan)
    reporting(prepare, run.table, run.split, run.evaluation, run.plan)
    reporting(write_features, run.split, run.evaluation.meanings, run.plan.steps, None)
    reporting(contract_of, run.prepared, run.split, run.evaluation)
    reporting(validate, run.prepared, run.features, run.contracted, run.split, run.evaluation, run.inputs.reading)
    reporting(score, run.prepared, run.split, run.evaluation)

"""The exported SQL gives the clean table in a bare DuckDB."""

import duckdb
import jinja2
import pandas as pd
import pytest

from datavet.recipes.export import export_sql
from datavet.recipes.recipe import read_recipe
from tests.support.release import FORMAT_1
from tests.support.tables import CUSTOMERS, Run, parquet, plain_table, saved


def exported(sql, path):
    with duckdb.connect() as connection:
        connection.read_csv(str(path), all_varchar=True, header=True).create_view("raw")
        assert len(connection.extract_statements(sql)) == 1
        return connection.sql(sql).df()


def check(run):
    sql = export_sql(run.prepared.recipe())
    pd.testing.assert_frame_equal(exported(sql, run.path), run.output("clean"))
    assert jinja2.Template(sql).render() == sql.removesuffix("\n")
    return sql


@pytest.mark.parametrize(("target", "accept"), [("churned", []), (None, ["all"])])
def test_the_sample(target, accept):
    assert "-- age: Treat 999 as missing." in check(Run(CUSTOMERS, target, accept=accept))


def test_names_and_cells_that_mean_something_in_sql_or_jinja():
    columns = {
        "cell": [f"{number} kg" for number in range(50, 99)],
        "total": [f"${low}K-${low + 17}K" for low in range(20, 67)],
        'say "a"\nor b': ["It's {{ x }}", "it's {{ x }}", "It's {{ x }}", "-- {% no"],
        "": [f"{number} March 2024" for number in range(1, 24)],
    }
    check(Run(plain_table(**columns), accept=["all"]))


def test_units_in_another_script_are_told_apart():
    run = Run(plain_table(load=[*(f"{number} кг" for number in range(50, 99)), "3 шт"]), accept=["all"])
    check(run)
    assert run.output("clean")["load"][0] == 50


def test_empty_rows_and_totals_are_left_out():
    check(Run(saved("shop;sold\nash;1,5\n;\nelm;2,25\nfir;4\nTotal;7,75\n"), None))


def test_a_recipe_of_the_first_release():
    ours = exported(export_sql(read_recipe(FORMAT_1 / "run")), FORMAT_1 / "parcels.csv")
    pd.testing.assert_frame_equal(ours, parquet(FORMAT_1 / "run/clean.parquet"))


@pytest.mark.parametrize("first", ["x", "Size {{cm}}"])
def test_a_column_is_found_under_its_own_name_or_else_under_a_renamed_header(first):
    table = plain_table(40)
    run = Run(table.rename(columns={"x": first}), None, choices="rename: {'Size {{cm}}': x}")
    sql = jinja2.Template(export_sql(run.prepared.recipe())).render()
    renamed = table.rename(columns={"x": "size  {{CM}}"})
    for later in (table, renamed.iloc[:, ::-1], table.assign(**{"Size {{cm}}": 0}).iloc[:, ::-1]):
        pd.testing.assert_frame_equal(exported(sql, saved(later, "later.csv")), run.output("clean"))
    with pytest.raises(duckdb.BinderException):
        exported(sql, saved(table.drop(columns="x"), "later.csv"))

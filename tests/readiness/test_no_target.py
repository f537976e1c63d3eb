"""A table with nothing to predict."""

import pandas as pd
import pytest

from tests.support.tables import CUSTOMERS, Run, plain_table


@pytest.fixture(scope="module")
def run():
    return Run(CUSTOMERS, None)


def test_the_table_is_cleaned_and_nothing_speaks_of_a_target(run):
    assert run.states["disguised_missing:age"] == {"fixed"}
    assert set(run.prepared.files) == {"clean.parquet", "changes.parquet", "recipe.json"}
    assert {each["state"] for each in run.content["findings"] if each["kind"] == "missing_values"} == {"noted"}
    assert (run.content["score"], run.validation.failures) == (None, ())
    page = run.report.files["report.html"].text().partition("<body>")[2].lower()
    assert [word for word in ("feature", "target", "baseline", "training") if word in page] == []


def test_apply_cleans_every_row_and_guards_the_file(run):
    table = pd.read_csv(CUSTOMERS, dtype=str, keep_default_na=False)
    output, failed = run.apply(table)
    assert not failed
    assert output.drop_duplicates(ignore_index=True).equals(run.output("clean"))
    assert (len(output), run.apply(table.assign(age="75"))[1]) == (len(table), {"age"})


def test_a_row_counter_may_go_on_counting():
    table = plain_table(n=range(400))
    assert not Run(table, None).apply(table.assign(n=range(400, 800)))[1]


@pytest.mark.parametrize("table", [plain_table(1), plain_table(3)[["x"]], plain_table(30, n=range(30))[["n"]]])
def test_any_table_can_be_checked(table):
    assert Run(table, None).content["status"] == "ready"

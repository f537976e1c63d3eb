"""Great Expectations itself gives the verdict that datavet gives."""

import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.recipes.suite.gx_calls import great_expectations
from tests.support.tables import Run, plain_table


def table(rows, seed):
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.random.default_rng(seed).integers(0, 9e6, rows), "s")
    return plain_table(rows, seed).assign(day=days.date, moment=days)


@pytest.fixture(scope="module")
def run():
    return Run(table(400, 0), None)


@pytest.mark.parametrize("shifted", [0, 25, 200])
def test_a_later_file_fails_on_the_same_columns(run, shifted):
    later = table(400, 1)
    later.loc[: shifted - 1, ["x", "day"]] = 900, pd.Timestamp("1990-01-01").date()
    clean, failed = run.apply(later)
    context = great_expectations().get_context(mode="ephemeral")
    suite = datavet.load_suite(run.validation.files["suite.json"].path, context)
    batches = context.data_sources.add_pandas("a").add_dataframe_asset("b").add_batch_definition_whole_dataframe("c")
    results = batches.get_batch({"dataframe": clean.assign(day=clean["day"].dt.date)}).validate(suite).results
    assert {result.expectation_config.kwargs["column"] for result in results if not result.success} == failed
    assert shifted not in (0, 200) or failed == ({"x", "day"} if shifted else set())
    assert len(context.suites.all()) == 1

"""Codes and words that stand for a missing value, and numbers that only look like them."""

import numpy as np
import pytest

import datavet
from tests.support.tables import plain_table, saved

ROWS = 120
GAPS = {"inflow": range(0, ROWS, 15), "outflow": range(4, ROWS, 20), "built": range(7, ROWS, 12)}
STEPS = list(range(-1, 11)) * 10


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    chance = np.random.default_rng(0)
    table = plain_table(
        ROWS,
        inflow=list(chance.normal(20, 3, ROWS).round(1)),
        outflow=list(chance.normal(300, 30, ROWS).round(1)),
        built=list(chance.integers(1950, 2020, ROWS)),
        step=STEPS,
    )
    for name, mark in {"inflow": -999, "outflow": -999, "built": "暂无数据"}.items():
        table.loc[list(GAPS[name]), name] = mark
    return datavet.vet(saved(table, tmp_path_factory.mktemp("missing") / "table.csv"))


@pytest.mark.parametrize("name", GAPS)
def test_a_certain_code_or_a_foreign_word_becomes_null_unasked_and_is_listed(result, name):
    column = result.clean[name]
    assert column.dtype.kind in "if"
    assert list(column.index[column.isna()]) == list(GAPS[name])
    assert list(result.changes.query("column == @name")["row"]) == list(GAPS[name])


def test_minus_one_at_the_start_of_a_regular_series_stays(result):
    assert list(result.clean["step"]) == STEPS

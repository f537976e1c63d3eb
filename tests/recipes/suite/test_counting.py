"""Cells are validated in groups, and the counts are those that Great Expectations gives for every row."""

from datetime import date

import pandas as pd
import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.recipes.suite import counting, gx_worker
from tasks.caching import using_cache
from tests.support.tables import Run, plain_table


def expect(kind, column, **kwargs):
    return {"type": f"expect_column_values_to_{kind}", "kwargs": {"column": column, **kwargs}}


def counts(columns, expectations):
    with database() as db:
        db.run(f"CREATE TABLE cells AS SELECT i AS __line, {columns} FROM range(900) t(i)")
        return [(each.rows, each.unexpected) for each in counting.totals(frame_of(db, "cells"), expectations)]


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The columns about which Great Expectations is asked, starting from an empty cache."""
    names = []

    def validate(columns, expectations, as_objects):
        names.extend(columns)
        return gx_worker.validate(columns, expectations, as_objects)

    monkeypatch.setenv("DATAVET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(counting, "validate", validate)
    return names


def test_sets_that_overlap_are_counted_apart():
    labels = [f"L{each}" for each in range(450)]
    expectations = [
        expect("be_in_set", "label", value_set=labels[:400]),
        expect("be_in_set", "label", value_set=labels[:1]),
        expect("not_be_in_set", "label", value_set=labels[390:410]),
        expect("not_be_null", "label"),
        expect("not_be_null", "flag"),
    ]
    found = counts("if(i < 891, 'L' || i % 450, NULL) AS label, true AS flag", expectations)
    assert found == [(891, 91), (891, 889), (891, 40), (900, 9), (900, 0)]


def test_more_groups_than_great_expectations_lists_are_all_counted():
    expectations = [expect("be_between", "x", min_value=low, max_value=low + 5) for low in range(0, 400, 10)]
    expectations += [expect("be_between", "few", min_value=1), expect("not_be_null", "few")]
    assert counts("i::DOUBLE AS x, i % 2 AS few", expectations) == [*[(900, 894)] * 40, (900, 450), (900, 0)]


def test_long_integers_are_told_apart_by_constants_that_are_floats():
    expectations = [
        expect("not_be_in_set", "code", value_set=[1e17, 0.5, 1e300]),
        expect("be_between", "code", max_value=1e17),
        expect("be_between", "code", min_value=1e17, max_value=float("inf")),
    ]
    assert counts(f"{10**17 - 1} + i % 9 AS code", expectations) == [(900, 100), (900, 700), (900, 100)]


def test_long_integers_pass_the_suite_that_was_learned_from_them():
    columns = {f"code_{step}": [10**17 + step * each for each in (1, 2, 3, 4, 5, 6, 9)] for step in (1, 2, 3, 7, 1001)}
    assert Run(plain_table(**columns)).verified.failures == ()


def test_the_example_of_a_date_is_a_date():
    with database() as db:
        db.run("CREATE TABLE cells AS SELECT 1 AS __line, DATE '1969-07-21' AS day")
        [total] = counting.totals(frame_of(db, "cells"), [expect("be_between", "day", min_value="2020-01-01")])
    assert total.examples == [date(1969, 7, 21)]


def test_a_later_run_asks_only_about_the_columns_or_expectations_that_differ(asked):
    def suite(bound):
        return [expect("be_between", name, max_value=most) for name, most in (("a", 99), ("b", 99), ("c", bound))]

    assert counts("i AS a, i AS b, i AS c", suite(99)) == [(900, 800)] * 3
    asked.clear()
    assert counts("i AS a, i // 2 AS b, i AS c", suite(899)) == [(900, 800), (900, 700), (900, 0)]
    assert asked == ["b", "c"]
    with using_cache(fresh=True):
        counts("i AS a", suite(99))
    assert asked[2:] == ["a"]


def test_an_added_expectation_may_need_scipy():
    partition = {"values": ["a", "b"], "weights": [0.5, 0.5]}
    expectation = {
        "type": "expect_column_kl_divergence_to_be_less_than",
        "kwargs": {"column": "x", "partition_object": partition, "threshold": 0.1},
    }
    outcomes = (gx_worker.validate({"x": pd.Series(list(cells))}, [expectation])[0] for cells in ("abab", "aaab"))
    assert [outcome["success"] for outcome in outcomes] == [True, False]

"""SQL counts cells in groups that no expectation can tell apart."""

from datetime import date

import pandas as pd

from datavet.db.database import database
from datavet.db.frame import Frame, frame_of
from datavet.recipes.suite import counting, gx_calls
from tests.support.tables import Run, plain_table


def expect(kind, column, **kwargs):
    return {"type": f"expect_column_values_to_{kind}", "kwargs": {"column": column, **kwargs}}


def counts(columns, expectations):
    with database() as db:
        db.run(f"CREATE TABLE cells AS SELECT i AS __line, {columns} FROM range(900) t(i)")
        return [(total.rows, total.unexpected) for total in counting.totals(frame_of(db, "cells"), expectations)]


def test_sets_that_overlap_are_counted_apart():
    labels = [f"L{number}" for number in range(450)]
    expectations = [
        expect("be_in_set", "label", value_set=labels[:400]),
        expect("be_in_set", "label", value_set=labels[:1]),
        expect("not_be_in_set", "label", value_set=labels[390:410]),
        expect("not_be_null", "label"),
        expect("not_be_null", "flag"),
    ]
    found = counts("if(i < 891, 'L' || i % 450, NULL) AS label, true AS flag", expectations)
    assert found == [(891, 91), (891, 889), (891, 40), (900, 9), (900, 0)]


def test_columns_of_one_query_may_have_many_bounds_or_few():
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
    columns = {
        f"code_{step}": [10**17 + step * times for times in (1, 2, 3, 4, 5, 6, 9)] for step in (1, 2, 3, 7, 1001)
    }
    assert Run(plain_table(**columns)).validation.failures == ()


def test_the_example_of_a_date_is_a_date():
    with database() as db:
        db.run("CREATE TABLE cells AS SELECT 1 AS __line, DATE '1969-07-21' AS day")
        [total] = counting.totals(frame_of(db, "cells"), [expect("be_between", "day", min_value="2020-01-01")])
    assert total.examples == [date(1969, 7, 21)]


def test_an_added_expectation_may_need_scipy():
    partition = {"values": ["a", "b"], "weights": [0.5, 0.5]}
    expectation = {
        "type": "expect_column_kl_divergence_to_be_less_than",
        "kwargs": {"column": "x", "partition_object": partition, "threshold": 0.1},
    }
    outcomes = (gx_calls.validate({"x": pd.Series(list(cells))}, [expectation])[0] for cells in ("abab", "aaab"))
    assert [outcome["success"] for outcome in outcomes] == [True, False]


def test_an_expectation_of_another_kind_sees_every_row():
    expectations = [
        expect("be_unique", "x"),
        expect("be_between", "x", min_value=0, strict_min=True),
        expect("be_between", "x", min_value=0),
    ]
    assert counts("least(i, 890) AS x", expectations) == [(900, 10), (900, 1), (900, 0)]


def test_a_wide_table_takes_a_query_for_each_type(monkeypatch):
    queries = []
    summary = Frame.summary
    monkeypatch.setattr(Frame, "summary", lambda frame, sql: queries.append(sql) or summary(frame, sql))
    columns = ", ".join(f"i AS n{at}, 'L' || i AS t{at}" for at in range(50))
    expectations = [expect("be_between", f"n{at}", min_value=at) for at in range(50)]
    expectations += [expect("not_be_in_set", f"t{at}", value_set=[f"L{n}" for n in range(at)]) for at in range(50)]
    assert counts(columns, expectations) == [(900, at) for at in range(50)] * 2
    assert len(queries) == 2

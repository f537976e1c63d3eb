"""Any expectation that a person adds to a suite is judged on the whole table."""

import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.errors import InputError
from datavet.recipes.suite.run_suite import run_expectations
from tests.support.tables import in_one_database

COLUMNS = "i + 2 AS __line, i AS a, if(i = 3, 0, i) AS b, 10 - i AS c, 'n' || i AS name"


@in_one_database()
def checked(kind, rows=10, columns=COLUMNS, **kwargs):
    with database() as db:
        db.run(f"CREATE TABLE cells AS SELECT {columns} FROM range({rows}) t(i)")
        [check], __ = run_expectations(frame_of(db, "cells"), [{"type": kind, "kwargs": kwargs}])
    return check


@pytest.mark.parametrize(
    ("kind", "holding", "failing", "lines"),
    [
        ("column_pair_values_to_be_equal", {"column_A": "a", "column_B": "b", "mostly": 0.9}, {"mostly": 1}, (5,)),
        ("multicolumn_sum_to_equal", {"column_list": ["a", "c"], "sum_total": 10}, {"column_list": ["b", "c"]}, (5,)),
        ("table_row_count_to_equal", {"value": 10}, {"row_condition": "a > 2", "condition_parser": "pandas"}, ()),
        ("table_columns_to_match_set", {"column_set": ["a", "b", "c", "name"]}, {"column_set": ["a"]}, ()),
        ("column_to_exist", {"column": "b", "column_index": 1}, {"column": "gone"}, ()),
        ("column_sum_to_be_between", {"column": "a", "min_value": 45}, {"column": "b"}, ()),
        (
            "column_values_to_not_match_like_pattern",
            {"column": "name", "like_pattern": "3%"},
            {"like_pattern": "_3"},
            (5,),
        ),
    ],
)
def test_pairs_sums_and_whole_tables_are_judged(kind, holding, failing, lines):
    assert checked(f"expect_{kind}", **holding).success
    failed = checked(f"expect_{kind}", **holding | failing)
    assert (failed.success, failed.lines) == (False, lines)
    assert "could not" not in failed.message


def test_a_duplicate_is_found_however_far_from_its_twin():
    check = checked("expect_column_values_to_be_unique", 520_001, "i AS __line, i % 520000 AS id", column="id")
    assert (check.success, check.lines) == (False, (0, 520_000))


def test_a_query_sees_the_table_and_no_file():
    query = "SELECT * FROM {batch} WHERE a <> b"
    assert checked("unexpected_rows_expectation", unexpected_rows_query=query).unexpected == 1
    with pytest.raises(InputError, match="cannot open files"):
        checked("unexpected_rows_expectation", unexpected_rows_query="FROM read_csv('orders.csv')")


def test_what_is_no_expectation_is_named_and_one_that_cannot_run_fails():
    with pytest.raises(InputError, match="expect_miracles cannot be used"):
        checked("expect_miracles", column="a")
    check = checked("expect_column_values_to_be_between", column="name", min_value=1)
    assert (check.success, "could not be evaluated" in check.message) == (False, True)

"""A table in parts gets the rows and the verdict that it gets as one file."""

from pathlib import Path

import pandas as pd
import pytest

from datavet.errors import InputError
from datavet.recipes.apply import check_outputs, joined_output, judge_parts, prepare_from_folder
from datavet.recipes.check import check_table
from datavet.recipes.suite.suite_file import read_suite
from datavet.tables.folders import files_in, parts_in
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import Run, parquet, plain_table, saved

SUM = {"type": "expect_column_sum_to_be_between", "kwargs": {"column": "x", "max_value": 20_000}}


def orders(rows, seed, first):
    return plain_table(rows, seed).assign(order_id=range(first, first + rows))


@pytest.fixture(scope="module")
def run():
    return Run(orders(400, 0, 1), choices="rules: [{unique: [order_id]}, {rows: {min: 400}}, x > 0]")


def applied(run, folder, added=()):
    recipe, suite = run.contracted.recipe(), [*read_suite(run.validation.files["suite.json"].path), *added]
    found = (prepare_from_folder(recipe, suite, file, ReadOptions(), {}) for file in parts_in(Path(folder)))
    parts = list(filter(None, found))
    output = joined_output([part.output for part in parts], ".parquet")
    return parquet(output.file.path), judge_parts(recipe, suite, parts).report


def test_files_of_any_format_give_the_rows_and_the_alarms_of_one_file(run):
    later = orders(600, 1, 1_000)
    later.loc[599, "order_id"], later.loc[250, "x"] = 1_000, -1
    Path("month/late").mkdir(parents=True)
    later[:200].to_csv("month/day2.csv", index=False)
    later[200:400].iloc[:, ::-1].to_parquet("month/day10.parquet", index=False)
    later[400:].to_json("month/late/rest.json", orient="records")
    later[:0].to_csv("month/empty.csv", index=False)
    Path("month/_SUCCESS").touch()
    output, report = applied(run, "month", [SUM])
    pd.testing.assert_frame_equal(output, run.apply(later)[0])
    suite = [*read_suite(run.validation.files["suite.json"].path), SUM]
    whole = check_table(run.contracted.recipe(), suite, read_input(saved(later), ReadOptions()), ReadOptions(), {})
    assert [(alarm.key, alarm.level, alarm.rows) for alarm in report.alarms] == [
        (alarm.key, alarm.level, alarm.rows) for alarm in whole.alarms
    ]
    rows = {alarm.key: [(row.file, row.line) for row in alarm.examples] for alarm in report.alarms}
    assert rows["rule:order_id"] == [("day2.csv", 2), ("late/rest.json", 200)]
    assert (rows["rule:x"], "expectation:x" in rows, "rule" in rows) == ([("day10.parquet", 51)], True, False)


def test_a_partition_gives_its_column_to_its_rows(run):
    later = orders(450, 2, 1_000).sort_values("colour", kind="stable")
    later.to_parquet("dataset", partition_cols=["colour"], index=False)
    output, report = applied(run, "dataset")
    pd.testing.assert_frame_equal(output, run.apply(later)[0])
    assert report.status == "ok"


@pytest.mark.parametrize(
    ("content", "message"), [(b"x,y\n1,no\n", "b/odd.csv: The recipe needs 'colour'"), (b"%PDF-1.4", "b/odd.csv")]
)
def test_a_file_that_cannot_be_prepared_is_named(run, content, message):
    Path("month/b").mkdir(parents=True)
    saved(orders(10, 1, 1), "month/a.csv")
    saved(content, "month/b/odd.csv")
    with pytest.raises(InputError, match=message):
        applied(run, "month")


def test_an_empty_folder_a_delta_table_and_an_output_among_the_inputs_are_refused():
    (folder := Path("month")).mkdir()
    with pytest.raises(InputError, match="has no files"):
        files_in(folder)
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="deleted rows"):
        files_in(folder)
    with pytest.raises(InputError, match="inside the folder"):
        check_outputs(folder / "out.csv", None, False, [folder])

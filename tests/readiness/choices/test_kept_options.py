import pandas as pd
import pytest
import yaml

import datavet
from datavet.readiness.choices.file import choices_text
from datavet.readiness.choices.records import Choices
from datavet.readiness.choices.resolve import with_chosen_reading
from datavet.tables.options import ReadOptions
from tests.support.tables import plain_table, saved


@pytest.mark.parametrize(
    "options",
    [
        ReadOptions(separator="\t", encoding="cp1252", header_line=0, decimal=",", date_order="mdy", sheet="2024"),
        ReadOptions(separator=" ", sheet="null"),
        ReadOptions(separator="~"),
    ],
)
def test_reading_options_come_back_from_the_file(options):
    file = saved(choices_text(Choices(reading=options), (), (), ()))
    assert with_chosen_reading(ReadOptions(), file) == options


def test_the_next_run_reads_as_this_one_did_unless_an_option_says_otherwise(tmp_path):
    table = plain_table(rows=60, seen=["03/04/2024", "05/06/2024"])
    path = saved("exported today\n" + table.to_csv(index=False))
    first = datavet.vet(path, date_order="dmy", header_line=2, out=tmp_path / "run")
    assert yaml.safe_load((tmp_path / "run/choices.yaml").read_text())["reading"] == {
        "date_order": "dmy",
        "header_line": 2,
    }
    pd.testing.assert_frame_equal(datavet.vet(path, choices=tmp_path / "run").clean, first.clean)
    assert datavet.vet(path, choices=tmp_path / "run", date_order="mdy").clean["seen"][0].month == 3
    features = datavet.Preparer(choices=tmp_path / "run").fit_transform(table.drop(columns="y"), table["y"])
    assert set(features["seen_month"]) == {4, 6}

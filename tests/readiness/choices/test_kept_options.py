import pandas as pd
import pytest
import yaml

import datavet
from datavet.readiness.choices.file import choices_text, read_choices
from datavet.readiness.choices.records import Choices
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
    assert read_choices(file).reading == options


def test_a_kept_encoding_gives_way_to_unicode_and_a_kept_header_line_to_an_error(tmp_path):
    rows = "town,n\n" + "Łódź,1\nBern,2\n" * 3
    datavet.vet(saved(f"Towns\n\n{rows}".encode("cp1250")), encoding="cp1250", header_line=3, out=tmp_path / "run")
    for encoding in ("cp1250", "utf-8-sig"):
        later = datavet.vet(saved(f"Towns\n\n{rows}".encode(encoding)), choices=tmp_path / "run")
        assert (later.clean["town"][0], later.findings.filter(kind="guessed_encoding")) == ("Łódź", ())
    with pytest.raises(datavet.InputError, match="`header_line: 3` from"):
        datavet.vet(saved(rows), choices=tmp_path / "run")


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

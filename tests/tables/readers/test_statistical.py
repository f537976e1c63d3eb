"""Stata, SPSS and SAS files, written here by the libraries that users' programs have."""

from datetime import date
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from datavet.errors import InputError
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.sas import write_catalog
from tests.support.tables import Read, Run, plain_table, saved

SURVEY = pd.DataFrame(
    {"sex": [1.0, 2, 2, 1], "income": [1200.5, 99999, 800, None], "town": ["Évora", "", "Faro", "Beja"]}
)
LABELS = {"column_labels": {"income": "Monthly income"}, "variable_value_labels": {"sex": {1: "male", 2: "female"}}}


def test_spss_gives_labels_and_declared_missing_codes():
    pyreadstat.write_sav(SURVEY, "survey.sav", missing_ranges={"income": [99999]}, **LABELS)
    read = Read(Path("survey.sav"))
    assert read.values == {
        "sex": ["male", "female", "female", "male"],
        "income": [1200.5, None, 800, None],
        "town": ["Évora", None, "Faro", "Beja"],
    }
    assert [column.label for column in read.profile.columns] == ["", "Monthly income", ""]
    assert "as the file declares for 99999" in read.notes


def test_stata_gives_labels_dates_and_lettered_missing_codes():
    table = SURVEY.assign(income=[1200.5, "a", 800.0, None], seen=pd.to_datetime(["2024-03-01"] * 4).date)
    pyreadstat.write_dta(table, "survey.dta", missing_user_values={"income": ["a"]}, **LABELS)
    read = Read(Path("survey.dta"))
    assert (read.values["sex"][0], read.values["income"]) == ("male", [1200.5, None, 800, None])
    assert read.types["seen"] == "date"


def test_a_scale_with_labelled_ends_keeps_its_numbers():
    ends = {"trust": {1: "none", 5: "full"}}
    pyreadstat.write_sav(pd.DataFrame({"trust": [1, 2, 3, 4, 5]}), "scale.sav", variable_value_labels=ends)
    read = Read(Path("scale.sav"))
    assert read.values["trust"] == [1, 2, 3, 4, 5]
    assert "1 (none)" in read.notes


def test_a_sas_transport_file_is_known_by_its_content():
    pyreadstat.write_xport(SURVEY.drop(columns="town"), "survey.data")
    assert Read(Path("survey.data")).values["sex"] == [1, 2, 2, 1]


def test_a_file_that_was_cut_off_names_its_format():
    pyreadstat.write_sav(SURVEY, "survey.sav")
    with pytest.raises(InputError, match="SPSS that cannot be read"):
        Read(saved(Path("survey.sav").read_bytes()[:300], "cut.sav"))


def test_a_later_file_is_read_as_the_first_was():
    labels = {"x": {1: "low", 3: "middle", 5: "high"}}
    pyreadstat.write_sav(plain_table().assign(x=[1.0, 2, 3, 4, 5] * 80), "first.sav", variable_value_labels=labels)
    pyreadstat.write_sav(plain_table(3).assign(x=[5.0, 3, 1]), "later.sav", variable_value_labels=labels)
    assert list(Run(Path("first.sav")).apply(Path("later.sav"))[0]["x"]) == [5, 3, 1]


@pytest.mark.parametrize(
    ("kind", "display_format", "number", "expected"),
    [
        ("dta", "%tm", 770, date(2024, 3, 1)),
        ("dta", "%tmMon_CCYY", -1, date(1959, 12, 1)),
        ("dta", "%tq", 257, date(2024, 4, 1)),
        ("dta", "%th", 129, date(2024, 7, 1)),
        ("dta", "%tw", 3329, date(2024, 1, 8)),
        ("dta", "%tdDD/NN/CCYY", 23436, date(2024, 3, 1)),
        ("dta", "%ty", 2024, 2024),
        ("dta", "%tm", 10**9, 10**9),
        ("xport", "MONYY7.", 23436, date(2024, 3, 1)),
        ("xport", "YYQ6.", 23436, date(2024, 3, 1)),
        ("xport", "COMMA8.", 23436, 23436),
        ("sav", "QYR8", 13928630400, date(2024, 3, 1)),
    ],
)
def test_months_and_quarters_are_dates(kind, display_format, number, expected):
    write = getattr(pyreadstat, f"write_{kind}")
    write(pd.DataFrame({"v": [number, None]}), "periods.data", variable_format={"v": display_format})
    assert Read(Path("periods.data")).values["v"] == [expected, None]


@pytest.mark.parametrize("catalog", ["survey.sas7bcat", "FORMATS.sas7bcat"])
def test_sas_gives_the_labels_of_the_catalog_beside_it(catalog):
    pyreadstat.write_xport(SURVEY[["sex", "income"]], path := Path("survey.xpt"), variable_format={"sex": "SEXF8."})
    without_labels = read_input(path, ReadOptions()).sha256
    write_catalog(catalog, "SEXF", {1: "male", 2: "female"})
    assert Read(path).values["sex"] == ["male", "female", "female", "male"]
    assert read_input(path, ReadOptions()).sha256 != without_labels
    Path(catalog).write_bytes(b"damaged")
    assert f"labels in {catalog} were not read" in Read(path).notes

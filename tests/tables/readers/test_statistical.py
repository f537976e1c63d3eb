"""Stata, SPSS and SAS files, written here by the libraries that users' programs have."""

from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from datavet.errors import InputError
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
    assert [each.label for each in read.profile.columns] == ["", "Monthly income", ""]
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

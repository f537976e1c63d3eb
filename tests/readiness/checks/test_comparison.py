"""The user's own test table."""

import pandas as pd
import pytest

from datavet.errors import InputError
from tests.support.tables import Run, plain_table

pytestmark = pytest.mark.usefixtures("shared_work")


def findings(run):
    return {finding["key"]: (finding["state"], finding["count"]) for finding in run.content["findings"]}


def test_a_sound_pair_is_ready_and_each_table_keeps_its_rows():
    train, test = plain_table(n=range(400)), plain_table(100, seed=1, n=range(100)).drop(columns="y")
    run = Run(train, test=test)
    assert (run.content["status"], findings(run)["shared_rows"]) == ("ready", ("noted", 2))
    assert (list(run.output("train")["x"]), list(run.output("test")["x"])) == (list(train["x"]), list(test["x"]))
    assert list(run.output("test")) == list(run.output("train").drop(columns="y"))


def test_shared_rows_and_subjects_other_columns_and_drift_are_reported():
    def table(rows, seed, patients):
        ids = [f"P{patient:03}" for patient in patients]
        return plain_table(rows, seed, patient_id=ids, dose=lambda t, chance: chance.normal(9, 1, rows).round(2))

    train = table(400, 0, range(80)).assign(tip=lambda t: t["x"] % 7)
    later = table(90, 1, range(70, 100)).assign(dose=lambda t: t["dose"] * 1000)
    run = Run(
        train, test=pd.concat([later, train[:10]]).drop(columns="tip").assign(till=1), refuse=["column_mismatch:till"]
    )
    assert (
        findings(run).items()
        >= {
            "shared_rows": ("open", 10),
            "repeated_entities:patient_id": ("open", 40),
            "column_mismatch:tip": ("fixed", 100),
            "column_mismatch:till": ("noted", 100),
            "drift:dose": ("open", 90),
        }.items()
    )
    assert "tip" not in run.output("train")
    assert "y" in run.output("test")


@pytest.mark.parametrize(("options", "message"), [({}, "none of the training"), ({"group": "x"}, "--group or --test")])
def test_a_test_table_that_cannot_serve_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Run(plain_table(), test=plain_table().add_prefix("other_"), **options)

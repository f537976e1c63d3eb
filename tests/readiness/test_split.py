import pandas as pd
import pytest

from datavet.errors import InputError
from tests.support.tables import Run, plain_table


def sides(parts, key):
    return parts.groupby(key)["__part"].nunique()


def test_the_split_is_stratified_and_the_same_each_time():
    table = plain_table(500, y=["a"] * 9 + ["b"])
    parts = Run(table).parts
    assert parts[parts["__part"] == "test"]["y"].value_counts().to_dict() == {"a": 90, "b": 10}
    assert parts.equals(Run(table).parts)


def test_spellings_that_are_merged_into_one_group_stay_on_one_side():
    towns = [f"S{accent}o {name}" for name in ("Paulo", "Luis", "Pedro", "Bento", "Jorge", "Roque") for accent in "ãa"]
    table = plain_table(240, town=[*towns, *towns[::2], "Natal", "Recife"])
    apart, merged = (Run(table, group="town", accept=accept).parts for accept in ((), ["all"]))
    for part in ("__part", "__fold"):
        assert merged.groupby(merged["town"].str.replace("ã", "a"))[part].nunique().max() == 1
    assert apart.groupby(apart["town"].str.replace("ã", "a"))["__fold"].nunique().max() == 2


def test_identical_rows_stay_on_one_side_and_in_one_fold_even_under_new_ids():
    table = plain_table(z=lambda t, c: c.normal(size=len(t)))
    parts = Run(pd.concat([table, table]).assign(id=range(800))).parts
    assert sides(parts, "z").max() == 1
    assert parts.groupby("z")["__fold"].nunique().max() == 1


def test_a_group_stays_on_one_side_and_is_no_feature():
    run = Run(plain_table(patient=[f"p{n}" for n in range(40)]), group=" PATIENT ")
    assert sides(run.parts, "patient").max() == 1
    assert run.split.test_rows == 80
    assert not [name for name in run.output("train") if "patient" in name]


def test_test_rows_are_later_than_training_rows():
    run = Run(plain_table(day=[f"2024-{month:02}-15" for month in (7, 2, 9, 4, 1, 10, 3, 8, 6, 5)]), time="day")
    days = run.parts.groupby("__part")["day"]
    assert days.max()["train"] < days.min()["test"]
    assert run.score.folds == 5


def test_fill_values_come_from_training_rows():
    run = Run(plain_table(z=lambda t, c: pd.Series(c.normal(size=len(t))).where(t.index % 7 > 0)))
    fill = next(step for step in run.prepared.recipe().steps if step.inputs() == ("z",)).fitted.value
    parts = run.parts
    assert fill == pytest.approx(parts[parts["__part"] == "train"]["z"].median())
    assert fill != pytest.approx(parts["z"].median())


def test_the_target_is_repaired_before_the_split():
    run = Run(plain_table(y=["yes", "no", "no", "yes", "Yes", "no ", "?", "yes", "no", ""]))
    assert run.finding("missing_target", "y").count == 80
    assert run.output("test")["y"].value_counts().to_dict() == {"yes": 32, "no": 32}
    assert len(run.output("clean")) == 400


@pytest.mark.parametrize(
    ("table", "request_", "message"),
    [
        (plain_table(), {"target": "color"}, "Did you mean 'colour'"),
        (plain_table(y=["yes", "Yes"]), {"target": "y"}, "only one value"),
        (plain_table(12), {"target": "y"}, "Too few rows"),
        (plain_table(), {"target": "y", "task": "regression"}, "needs numbers"),
        (plain_table(), {"target": "x", "task": "classification"}, "too many classes"),
        (plain_table(), {"target": "y", "time": "colour"}, "dates or numbers"),
        (plain_table(), {"target": "y", "group": "colour"}, "at least 5"),
        (plain_table(), {"target": "y", "group": "x", "time": "x"}, "cannot be both"),
    ],
)
def test_a_bad_request_names_its_cause(table, request_, message):
    with pytest.raises(InputError, match=message):
        Run(table, **request_)

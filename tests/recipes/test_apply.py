import json
import re
import warnings

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import datavet
from data.generate_customers import write_customers
from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.recipes.apply import replay
from datavet.recipes.suite.run_suite import run_expectations
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from tests.support.tables import CUSTOMERS, Run, plain_table, saved


@pytest.fixture(scope="module")
def run():
    return Run(CUSTOMERS, "churned")


@pytest.fixture
def fresh(tmp_path):
    write_customers(tmp_path / "fresh.csv", seed=7)
    return pd.read_csv(tmp_path / "fresh.csv", dtype=str, keep_default_na=False)


def test_features_are_numeric_and_complete(run):
    train, test = run.output("train"), run.output("test")
    assert list(train) == list(test)
    assert np.isfinite(pd.concat([train, test]).drop(columns="churned").to_numpy(dtype=float)).all()
    assert not run.validation.failures


def test_great_expectations_opens_the_suite(run):
    content = json.loads(run.validation.files["suite.json"].text())
    assert content.pop("format") == 2
    assert len(gx.ExpectationSuite(**content).expectations) == run.validation.expectations > 20


@pytest.mark.parametrize("rows", [1, 12, 1230])
def test_fresh_rows_pass_and_keep_their_order(run, fresh, rows):
    output, failed = run.apply(fresh[:rows])
    assert not failed
    assert list(output) == list(run.output("train"))
    assert list(output["support_calls"]) == list(fresh["support_calls"][:rows].astype(float))


def test_the_original_test_rows_come_out_the_same(run):
    output, _ = run.apply(CUSTOMERS)
    parts = run.parts
    again = output[((parts["__part"] == "test") & ~parts["__copy"]).to_numpy(dtype=bool, na_value=False)]
    pd.testing.assert_frame_equal(again.reset_index(drop=True), run.output("test"))


def test_the_target_leaks_and_identifiers_may_be_absent(run, fresh):
    table = fresh.drop(columns=["churned", "leaving_reason", "customer_id"]).rename(columns=str.upper).iloc[:, ::-1]
    output, failed = run.apply(table.assign(new=1))
    assert not failed
    assert list(output) == list(run.output("train"))[:-1]


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("minutes_used", lambda values: values.astype(int) * 3),
        ("satisfaction", lambda values: values.astype(float) * 100),
        ("satisfaction", lambda values: values.where(values.index != 5, "high")),
        ("plan", lambda values: values.where(values.index % 10 > 0, "Gold")),
        ("plan", lambda values: "Premium"),
        ("support_calls", lambda values: values.where(values.index % 2 > 0, "")),
        ("parcel_weight", lambda values: values.where(values.index % 20 > 0, "3 litres")),
        ("monthly_fee", lambda values: values.str.replace("€", "$")),
    ],
)
def test_drift_is_pinned_on_its_column_and_the_output_is_still_whole(run, fresh, column, change):
    output, failed = run.apply(fresh.assign(**{column: change(fresh[column])}))
    assert failed == {column}
    assert len(output) == len(fresh)
    assert not output.drop(columns="churned").isna().any().any()


def test_a_needed_column_that_is_gone_is_named(run, fresh):
    with pytest.raises(datavet.InputError, match=r"needs 'income'.*Did you mean 'incomes'"):
        run.apply(fresh.rename(columns={"income": "incomes"}))


def test_a_ragged_row_is_refused_rather_than_lost(run, fresh):
    with pytest.raises(datavet.InputError, match="line 32"):
        run.apply(saved(fresh[:30].to_csv(index=False) + "," * 20 + "x\n"))


def test_one_absurd_value_fails_a_long_file():
    run = Run(plain_table())
    table = plain_table(7000, seed=1)
    assert not run.apply(table)[1]
    table.loc[6999, "x"] = 1e9
    assert run.apply(table)[1] == {"x"}


def test_recorded_conventions_settle_a_later_file_unless_it_shows_otherwise():
    run = Run(plain_table(day=["25/03/2024", "02/04/2024"], size=["1,5", "2,25", "3"]))

    def later(days, sizes):
        output, _ = run.apply(plain_table(2, day=days, size=sizes))
        return output["day_month"][0], output["size"][0]

    assert later(["03/04/2024"], ["1.250"]) == (4, 1250)
    assert later(["03/04/2024", "03/25/2024"], ["1.250", "2.5"]) == (3, 1.25)


def test_the_transformer_agrees_with_apply_and_keeps_rows_and_index(run, fresh):
    path = saved(fresh)
    table = pd.read_csv(path).set_axis(range(5000, 5000 + len(fresh)))
    transformer = datavet.load_recipe(run.recipe_file)
    features = transformer.transform(table)
    assert features.index.equals(table.index)
    assert list(features) == list(transformer.get_feature_names_out())
    np.testing.assert_allclose(features.to_numpy(float), run.apply(path)[0].drop(columns="churned").to_numpy(float))


def test_fit_refits_the_values(run):
    table = pd.read_csv(CUSTOMERS).dropna(subset="churned")
    richer = table.assign(income=table["income"] * 10)
    transformer = datavet.load_recipe(run.recipe_file).fit(richer.drop(columns="churned"), richer["churned"] == "yes")
    assert set(transformer.transform(table)["income"][table["income"].isna()]) == {richer["income"].median()}
    assert clone(transformer).transform(table)["income"].max() == table["income"].max()


def test_the_transformer_works_in_a_cross_validated_pipeline(run):
    table = pd.read_csv(CUSTOMERS).dropna(subset="churned")
    pipeline = make_pipeline(datavet.load_recipe(run.recipe_file), StandardScaler(), LogisticRegression())
    scores = cross_val_score(pipeline, table.drop(columns="churned"), table["churned"], cv=2, scoring="roc_auc")
    assert 0.85 < scores.mean() < 0.97


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "not valid JSON"), ('{"format": 99}', "later datavet"), ('{"format": 1}', "not a valid recipe")],
)
def test_a_bad_recipe_is_refused(content, message):
    with pytest.raises(datavet.InputError, match=message):
        datavet.load_recipe(saved(content, "recipe.json"))


def test_a_new_code_or_default_date_is_drift_and_a_word_for_missing_is_not():
    def table(seed):
        days = pd.date_range("2024-01-01", periods=50).strftime("%Y-%m-%d")
        return plain_table(seed=seed, day=lambda t, c: c.choice(days, len(t))).astype(object)

    run, later = Run(table(0)), table(1)
    later.loc[:1, "x"] = "unknown"
    assert not run.apply(later)[1]
    later.loc[:50, ["x", "day"]] = 0, "1970-01-01"
    assert run.apply(later)[1] >= {"x", "day"}


def test_later_dates_pass_and_a_default_far_in_the_future_does_not():
    table = plain_table(day=pd.date_range("2015-01-01", periods=400).strftime("%Y-%m-%d"))
    run = Run(table)
    later = pd.to_datetime(table.day) + pd.DateOffset(years=3)
    assert run.apply(table.assign(day=later.dt.strftime("%Y-%m-%d")))[1] == set()
    assert run.apply(table.assign(day="9999-12-31"))[1] == {"day"}


@pytest.mark.parametrize("labels", [["020", "060", "120"], ["None", "Brick", "Stone"]])
def test_labels_that_pandas_loses_are_warned_of(labels):
    run = Run(plain_table(kind=labels))
    recipe = datavet.load_recipe(run.recipe_file)
    with pytest.warns(UserWarning, match=f"'kind' has lost labels such as .*{labels[0]}"):
        recipe.transform(pd.read_csv(run.path))
    with warnings.catch_warnings(action="error"):
        features = recipe.transform(pd.read_csv(run.path, dtype=str, keep_default_na=False))
    assert (features.filter(like="kind").sum(axis=1) == 1).all()


def test_a_date_on_its_bound_passes_and_the_day_before_does_not():
    kwargs = {"column": "day", "min_value": "2020-01-01T00:00:00"}
    expectation = {"type": "expect_column_values_to_be_between", "kwargs": kwargs, "meta": {"check": "earlier"}}
    with database() as db:
        db.run(
            "CREATE TABLE days AS SELECT 1 AS __line, unnest(['2019-12-31', '2020-01-01', '2021-05-05'])::DATE AS day"
        )
        [check], __ = run_expectations(frame_of(db, "days"), [expectation])
    assert (check.rows, check.unexpected) == (3, 1)


def test_classes_too_long_for_a_float_pass_on_their_own_file():
    run = Run(plain_table(y=[2**60 + 1, 2**60 + 2]))
    assert (run.validation.failures, run.apply(run.path)[1]) == ((), set())
    assert run.apply(plain_table(y=[2**60 + 1, 2**60 + 3]))[1] == {"y"}


def test_a_tolerated_check_states_the_limit_that_it_met():
    run = Run(plain_table(2000))
    later = plain_table(120, seed=1)
    later.loc[:1, "colour"] = "pink"
    suite = run.validation.files["suite.json"].path
    [check] = replay(
        run.recipe_file, suite, read_input(saved(later), ReadOptions()), ReadOptions(), ".csv"
    ).validation.tolerated
    assert check.unexpected == 2 <= int(re.search(r"at most ([0-9]+) \(", check.message)[1])


def test_a_column_that_only_the_suite_has_is_a_failed_check():
    run = Run(plain_table())
    suite = json.loads(run.validation.files["suite.json"].text())
    suite["expectations"].append({"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "gone"}})
    replayed = replay(run.recipe_file, saved(json.dumps(suite), "suite.json"), run.inputs.source, ReadOptions(), ".csv")
    assert (replayed.rows, [check.column for check in replayed.validation.failed]) == (400, ["gone"])


@pytest.mark.parametrize("target", ["y", "Y"])
def test_of_two_headers_that_differ_in_case_the_target_is_the_one_named(target):
    table = plain_table().assign(Y=[1.5, 2.5, 4, 8] * 100)[["Y", "x", "y"]]
    run = Run(table, target)
    assert set(run.output("train")[target]) == set(table[target])
    for later in (table, table.iloc[:, ::-1]):
        assert list(run.apply(later)[0][target]) == list(table[target])


def test_feature_names_keep_the_signs_of_labels():
    run = Run(plain_table(blood=["A+", "A-", "A", "semi-rare"], mark=["x*", "x#", "x", "-5", "5"]))
    blood, mark = (
        {name.partition("_")[2] for name in run.output("train").filter(like=column)} for column in ("blood", "mark")
    )
    assert blood == {"A_plus", "A_minus", "A", "semi_rare"}
    assert mark == {"x_asterisk", "x_number_sign", "x", "minus_5", "5"}


def test_the_transformer_names_a_frame_without_rows(run, fresh):
    with pytest.raises(datavet.InputError, match="no rows"):
        datavet.load_recipe(run.recipe_file).transform(fresh[:0])

"""`datavet.Preparer`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from datavet import Preparer
from tests.support.tables import CUSTOMERS, plain_table


@estimator_checks.parametrize_with_checks([Preparer()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out_pandas",
        "check_dataframe_column_names_consistency",
        "check_set_output_transform_pandas",
    ],
)
def test_scikit_learns_checks_of_names(check):
    getattr(estimator_checks, check)("Preparer", Preparer())


def test_cross_validation_on_a_messy_table_leaves_the_leak_out():
    table = pd.read_csv(CUSTOMERS).dropna(subset="churned")
    pipeline = make_pipeline(Preparer(), StandardScaler(), LogisticRegression(max_iter=500))
    y = table.pop("churned").str.strip().str.lower() == "yes"
    assert 0.8 < cross_val_score(pipeline, table, y, cv=2, scoring="roc_auc", error_score="raise").mean() < 0.97


def test_labels_that_say_nothing_do_not_flatter_the_training_rows():
    table = plain_table(600, shop=lambda t, chance: [f"s{each}" for each in chance.integers(0, 200, 600)])
    y = table.pop("y")
    features = Preparer().fit_transform(table[["shop", "colour"]], y)
    assert cross_val_score(LogisticRegression(), features, y, scoring="roc_auc").mean() < 0.6


def test_every_row_is_kept_and_a_pickle_gives_the_same():
    table = plain_table(100, order=[f"A-{n}" for n in range(100)], dose=[*range(30), 0, -999, -999])
    table = pd.concat([table, table[:20]])
    y = table.pop("y").mask(np.arange(120) % 7 == 0)
    preparer = clone(Preparer(accept="all", refuse=["disguised_missing:dose"]))
    features = preparer.fit_transform(table, y)
    assert features.index.equals(table.index)
    assert (features["dose"].min(), features.isna().sum().sum()) == (-999, 0)
    assert pickle.loads(pickle.dumps(preparer)).transform(table).equals(features)
    assert list(preparer.get_feature_names_out()) == list(features)

"""The baseline's cheaper ways give what the plain ones give, and many classes take bounded memory."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from datavet.db.database import database
from datavet.db.frame import computed, frame_of
from datavet.learners.forest import SparseForest
from datavet.readiness.scoring import baseline
from datavet.readiness.scoring.folds import measure
from datavet.readiness.scoring.medians import with_medians_together
from datavet.recipes.features import refit
from datavet.recipes.steps import ExpandDates, Impute, Scale
from datavet.recipes.steps.base import NO_GOAL
from tests.support.tables import Run, plain_table


def test_the_sparse_forest_predicts_as_the_dense_one_and_is_far_smaller():
    chance = np.random.default_rng(0)
    y = chance.integers(0, 200, 1500) * 2
    features = np.column_stack([y + chance.normal(0, 5, len(y)), chance.integers(0, 3, len(y))])
    dense, sparse = (
        forest(5, max_depth=14, min_samples_leaf=3, random_state=0).fit(features[:1000], y[:1000])
        for forest in (RandomForestClassifier, SparseForest)
    )
    np.testing.assert_array_equal(sparse.classes_, dense.classes_)
    np.testing.assert_array_equal(sparse.predict_proba(features), dense.predict_proba(features))
    assert len(pickle.dumps(sparse)) < len(pickle.dumps(dense)) / 10


def test_the_auc_is_that_of_scikit_learn_with_ties_and_an_absent_class():
    chance = np.random.default_rng(0)
    truth, stacked = chance.choice([0, 1, 3], 200), chance.random((2, 200, 4)).round(1)
    expected = [
        np.mean([roc_auc_score(truth == label, chances[:, label]) for label in (0, 1, 3)]) for chances in stacked
    ]
    assert measure(truth, stacked) == pytest.approx(expected)
    assert measure(truth, stacked[0]) == pytest.approx(expected[0])


def test_medians_that_are_fitted_together_give_the_same_features():
    steps = [
        *(Impute(column=name) for name in ("scaled", "full", "gaps", "empty", "absent")),
        Scale(column="scaled"),
        Impute(column="skewed", strategy="mean"),
        ExpandDates(column="day"),
        Impute(column="day_year"),
    ]
    columns = """nullif(i, 3) AS scaled, i AS "full", nullif(i % 7, 2) / 2 AS gaps, NULL::DOUBLE AS empty,
        nullif(i * i, 4) AS skewed, DATE '2020-01-01' + nullif(i * 90, 90)::INTEGER AS day"""
    together = with_medians_together(steps)
    with database() as db:
        db.run(f"CREATE TABLE cells AS SELECT i AS __line, {columns} FROM range(40) t(i)")
        frame = replace(frame_of(db, "cells"), is_training=computed("__line < 30", "boolean"))
        pd.testing.assert_frame_equal(*(refit(frame, some, NO_GOAL)[0].to_pandas() for some in (together, steps)))
    assert together[-1].columns == ("full", "gaps", "empty", "absent", "day_year")


def test_a_sample_that_shrinks_for_its_classes_is_reported(monkeypatch):
    monkeypatch.setattr(baseline, "MOST_CHANCES", 60 * 300)
    table = plain_table(1200, y=lambda table, chance: [f"class {place % 60}" for place in range(len(table))])
    run = Run(table, task="classification")
    assert (run.score.rows, run.score.sampled, run.score.model) == (300, True, "random forest")
    assert "a sample of 300 training rows" in run.report.files["report.html"].text()

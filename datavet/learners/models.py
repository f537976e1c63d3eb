"""Fitting the baseline and the two learners that give a second opinion on labels."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.learners.forest import SparseForest
from datavet.learners.running import SCIKIT_LEARN, Codes, Numbers, import_learners
from datavet.system.worker import Sealed

BOOSTED_CLASSES = 5
MOST_DENSE_CLASSES = 50
Model = Sealed[Any]
Rounds = list[list[NDArray[Any]]]
"""For each round of boosting, the nodes of each output's tree."""


def fit_baseline(features: Numbers, y: NDArray[Any], classes: int) -> Model:
    """Return boosted trees, or a forest for many classes. With no classes, `y` is a number."""
    if classes > BOOSTED_CLASSES:
        # A forest is too large to send back and forth, so it is fitted here.
        import_learners()
    return SCIKIT_LEARN.call(_fit_baseline, features, y, classes)


def _fit_baseline(features: Numbers, y: NDArray[Any], classes: int) -> Model:
    return Sealed(new_learner(len(y), classes).fit(features, y))


def new_learner(rows: int, classes: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier

    if classes > BOOSTED_CLASSES:
        forest = SparseForest if classes > MOST_DENSE_CLASSES else RandomForestClassifier
        return forest(40, max_depth=14, min_samples_leaf=3, random_state=0)
    boosting = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return boosting(
        max_iter=40,
        learning_rate=0.15,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(rows // 30, 2, 20)),
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )


def fit_linear(features: Numbers, y: Codes) -> Model:
    return SCIKIT_LEARN.call(_fit_linear, features, y)


def _fit_linear(features: Numbers, y: Codes) -> Model:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Sealed(make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=30)).fit(features, y))


def fit_neighbours(features: Numbers, y: Codes) -> Model:
    return SCIKIT_LEARN.call(_fit_neighbours, features, y)


def _fit_neighbours(features: Numbers, y: Codes) -> Model:
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    neighbours = KNeighborsClassifier(min(10, len(y)), algorithm="brute")
    return Sealed(make_pipeline(MinMaxScaler(), neighbours).fit(features, y))


def predict(model: Model, features: Numbers, classes: int) -> Numbers:
    """Return a number for each row, or the chance of each class. A class that the model never saw has none."""
    return SCIKIT_LEARN.call(_predict, model, features, classes)


def _predict(model: Model, features: Numbers, classes: int) -> Numbers:
    if not classes:
        return np.asarray(model.value.predict(features))
    chances = np.zeros((len(features), classes))
    chances[:, model.value.classes_] = model.value.predict_proba(features)
    return chances


def predict_shuffled(
    model: Model, features: Numbers, classes: int, groups: Sequence[Codes], chance: np.random.Generator
) -> Numbers:
    """Return a prediction for each group of features, with that group shuffled among the rows."""
    return SCIKIT_LEARN.call(_predict_shuffled, model, features, classes, groups, chance)


def _predict_shuffled(
    model: Model, features: Numbers, classes: int, groups: Sequence[Codes], chance: np.random.Generator
) -> Numbers:
    predicted = np.repeat(_predict(model, features, classes)[None], len(groups), axis=0)
    for turn, own in enumerate(groups):
        shuffled = chance.permutation(features[:, own])
        # A row that drew its own values again keeps its prediction.
        if (changed := (shuffled != features[:, own]).any(axis=1)).any():
            copies = features[changed]
            copies[:, own] = shuffled[changed]
            predicted[turn, changed] = _predict(model, copies, classes)
    return predicted


def boosted_trees(model: Model) -> tuple[list[float], Rounds]:
    """Return where each output starts, and the trees. scikit-learn has no public view of them."""
    return SCIKIT_LEARN.call(_boosted_trees, model)


def _boosted_trees(model: Model) -> tuple[list[float], Rounds]:
    rounds = [[tree.nodes for tree in trees] for trees in model.value._predictors]
    return model.value._baseline_prediction.ravel().tolist(), rounds

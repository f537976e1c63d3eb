"""Which of the file's columns the baseline leans on: the score that it loses when one is shuffled."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from datavet.learners.models import predict_shuffled
from datavet.readiness.rules.leaks.association import Numbers
from datavet.readiness.scoring.folds import FOLDS_AT_ONCE, Estimate, Fold, estimate, measure
from datavet.system.threads import in_threads

MOST_COLUMNS = 30
MOST_ROWS, FEWEST_ROWS = 1_500, 200
CELLS_PER_COLUMN = 150_000


class Reliance(Estimate):
    """The score that is lost when the features of `column` are shuffled among held-out rows."""

    column: str


def reliance(folds: Sequence[Fold]) -> tuple[Reliance, ...]:
    """The columns, with the greatest loss first. No model is fitted again."""
    columns, losses = _likeliest(folds), defaultdict(list)
    by_fold = in_threads(*(partial(_losses, fold, columns) for fold in folds), most=FOLDS_AT_ONCE)
    for column, loss in chain.from_iterable(by_fold):
        losses[column].append(loss)
    found = (Reliance(column=name, **dict(lost)) for name, own in losses.items() if (lost := estimate(own)))
    return tuple(sorted(found, key=lambda loss: -loss.mean))


def _likeliest(folds: Sequence[Fold]) -> list[str]:
    """Every column, or in a wide table those whose features go most closely with the predictions."""
    closeness = dict.fromkeys((origin for fold in folds for origin in fold.origins), 0.0)
    if len(closeness) <= MOST_COLUMNS:
        return list(closeness)
    for fold in folds:
        features, predicted = fold.features[fold.held_out], fold.predicted.reshape(len(fold.truth), -1)
        correlations = np.abs(_standardised(features).T @ _standardised(predicted)).max(axis=1) / len(features)
        for origin, value in dict(sorted(zip(fold.origins, correlations, strict=True))).items():
            closeness[origin] += value
    return sorted(closeness, key=lambda name: -closeness[name])[:MOST_COLUMNS]


def _standardised(table: Numbers) -> Numbers:
    spread = table.std(axis=0)
    return np.asarray((table - table.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _losses(fold: Fold, columns: Sequence[str]) -> list[tuple[str, float]]:
    chance, width = np.random.default_rng(0), len(fold.origins) + len(fold.labels)
    most = int(np.clip(CELLS_PER_COLUMN // width, FEWEST_ROWS, MOST_ROWS))
    rows = _some_rows(fold, most, chance)
    features, truth, origins = fold.features[fold.held_out][rows], fold.truth[rows], np.array(fold.origins)
    if len(np.unique(truth)) < 2:
        return []
    groups = [np.flatnonzero(origins == column) for column in columns]
    shuffled = predict_shuffled(fold.model, features, len(fold.labels), groups, chance)
    return list(zip(columns, (measure(truth, fold.predicted[rows]) - measure(truth, shuffled)).tolist(), strict=True))


def _some_rows(fold: Fold, most: int, chance: np.random.Generator) -> np.ndarray:
    """Places among the held-out rows. A rare class keeps its rows, which AUC allows."""
    rows = chance.permutation(len(fold.truth))
    if fold.labels:
        turn = np.zeros(len(rows), dtype=int)
        for label in np.unique(fold.truth):
            is_label = fold.truth[rows] == label
            turn[is_label] = np.arange(is_label.sum())
        rows = rows[np.argsort(turn, kind="stable")]
    return rows[:most]

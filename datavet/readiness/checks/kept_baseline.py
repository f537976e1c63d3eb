"""Fitting the baseline once more, on the recipe's own features, in the form that a contract keeps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from datavet.db.frame import FOLD, PART, Frame, as_text, frame_of
from datavet.db.names import LINE
from datavet.db.sql import parquet_source
from datavet.learners.models import (
    BOOSTED_CLASSES,
    Model,
    Rounds,
    boosted_trees,
    fit_baseline,
    predict,
    predict_shuffled,
)
from datavet.readiness.scoring.folds import LARGEST_FEATURE
from datavet.readiness.split import Split
from datavet.recipes.contract.conditions import as_number
from datavet.recipes.contract.harm import measured, outcomes
from datavet.recipes.contract.trees import Baseline, Feature, Floats, Tree
from datavet.recipes.recipe import Recipe, run_steps
from datavet.storage.blobs import Blob

SAMPLE_CELLS, FEWEST_SAMPLED, MOST_SAMPLED = 400_000, 1_000, 8_000
MOST_SHUFFLED_ROWS, MOST_SHUFFLED_COLUMNS = 1_000, 30
QUANTILES = 40
LEAST_Z = 2


def kept_baseline(clean: Frame, train_file: Blob, recipe: Recipe, split: Split) -> Baseline | None:
    """Return trees that were fitted on all folds of `train.parquet` but the last, and scored on that, or None."""
    goal, names = recipe.goal, recipe.features
    made = run_steps(clean, (step for step in recipe.steps if not step.repairs))
    features, targets, folds = _sample(made, train_file, recipe)
    held_out = folds == (split.folds if split.method == "time" else split.folds - 1)
    classes, unit = _coding(targets, held_out, goal.task == "classification")
    truth = outcomes(targets, classes, unit)
    train, held_out = ~held_out & ~np.isnan(truth), held_out & ~np.isnan(truth)
    if min(len(np.unique(truth[part])) for part in (train, held_out)) < 2:
        return None
    origins = [made.columns[name].origin for name in names]
    outputs = len(np.unique(truth[train])) if classes else 0
    model = fit_baseline(features[train], truth[train].astype(int if classes else float), outputs)
    predicted = predict(model, features[held_out], outputs).reshape(held_out.sum(), -1)
    if not (found := measured(truth[held_out], predicted)) or not predicted.std(axis=0).mean():
        return None
    start, rounds = boosted_trees(model)
    used = _by_use(rounds)
    shuffled = list(dict.fromkeys(origins[at] for at in used))[:MOST_SHUFFLED_COLUMNS]
    leans_on = tuple(_leaned_on(model, outputs, features[held_out], truth[held_out], origins, shuffled))
    steps_of = (np.arange(QUANTILES) + 0.5) / QUANTILES
    quantiles = np.quantile(features[:, used], steps_of, axis=0, method="inverted_cdf").T
    return Baseline(
        metric="AUC" if classes else "R²",
        expected=round(max(found[0], -1e15), 4),
        agreement=round(found[1], 4),
        doubt=round(3 / np.sqrt(held_out.sum()), 4),
        classes=classes,
        unit=unit,
        features=tuple(
            Feature(name=names[at], origin=origins[at], quantiles=tuple(values.tolist()))
            for at, values in zip(used, quantiles, strict=True)
        ),
        start=tuple(start),
        trees=tuple(trees_of(rounds, used)),
        spread=float(np.abs(predicted - predicted.mean(axis=0)).mean()),
        leans_on=leans_on if found[1] >= 3 / np.sqrt(held_out.sum()) else (),
    )


def _sample(made: Frame, train_file: Blob, recipe: Recipe) -> tuple[Floats, list[Any], Floats]:
    """The features, target and fold of some training rows. Only the file has features that were cross-fitted."""
    goal, train = recipe.goal, frame_of(made.db, parquet_source(train_file.path))
    y = made.columns[goal.target]
    labelled = made.where(f"{y} IS NOT NULL AND {PART} = 'train'", y, PART).rows(FOLD)
    most = min(MOST_SAMPLED, max(FEWEST_SAMPLED, SAMPLE_CELLS // len(recipe.features)))
    sample = frame_of(
        made.db,
        f"""(FROM (SELECT {LINE}, {FOLD} FROM {labelled}) POSITIONAL JOIN {train.source}
        WHERE hash({LINE}) % {train.size} < {most})""",
        most,
    )
    target = (as_text if goal.task == "classification" else as_number)(sample.columns[goal.target])
    columns = [FOLD, target, *map(sample.columns.__getitem__, recipe.features)]
    named = ", ".join(f"{column} AS c{at}" for at, column in enumerate(columns))
    query = f"SELECT {named} FROM {sample.rows(*columns)} ORDER BY {LINE}"
    folds, targets, *features = made.db.connection.execute(query).fetchnumpy().values()
    numbers = np.column_stack([np.ma.filled(feature, 0).astype(float) for feature in features])
    return numbers.clip(-LARGEST_FEATURE, LARGEST_FEATURE), targets.tolist(), np.asarray(folds)


def _coding(targets: Sequence[Any], held_out: Any, has_classes: bool) -> tuple[tuple[str, ...], tuple[float, float]]:
    """The commonest classes, or a number's centre and scale. The learners compute in single precision."""
    seen = [target for target, is_out in zip(targets, held_out, strict=True) if target is not None and not is_out]
    if has_classes:
        classes = [label for label, __ in Counter(seen).most_common()]
        return tuple(classes if len(classes) <= BOOSTED_CLASSES else classes[: BOOSTED_CLASSES - 1]), (0, 1)
    centre = float(np.median(seen or [0]))
    return (), (centre, float(np.abs(np.array(seen or [0]) - centre).max()) or 1)


def _by_use(rounds: Rounds) -> list[int]:
    """The places of the features on which the trees split, with the greatest gain first."""
    nodes = np.concatenate([tree for trees in rounds for tree in trees])
    splits = nodes[nodes["is_leaf"] == 0]
    gains = np.bincount(splits["feature_idx"], splits["gain"])
    return sorted(set(splits["feature_idx"].tolist()), key=lambda at: -gains[at])


def trees_of(rounds: Rounds, used: Sequence[int]) -> Iterator[Tree]:
    """A test holds that these trees predict as the model does."""
    places = {feature: at for at, feature in enumerate(used)}
    for trees in rounds:
        for output, nodes in enumerate(trees):
            is_leaf = nodes["is_leaf"] == 1
            leaves = [float(f"{value:.6g}") for value in nodes["value"]]
            yield Tree(
                output=output,
                feature=tuple(places.get(at, 0) for at in nodes["feature_idx"].tolist()),
                value=tuple(np.where(is_leaf, leaves, nodes["num_threshold"]).tolist()),
                left=tuple(np.where(is_leaf, 0, nodes["left"]).tolist()),
                right=tuple(np.where(is_leaf, 0, nodes["right"]).tolist()),
            )


def _leaned_on(
    model: Model, outputs: int, features: Floats, truth: Floats, origins: Sequence[str], columns: Sequence[str]
) -> Iterator[str]:
    """The columns whose shuffling makes the errors of held-out rows surely larger."""
    chance = np.random.default_rng(0)
    rows = chance.permutation(len(truth))[:MOST_SHUFFLED_ROWS]
    features, truth = features[rows], truth[rows]

    def errors(predicted: Floats) -> Floats:
        if outputs:
            return np.asarray(((predicted - (truth[:, None] == np.arange(outputs))) ** 2).sum(axis=1))
        return np.abs(predicted - truth)

    whole = errors(predict(model, features, outputs))
    groups = [np.flatnonzero(np.array(origins) == column) for column in columns]
    for column, predicted in zip(columns, predict_shuffled(model, features, outputs, groups, chance), strict=True):
        losses = errors(predicted) - whole
        if losses.mean() > max(LEAST_Z * losses.std() / np.sqrt(len(rows)), 0.002 * whole.mean()):
            yield column

"""Fitting the baseline on one fold after another, with the features refitted in each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datavet.db.column_stats import Mask
from datavet.db.frame import FOLD, Frame, computed
from datavet.db.names import LINE
from datavet.learners.models import BOOSTED_CLASSES, Model, fit_baseline, predict
from datavet.readiness.rules.leaks.association import Codes, Numbers, rank_sum
from datavet.readiness.scoring.medians import with_medians_together
from datavet.recipes.features import refit
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep
from datavet.recipes.steps.base import Goal
from datavet.records import Record
from datavet.system.cached import cached_property
from datavet.text.translation import N_

FOLDS_AT_ONCE = 3
FEATURES_PER_QUERY = 200
LARGEST_FEATURE = 1e30
LOWEST_SCORE = -1e15


class Estimate(Record):
    mean: float
    spread: float
    """The standard deviation over folds."""


@dataclass(frozen=True)
class Fold:
    """A sample's features as one fold fitted them. Its rows are in the file's order."""

    features: Numbers
    names: tuple[str, ...]
    origins: tuple[str, ...]
    """The file's column behind each feature."""
    y: NDArray[Any]
    """A class's place among `labels`, or the target on a scale of its own."""
    labels: tuple[Any, ...]
    """Empty for a numeric target."""
    lines: Codes
    train: Mask
    held_out: Mask
    steps: Sequence[AnyStep]
    """With their fitted values."""

    def without(self, columns: Iterable[str]) -> "Fold":
        unwanted = set(columns)
        kept = [at for at, origin in enumerate(self.origins) if origin not in unwanted]
        if len(kept) == len(self.origins):
            return self
        names, origins = (tuple(listed[at] for at in kept) for listed in (self.names, self.origins))
        return replace(self, features=self.features[:, kept], names=names, origins=origins)

    def features_of(self, rows: Frame) -> Numbers:
        """Those of other rows of the clean table, in the file's order."""
        made = run_steps(replace(rows, is_training=computed("false", "boolean")), self.steps)
        return _numbers(made, self.names)

    @property
    def can_be_scored(self) -> bool:
        return bool(self.origins) and all(len(np.unique(self.y[part])) > 1 for part in (self.train, self.held_out))

    @property
    def truth(self) -> NDArray[Any]:
        return self.y[self.held_out]

    @property
    def learner_name(self) -> str:
        return N_("random forest") if len(self.labels) > BOOSTED_CLASSES else N_("gradient boosting")

    @cached_property
    def model(self) -> Model:
        return fit_baseline(self.features[self.train], self.y[self.train], len(self.labels))

    @cached_property
    def predicted(self) -> Numbers:
        """For the held-out rows."""
        return self.predict(self.model, self.features[self.held_out])

    @cached_property
    def score(self) -> float:
        return float(measure(self.truth, self.predicted))

    @property
    def score_of_guessing(self) -> float:
        return 0.5 if self.labels else float(measure(self.truth, np.full(len(self.truth), self.y[self.train].mean())))

    def predict(self, model: Model, features: Numbers) -> Numbers:
        """A number for each row, or the chance of each class."""
        return predict(model, features, len(self.labels))


def folds_of(
    sample: Frame, steps: Sequence[AnyStep], goal: Goal, numbers: Iterable[int], in_time: bool = False
) -> Iterator[Fold]:
    """Each of these folds of the sample. It trains on the other folds, or `in_time` on the earlier ones."""
    steps = with_medians_together(steps)
    for number in numbers:
        is_training = computed(f"{FOLD} {'<' if in_time else '<>'} {number}", "boolean", FOLD)
        frame, fitted = refit(replace(sample, is_training=is_training), steps, goal)
        table = frame.only([goal.target]).to_pandas(hidden=True).sort_values(LINE)
        names, places = [name for name in frame.columns if name != goal.target], table[FOLD.alias].to_numpy(dtype=int)
        y, labels = outcome_of(table[goal.target], goal)
        yield Fold(
            features=_numbers(frame, names),
            names=tuple(names),
            origins=tuple(frame.columns[name].origin for name in names),
            y=y,
            labels=labels,
            lines=table[LINE].to_numpy(dtype=np.int64),
            train=places < number if in_time else places != number,
            held_out=places == number,
            steps=fitted,
        )


def _numbers(frame: Frame, names: Sequence[str]) -> Numbers:
    """These columns of a stored sample, in the file's order. One query for thousands would be slow to plan."""
    numbers = np.empty((frame.size, len(names)), order="F")
    for start in range(0, len(names), FEATURES_PER_QUERY):
        columns = [frame.columns[name] for name in names[start : start + FEATURES_PER_QUERY]]
        features = ", ".join(f"{column}::DOUBLE AS f{at}" for at, column in enumerate(columns))
        fetched = frame.db.connection.execute(f"SELECT {LINE}, {features} FROM {frame.rows(*columns)}").fetchnumpy()
        order = np.argsort(np.asarray(fetched.pop(LINE)))
        for at, values in enumerate(fetched.values(), start):
            numbers[:, at] = np.ma.filled(values, np.nan)[order]
    return numbers.clip(-LARGEST_FEATURE, LARGEST_FEATURE, out=numbers)


def outcome_of(target: "pd.Series[Any]", goal: Goal) -> tuple[NDArray[Any], tuple[Any, ...]]:
    """The target as `Fold.y` holds it, and its labels.

    Numbers are put around 0 and within ±2, which leaves R² as it is. The learners compute in single precision.
    """
    if goal.task == "classification":
        places, labels = pd.factorize(target, sort=True)
        return places, tuple(labels.tolist())
    numbers = target.to_numpy(dtype=float)
    small = numbers / (np.abs(numbers).max() or 1)
    centred = small - np.median(small)
    return np.asarray(centred / (np.abs(centred).max() or 1)), ()


def measure(truth: NDArray[Any], predicted: Numbers) -> Numbers:
    """R², or for classes the mean AUC of each against the rest. Several predictions may be stacked on a first axis."""
    if truth.dtype.kind == "f":
        with np.errstate(all="ignore"):
            explained = 1 - ((predicted - truth) ** 2).mean(axis=-1) / truth.var()
        return np.asarray(np.fmax(explained, LOWEST_SCORE))
    classes, hits = np.unique(truth, return_counts=True)
    rank_sums = np.empty((*predicted.shape[:-2], len(classes)))
    for at, label in enumerate(classes):
        for stacked in np.ndindex(predicted.shape[:-2]):
            rank_sums[(*stacked, at)] = rank_sum(predicted[stacked][:, label], truth == label)
    return np.asarray(((rank_sums - hits * (hits + 1) / 2) / (hits * (len(truth) - hits))).mean(axis=-1))


def estimate(scores: Iterable[float]) -> Estimate | None:
    """The folds' mean and spread, or None without any."""
    if not (values := list(scores)):
        return None
    return Estimate(mean=round(fmean(values), 4), spread=round(stdev(values), 4) if len(values) > 1 else 0)

"""How well one column predicts the target, on a sample of the training rows and out of fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datavet.db.frame import UNIT, Frame
from datavet.db.names import LINE
from datavet.db.types import NUMERIC
from datavet.recipes.steps.base import Goal
from datavet.text.formatting import figure, numeral, shown
from datavet.text.translation import _

SAMPLE_ROWS = 30_000
SAMPLE_CELLS = 6_000_000
FOLDS = 5
MOST_CLASSES = 30
Numbers = NDArray[np.float64]
Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Association:
    measure: str
    score: float
    """AUC for classes, and the share of the target's variance in ranks for numbers."""
    errors_removed: float = 0
    """The share of the majority guess's errors that the column removes."""
    rank_correlation: float = 0

    def __str__(self) -> str:
        return f"{self.measure} {numeral(self.score, '.2f')}"


def ranks(values: Any) -> Numbers:
    return np.asarray(pd.Series(np.asarray(values)).rank(), dtype=np.float64)


def rank_sum(values: Numbers, chosen: NDArray[np.bool_]) -> float:
    """The sum of the chosen values' ranks among all, from 1. Equal values share their mean rank."""
    ordered, own = np.sort(values), np.sort(values[chosen])
    return float((ordered.searchsorted(own, "left") + ordered.searchsorted(own, "right") + 1).sum() / 2)


def auc(scores: Numbers, positive: NDArray[np.bool_]) -> float:
    hits, others = int(positive.sum()), int((~positive).sum())
    if not hits or not others:
        return 0.5
    return float((rank_sum(scores, positive) - hits * (hits + 1) / 2) / (hits * others))


def correlation(first: Numbers, second: Numbers) -> float:
    """Pearson's correlation, or 0 where there is none. Each side is scaled first, so that no size overflows."""
    if len(first) < 3:
        return 0
    first, second = (side / (np.abs(side).max() or 1) for side in (first, second))
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0


class TrainingSample:
    def __init__(self, frame: Frame, goal: Goal) -> None:
        most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // len(frame.columns)))
        target = frame.columns[goal.target]
        self.frame = frame.training().where(f"{target} IS NOT NULL", target).sample(most)
        self.table = self.frame.to_pandas(hidden=True)
        self.goal = goal
        self.target = self.table[goal.target]
        self.classifies = goal.task == "classification"
        units = pd.factorize(self.table[UNIT.alias])[0]
        self._folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
        self._known: dict[str, Association] = {}

    @cached_property
    def classes(self) -> Codes:
        """0 is the commonest class. The rarest of very many are pooled."""
        order = {label: at for at, label in enumerate(self.target.value_counts().index)}
        return np.minimum(self.target.map(order).to_numpy(dtype=np.int64), MOST_CLASSES - 1)

    @cached_property
    def _outcomes(self) -> Numbers:
        if self.classifies:
            return np.eye(self.classes.max() + 1)[self.classes]
        return ranks(self.target)[:, None]

    def numbers(self, name: str) -> Numbers | None:
        """The column on a numeric scale, if it has one."""
        if name != LINE and self.frame.columns[name].type in ("text", "time"):
            return None
        values = self.table[name]
        if pd.api.types.is_datetime64_any_dtype(values):
            return np.where(values.isna(), np.nan, values.to_numpy().astype("datetime64[s]").astype(float))
        return values.to_numpy(dtype=float, na_value=np.nan)

    def association(self, name: str) -> Association:
        if name not in self._known:
            read = [self.frame.columns[column] for column in (name, self.goal.target) if column != LINE]
            self._known[name] = self.frame.remembered(
                ("association", name, self.goal), [*read, UNIT], lambda: self._association(name)
            )
        return self._known[name]

    def _association(self, name: str) -> Association:
        numbers = self.numbers(name)
        return self.of_groups(pd.factorize(self.table[name])[0] + 1) if numbers is None else self.of_numbers(numbers)

    def of_numbers(self, numbers: Numbers) -> Association:
        present = ~np.isnan(numbers)
        distinct = np.unique(numbers[present])
        bins = int(np.clip(len(numbers) // 15, 4, 40))
        edges = distinct if len(distinct) <= bins else np.quantile(numbers[present], np.linspace(0, 1, bins + 1)[1:])
        found = self.of_groups(np.where(present, np.searchsorted(edges, numbers) + 1, 0))
        if present.mean() < 0.5:
            return found
        if not self.classifies:
            rho = correlation(ranks(numbers[present]), ranks(self.target[present]))
            return Association(found.measure, max(found.score, rho**2 * present.mean()), rank_correlation=rho)
        score = found.score
        if self.classes.max() == 1 and present.all():
            score = max(score, 0.5 + abs(auc(numbers, self.classes == 1) - 0.5))
        return Association(found.measure, score, found.errors_removed)

    def of_groups(self, groups: Codes) -> Association:
        outcomes, size = self._outcomes, groups.max() + 1
        cell = groups * FOLDS + self._folds

        def from_other_folds(weights: Numbers) -> Numbers:
            sums = np.bincount(cell, weights, size * FOLDS).reshape(size, FOLDS)
            return np.asarray((sums.sum(axis=1, keepdims=True) - sums).ravel()[cell], dtype=float)

        prior = outcomes.mean(axis=0)
        sums = np.column_stack([from_other_folds(outcome) for outcome in outcomes.T])
        predicted = (sums + 0.1 * prior) / (from_other_folds(np.ones(len(cell)))[:, None] + 0.1)
        if not self.classifies:
            unexplained = ((outcomes - predicted) ** 2).mean() / (outcomes.var() or 1)
            return Association("R²", max(0.0, float(1 - unexplained)))
        aucs = [auc(predicted[:, at], self.classes == at) for at in range(len(prior))]
        errors = (predicted.argmax(axis=1) != self.classes).mean() / max(1 - prior.max(), 1e-9)
        return Association("AUC", max(0.5, float(np.average(aucs, weights=prior))), float(1 - errors))

    def sortedness(self, numbers: Numbers) -> float:
        """Near 1 if ordering the rows by `numbers` sorts the target, or puts each class in a block; else near 0."""
        present = ~np.isnan(numbers)
        order = np.lexsort((np.random.default_rng(0).random(int(present.sum())), numbers[present]))
        if not self.classifies:
            moves = np.sign(np.diff(self.target.to_numpy(dtype=float)[present][order]))
            return float(abs(moves.sum()) / max(np.count_nonzero(moves), 1))
        ordered = self.classes[present][order]
        shares = np.bincount(ordered) / max(len(ordered), 1)
        expected = len(ordered) * (1 - (shares**2).sum())
        switches = np.count_nonzero(np.diff(ordered)) - (np.count_nonzero(shares) - 1)
        return float(1 - switches / expected) if expected >= 8 else 0


def target_by_value(
    sample: TrainingSample, name: str, most: int = 6
) -> tuple[str, list[tuple[str | None, float, int]]]:
    """What is averaged, and its mean and row count for a few values or ranges of a column, and for its nulls."""
    values = sample.table[name]
    if sample.classifies:
        label = sample.target[sample.classes == min(1, sample.classes.max())].tolist()[0]
        what, outcome = _("share of {label}", label=shown(label)), (sample.target == label).astype(float)
    else:
        what, outcome = _("mean target"), sample.target.astype(float)
    filled = values.notna()
    if sample.frame.columns[name].type in NUMERIC and values.nunique() > most:
        bands = values[filled].astype(float).groupby(pd.qcut(values[filled].astype(float), most - 1, duplicates="drop"))
        groups = [
            (_("{low} to {high}", low=figure(band.min()), high=figure(band.max())), band.index) for __, band in bands
        ]
    else:
        groups = [
            (str(value), values.index[filled & (values == value)]) for value in values.value_counts().index[:most]
        ]
    rows = [*groups, (None, values.index[~filled])]
    return what, [(label, float(outcome[index].mean()), len(index)) for label, index in rows if len(index)]

"""The baseline as a contract keeps it: boosted trees that NumPy evaluates, so that a check loads no learner."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from datavet.records import Record

Floats = NDArray[np.float64]


class Tree(Record):
    """Lists with an entry for each node. A leaf has no `left`, which is written as 0, and its `value` is its result."""

    output: int
    feature: tuple[int, ...]
    value: tuple[float, ...]
    """A row goes left if its feature is at most this."""
    left: tuple[int, ...]
    right: tuple[int, ...]

    def predict(self, features: Floats) -> Floats:
        feature, value, left, right = map(np.array, (self.feature, self.value, self.left, self.right))
        nodes, moving = np.zeros(len(features), dtype=int), np.arange(len(features))
        while len(moving := moving[left[nodes[moving]] > 0]):
            at = nodes[moving]
            nodes[moving] = np.where(features[moving, feature[at]] <= value[at], left[at], right[at])
        return np.asarray(value[nodes])


class Feature(Record):
    name: str
    origin: str
    quantiles: tuple[float, ...]
    """Of the training rows, in the middle of even steps."""


class Baseline(Record):
    metric: Literal["AUC", "R²"]
    expected: float
    """The score on training rows that the trees did not see."""
    agreement: float
    """The correlation of the ranks of those rows' predictions and targets."""
    doubt: float
    """How far chance may have moved that."""
    classes: tuple[str, ...] = ()
    """Those that it tells apart. Any others count as one more."""
    unit: tuple[float, float] = (0, 1)
    """A numeric target's centre and scale."""
    features: tuple[Feature, ...]
    start: tuple[float, ...]
    trees: tuple[Tree, ...]
    spread: float
    """How far a prediction lies from the mean one, on average."""
    leans_on: tuple[str, ...]
    """The file's columns without which it predicts worse."""

    def predict(self, features: Floats) -> Floats:
        """Return a row for each row: the scaled target, or the chance of each class."""
        raw = np.tile(np.array(self.start), (len(features), 1))
        for tree in self.trees:
            raw[:, tree.output] += tree.predict(features)
        if not self.classes:
            return raw
        odds = np.exp((raw if raw.shape[1] > 1 else np.hstack([np.zeros_like(raw), raw])).clip(-50, 50))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

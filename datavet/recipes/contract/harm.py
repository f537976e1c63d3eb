"""What a later file does to the baseline: how far each column moves its predictions, and its score there."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from datavet.recipes.contract.alarms import LaterScore
from datavet.recipes.contract.chance import correlation, ranks
from datavet.recipes.contract.counts import SampledRow
from datavet.recipes.contract.trees import Baseline, Floats

LEAST_HARM = 0.1
PLAIN_HARM = 0.5
"""For a column that did not prove its worth. Trees also split on noise, which then moves them a little."""
FEWEST_SCORED = 10


def outcomes(targets: list[float | str | None], classes: tuple[str, ...], unit: tuple[float, float]) -> Floats:
    """The targets as the baseline predicts them: a class's place, or a scaled number. A gap is NaN."""
    if not classes:
        return np.asarray((np.array(targets, dtype=float) - unit[0]) / unit[1])
    places: dict[object, float] = {label: at for at, label in enumerate(classes)}
    return np.array([np.nan if label is None else places.get(label, len(classes)) for label in targets], dtype=float)


def measured(truth: Floats, predicted: Floats) -> tuple[float, float] | None:
    """Return R² or the classes' mean AUC, and an agreement from -1 to 1 that no outlier sways. None if undefined."""
    if predicted.shape[1] == 1:
        if not truth.var():
            return None
        return float(1 - ((predicted[:, 0] - truth) ** 2).mean() / truth.var()), correlation(truth, predicted[:, 0])
    areas = [
        0.5 + ranks(chances)[hits].mean() - ranks(chances)[~hits].mean()
        for at, chances in enumerate(predicted.T)
        if 0 < (hits := truth == at).sum() < len(truth)
    ]
    return (float(np.mean(areas)), float(2 * np.mean(areas) - 1)) if areas else None


@dataclass(frozen=True)
class Effects:
    baseline: Baseline | None
    sample: list[SampledRow]
    _harms: dict[str | None, float] = field(default_factory=dict)

    @cached_property
    def _features(self) -> Floats:
        return np.array([row.features for row in self.sample], dtype=float).reshape(len(self.sample), -1)

    @cached_property
    def _predicted(self) -> Floats:
        assert self.baseline
        return self.baseline.predict(self._features)

    def harm(self, origin: str | None) -> float | None:
        """How far the predictions move when the column's features get their old distribution back, rank for rank."""
        if not self.baseline or not self.sample or origin is None:
            return None
        if origin not in self._harms:
            restored, moved = self._features.copy(), 0.0
            own = [(at, feature) for at, feature in enumerate(self.baseline.features) if feature.origin == origin]
            for at, feature in own:
                # The sample is in the order of its hashes, which breaks ties at random.
                steps = (np.arange(len(restored)) + 0.5) * len(feature.quantiles) / len(restored)
                restored[np.argsort(restored[:, at], kind="stable"), at] = np.take(feature.quantiles, steps.astype(int))
            if own:
                moved = float(np.abs(self.baseline.predict(restored) - self._predicted).mean())
            self._harms[origin] = round(moved / self.baseline.spread, 3)
        return self._harms[origin]

    def matters(self, origin: str) -> bool | None:
        """Whether the change in this column is worth an alarm. None without a baseline that predicts."""
        if not self.baseline or not self.baseline.leans_on:
            return None
        return (self.harm(origin) or 0) >= (LEAST_HARM if origin in self.baseline.leans_on else PLAIN_HARM)

    @cached_property
    def scored(self) -> tuple[LaterScore, float, float] | None:
        """The score on the rows that have a target, its agreement, and the standard error of that."""
        if not (baseline := self.baseline):
            return None
        truth = outcomes([row.target for row in self.sample], baseline.classes, baseline.unit)
        known = ~np.isnan(truth)
        if known.sum() < FEWEST_SCORED or not (found := measured(truth[known], self._predicted[known])):
            return None
        rows = int(known.sum())
        rest = rows - np.bincount(truth[known].astype(int)).max() if baseline.classes else rows
        score = LaterScore(
            metric=baseline.metric, value=round(max(found[0], -1e15), 4), expected=baseline.expected, rows=rows
        )
        return score, found[1], float(min(rows, 2 * rest) ** -0.5)

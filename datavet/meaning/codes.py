"""Whether whole numbers act as labels: each value has a target of its own, and says nothing of the next value's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.meaning.counters import outcomes_of

SAMPLE_ROWS = 20_000
FEWEST_VALUES = 8
FEWEST_ROWS_OF_A_VALUE = 3
LEAST_EXPLAINED = 0.02
"""Of the target's variance, by how the values differ beyond a smooth curve."""
LEAST_ROUGHNESS = 0.35
"""The share of the variance between values that the curve leaves."""
MOST_LIKENESS = 0.3
"""The correlation of neighbouring values' distances from the curve. That of the hours of a day is high."""
CHANCE = 1e-6


def acting_as_labels(frame: Frame, views: Sequence[ColumnView], target: str) -> list[str]:
    """Return the names of those columns that the training rows show to be codes."""
    names = [
        view.name
        for view in views
        if view.column.type == "integer"
        and FEWEST_VALUES <= view.counts.distinct <= view.counts.present / FEWEST_ROWS_OF_A_VALUE
    ]
    if not names:
        return []
    rows = frame.training().only([*names, target]).sample(SAMPLE_ROWS).to_pandas().dropna(subset=[target])
    outcomes = outcomes_of(rows[target])
    places = {name: pd.factorize(rows[name], sort=True)[0] for name in names}
    return [name for name in names if any(_jumps(places[name], outcome) for outcome in outcomes)]


def _jumps(places: NDArray[np.intp], outcome: NDArray[np.float64]) -> bool:
    """Whether the mean outcome jumps from each value to the next, by far more than chance would have it."""
    places, outcome = places[places >= 0], outcome[places >= 0]
    counts = np.bincount(places)
    is_common = counts >= FEWEST_ROWS_OF_A_VALUE
    if is_common.sum() < FEWEST_VALUES or counts[is_common].sum() < len(places) / 2:
        return False
    all_means = np.bincount(places, outcome) / np.maximum(counts, 1)
    within = np.square(outcome - all_means[places]).sum() / (len(places) - np.count_nonzero(counts))
    means, counts = all_means[is_common], counts[is_common]
    position = np.arange(len(means))
    off_the_curve = means - np.polynomial.Polynomial.fit(position, means, 2, w=np.sqrt(counts))(position)
    squares = counts * off_the_curve**2
    # A quantity may have one value that stands apart, such as 0.
    rough, free = squares.sum() - squares.max(), len(means) - 4
    between = np.sum(counts * (means - np.average(means, weights=counts)) ** 2) - (len(means) - 1) * within
    least = max(LEAST_EXPLAINED * outcome.var() * len(outcome), LEAST_ROUGHNESS * between)
    if rough - free * within <= least:
        return False
    from scipy.special import chdtrc

    if chdtrc(free, rough / max(within, 1e-12)) > CHANCE:
        return False
    scaled = off_the_curve * np.sqrt(counts)
    return bool(scaled[1:] @ scaled[:-1] < MOST_LIKENESS * squares.sum())

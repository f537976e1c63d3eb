"""Whether a column that counts up has a bearing on the target, as a dose has and a row number has not."""

import numpy as np
import pandas as pd

from datavet.db.column_view import ColumnView

SAMPLE_ROWS = 5_000
MOST_CLASSES = 10
LEAST_EXPLAINED = 0.1
"""Of the target's variance."""
CHANCE = 0.001
DEGREES = (1, 4)
"""Of the curves that are tried: a trend, and one that may turn."""


def predicts(counter: ColumnView, target: str) -> bool:
    """Whether a smooth curve through the training rows explains more of the target than chance would."""
    from scipy.special import fdtrc

    if target not in counter.frame.columns:
        return False
    rows = counter.frame.training().only([counter.name, target]).sample(SAMPLE_ROWS).to_pandas().dropna()
    if len(rows) < 2 * max(DEGREES):
        return False
    position = rows[counter.name].rank(pct=True).to_numpy(dtype=float)
    for outcome in outcomes_of(rows[target]):
        for degree in DEGREES:
            curve = np.polynomial.Polynomial.fit(position, outcome, degree)(position)
            explained, free = min(curve.var() / outcome.var(), 1 - 1e-9), len(rows) - degree - 1
            if (
                explained >= LEAST_EXPLAINED
                and fdtrc(degree, free, explained / (1 - explained) * free / degree) < CHANCE
            ):
                return True
    return False


def outcomes_of(target: "pd.Series[str | float]") -> list[np.ndarray]:
    """The target's ranks if it holds numbers, and whether it is each of its classes if it has few."""
    numbers, counts = pd.to_numeric(target, errors="coerce").astype(float), target.value_counts()
    outcomes = [numbers.rank(pct=True).fillna(0.5)] if numbers.notna().any() else []
    if len(counts) <= MOST_CLASSES or not outcomes:
        outcomes += [(target == label).astype(float) for label in counts.index[:MOST_CLASSES]]
    return [outcome.to_numpy() for outcome in outcomes if outcome.nunique() > 1]

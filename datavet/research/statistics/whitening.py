"""Feasible generalised least squares: take from each row what its cluster, or the row before it, already says."""

import numpy as np
import pandas as pd

from datavet.research.statistics.design import Array

MOST_PERSISTENCE = 0.99


def sums_by(codes: Array, values: Array) -> Array:
    sums = np.zeros((codes.max() + 1, *values.shape[1:]))
    np.add.at(sums, codes, values)
    return sums


def whitened(values: Array, residuals: Array, keys: "pd.Series[float]", in_time: bool) -> Array:
    """Return the matrix `values` with rows made nearly independent, by the dependence that `residuals` show.

    Rows that share a key get a random intercept. A series with one row for each key gets first-order autocorrelation,
    as in Prais and Winsten's method, and must be in time order.
    """
    codes = pd.factorize(keys, use_na_sentinel=False)[0]
    if codes.max() + 1 < len(codes):
        return _without_shared_part(values, residuals, codes)
    if not in_time or not residuals.any():
        return values
    found = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    # Fitted terms, and a trend above all, absorb some of the drift.
    persistence = np.clip(found + (2 + 6 * found) / len(residuals), 0, MOST_PERSISTENCE)
    return np.vstack([values[:1] * np.sqrt(1 - persistence**2), values[1:] - persistence * values[:-1]])


def _without_shared_part(values: Array, residuals: Array, codes: Array) -> Array:
    sizes, count = np.bincount(codes), len(codes)
    means = sums_by(codes, residuals) / sizes
    within = np.sum((residuals - means[codes]) ** 2) / (count - len(sizes))
    if len(sizes) < 2 or not within > 1e-12 * residuals.var():
        return values
    between = max(
        0, (sizes @ (means - residuals.mean()) ** 2 - (len(sizes) - 1) * within) / (count - sizes @ sizes / count)
    )
    share = 1 - np.sqrt(within / (within + sizes * between))
    return np.asarray(values - (sums_by(codes, values) * (share / sizes)[:, None])[codes])

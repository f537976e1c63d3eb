"""The covariance of estimates when rows are not independent, and the degrees of freedom that go with it.

`x` and `residuals` are weighted, so that these serve any of the families.
"""

import numpy as np
from scipy.fft import dct
from scipy.stats import rankdata
from statsmodels.tsa.stattools import acf

from datavet.research.statistics.design import Array, NotEstimable

FEWEST_CLUSTERS = 5
JACKKNIFE_UP_TO = 2_000
FEWEST_PERIODS = 8
STRETCHES = 50


def _sums_by(codes: Array, values: Array) -> Array:
    sums = np.zeros((codes.max() + 1, *values.shape[1:]))
    np.add.at(sums, codes, values)
    return sums


def clustered_covariance(x: Array, residuals: Array, clusters: Array, tested: int) -> tuple[Array, float]:
    """Return the cluster jackknife (CR3) covariance, and its degrees of freedom.

    The usual sandwich estimate is too narrow with few or unequal clusters. The degrees of freedom count clusters by
    their weight in the tested term: if only two are treated, about two count.
    """
    count = clusters.max() + 1
    if count < FEWEST_CLUSTERS:
        raise NotEstimable(f"Too few clusters: these rows have {count}, and errors need at least {FEWEST_CLUSTERS}.")
    information, scores = x.T @ x, _sums_by(clusters, x * residuals[:, None])
    if count > JACKKNIFE_UP_TO:
        shifts = scores @ np.linalg.pinv(information)
    else:
        parts = np.split(x[np.argsort(clusters, kind="stable")], np.cumsum(np.bincount(clusters))[:-1])
        inverses = (np.linalg.pinv(information - part.T @ part, rcond=1e-10, hermitian=True) for part in parts)
        shifts = np.array([inverse @ score for inverse, score in zip(inverses, scores, strict=True)])
    leverage = _sums_by(clusters, (x @ np.linalg.pinv(information)[tested]) ** 2)
    return shifts.T @ shifts * (count - 1) / count, max(1, leverage.sum() ** 2 / (leverage**2).sum() - 1)


def time_series_covariance(x: Array, residuals: Array, periods: Array, tested: int) -> tuple[Array, float]:
    """Return a covariance that allows for autocorrelation, and its degrees of freedom.

    It is the wider of the equal-weighted cosine estimate and robust errors scaled to the effective sample size.
    Newey-West errors are far too narrow for series that move slowly. The scaling is done for single periods and for
    blocks of periods, in which noise averages out and a slow drift shows.
    """
    periods = periods if periods.max() + 1 >= FEWEST_PERIODS else np.arange(len(x))
    count, terms = periods.max() + 1, x.shape[1]
    # The terms of a panel's subjects are the same in every period, and absorb no drift.
    moving = int(np.linalg.matrix_rank(_sums_by(periods, x)))
    weights = x @ np.linalg.pinv(x.T @ x)
    influence = weights * residuals[:, None]
    cosines = int(np.clip(0.4 * count ** (2 / 3), 2, count - 1))
    slow = dct(_sums_by(periods, influence), norm="ortho", axis=0)[1 : cosines + 1]
    candidates, freedom = [slow.T @ slow * count / cosines], float(cosines)
    for units in [periods, *[periods * STRETCHES // count] * int(count >= 2 * STRETCHES)]:
        sums = _sums_by(units, influence)
        effective = len(sums) / _variance_inflation(
            _sums_by(units, weights[:, tested]), _sums_by(units, residuals), moving
        )
        if effective < 3:
            raise NotEstimable(
                "Both series drift, so their rows are worth fewer than three independent ones. Test their "
                "changes instead."
            )
        candidates.append(sums.T @ sums * len(sums) / (effective - 2) * len(x) / (len(x) - terms + 2))
        freedom = min(freedom, effective - 2)
    return max(candidates, key=lambda each: each[tested, tested]), freedom


def _variance_inflation(exposure: Array, residuals: Array, terms: int) -> float:
    """Return Bartlett's factor, by which autocorrelation inflates the variance.

    It is the larger of two: from the observed autocorrelations, and from first-order ones corrected for bias. The
    correction grows with `terms`, as each fitted term absorbs some drift. Ranks are tried too, as a few extreme values
    can hide the drift.
    """
    count = len(exposure)
    if not (np.ptp(exposure) and np.ptp(residuals)):
        return 1
    lags = np.arange(1, max(2, count // 4))
    first, second = (
        max((acf(form, nlags=len(lags))[1:] for form in (each, rankdata(each))), key=lambda found: found[0])
        for each in (exposure, residuals)
    )
    persistence = np.prod([_upper_autocorrelation(each[0], terms, count) for each in (first, second)])
    return float(max(1, *(1 + 2 * np.sum((1 - lags / count) * each) for each in (first * second, persistence**lags))))


def _upper_autocorrelation(autocorrelation: float, terms: int, count: int) -> float:
    """Return the first-order autocorrelation, raised by its bias and by a margin for its error.

    The margin grows near 1, where a short series cannot be told from a random walk.
    """
    positive = max(0, autocorrelation)
    bias, error = (1 + 2 * terms * positive) / count, np.sqrt((1 - positive**2) / count)
    return float(min(1, autocorrelation + bias + 3 * error * positive**4))

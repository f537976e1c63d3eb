"""The covariance of estimates when rows are not independent, and the degrees of freedom that go with it."""

import numpy as np
from scipy.fft import dct
from scipy.stats import rankdata
from statsmodels.tsa.stattools import acf

from datavet.research.statistics.design import FEWEST_CLUSTERS, Array, NotEstimable
from datavet.research.statistics.models import Fit, Uncertainty
from datavet.research.statistics.whitening import sums_by
from datavet.text.translation import _

JACKKNIFE_UP_TO = 2_000
AT_ONCE = 30
FEWEST_PERIODS = 8
STRETCHES = 50


def clustered_covariance(fit: Fit, clusters: Array, tested: slice) -> Uncertainty:
    """Return the cluster jackknife (CR3) covariance, and its degrees of freedom.

    The usual sandwich estimate is too narrow with few or unequal clusters. The degrees of freedom count clusters by
    their weight in the tested terms: if only two are treated, about two count.
    """
    x, count = fit.x, clusters.max() + 1
    if count < FEWEST_CLUSTERS:
        raise NotEstimable(
            _(
                "Too few clusters: these rows have {count}, and errors need at least {least}.",
                count=count,
                least=FEWEST_CLUSTERS,
            )
        )
    information, scores = x.T @ x, sums_by(clusters, x * fit.residuals[:, None])
    weights = x @ np.linalg.pinv(information)

    def shares_of(loadings: Array) -> Array:
        leverage = sums_by(clusters, loadings**2)
        return np.asarray(leverage / leverage.sum(axis=0))

    def freedom(shares: Array) -> float:
        return float(max(1, 1 / (shares**2).sum() - 1))

    shares = shares_of(weights[:, tested])
    if fit.influence is not None:
        room = 1 - shares.max(axis=1) - np.bincount(clusters) / len(x)
        shifts = sums_by(clusters, fit.influence) / np.maximum(room, 0.1)[:, None]
    elif count > JACKKNIFE_UP_TO:
        shifts = scores @ np.linalg.pinv(information)
    else:
        parts = np.split(x[np.argsort(clusters, kind="stable")], np.cumsum(np.bincount(clusters))[:-1])
        batches = (parts[start : start + AT_ONCE] for start in range(0, count, AT_ONCE))
        inverses = (
            inverse
            for batch in batches
            for inverse in np.linalg.pinv(information - [part.T @ part for part in batch], rcond=1e-10, hermitian=True)
        )
        shifts = np.array([inverse @ score for inverse, score in zip(inverses, scores, strict=True)])
    covariance = shifts.T @ shifts * (count - (fit.influence is None)) / count

    def freedom_of(gradient: Array) -> float:
        """Where whole clusters are set against others, their spreads may differ, so this is Welch's if that is less."""
        loadings = weights @ gradient
        own, totals, squares = shares_of(loadings), sums_by(clusters, loadings), (shifts @ gradient) ** 2
        sides = [side for side in (totals > 0, totals < 0) if own[side].any()]
        if len(sides) < 2 or totals**2 @ (1 / np.bincount(clusters)) < loadings @ loadings / 2:
            return freedom(own)
        spread = sum(squares[side].sum() ** 2 / freedom(own[side] / own[side].sum()) for side in sides)
        return max(1, min(freedom(own), squares.sum() ** 2 / spread))

    return Uncertainty(covariance, _joint_freedom(weights[:, tested], clusters), freedom_of)


def _joint_freedom(weights: Array, clusters: Array) -> float:
    """Return the degrees of freedom of the Wishart distribution that varies as much as these terms' covariance.

    A cluster that lies in one group informs one direction only, and so counts for less in a test of several terms.
    """
    basis, terms = np.linalg.qr(weights)[0], weights.shape[1]
    traces = sums_by(clusters, basis**2).sum(axis=1)
    squares = sum((sums_by(clusters, basis * basis_vector[:, None]) ** 2).sum() for basis_vector in basis.T)
    return float(max(1, terms * (terms + 1) / (traces @ traces + squares) - 1))


def time_series_covariance(fit: Fit, periods: Array, tested: int, is_whitened: bool) -> Uncertainty:
    """Return a covariance that allows for autocorrelation, and its degrees of freedom.

    It is the wider of the equal-weighted cosine estimate and robust errors scaled to the effective sample size.
    Newey-West errors are far too narrow for series that move slowly. The scaling is done for single periods and for
    blocks of periods, in which noise averages out and a slow drift shows. Whitened rows have little
    autocorrelation left, so twice as many cosines measure their variance. Their evidence lies where the exposure
    changes, which may be in a few rows, so those get HC3's inflation and bound the degrees of freedom.
    """
    x, residuals = fit.x, fit.residuals
    periods = periods if periods.max() + 1 >= FEWEST_PERIODS else np.arange(len(x))
    count, terms = periods.max() + 1, x.shape[1]
    # The terms of a panel's subjects are the same in every period, and absorb no drift.
    moving = int(np.linalg.matrix_rank(sums_by(periods, x)))
    weights = x @ np.linalg.pinv(x.T @ x)
    influence = weights * residuals[:, None] if fit.influence is None else fit.influence
    cosines = int(np.clip(0.4 * (1 + is_whitened) * count ** (2 / 3), 2, count - 1))
    freedom = float(cosines)
    if is_whitened:
        influence = influence / np.maximum(1 - (weights * x).sum(axis=1), 0.01)[:, None]
        freedom = min(freedom, (weights[:, tested] ** 2).sum() ** 2 / (weights[:, tested] ** 4).sum() - 1)
        if freedom < 2:
            raise NotEstimable(_("The exposure changes too seldom to be told from the outcome's own drift."))
    slow = dct(sums_by(periods, influence), norm="ortho", axis=0)[1 : cosines + 1]
    candidates = [slow.T @ slow * count / cosines]
    for units in [periods, periods * STRETCHES // count] if count >= 2 * STRETCHES else [periods]:
        sums = sums_by(units, influence)
        effective = len(sums) / _variance_inflation(
            sums_by(units, weights[:, tested]), sums_by(units, residuals), moving
        )
        if effective < 3:
            raise NotEstimable(
                _(
                    "Both series drift, so their rows are worth fewer than three independent ones. Test their "
                    "changes instead."
                )
            )
        candidates.append(sums.T @ sums * len(sums) / (effective - 2) * len(x) / max(1, len(x) - terms + 2))
        freedom = min(freedom, effective - 2)
    return Uncertainty(max(candidates, key=lambda covariance_matrix: covariance_matrix[tested, tested]), freedom)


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
        max((acf(form, nlags=len(lags))[1:] for form in (series, rankdata(series))), key=lambda found: found[0])
        for series in (exposure, residuals)
    )
    persistence = np.prod([_upper_autocorrelation(series[0], terms, count) for series in (first, second)])
    return float(
        max(
            1,
            *(
                1 + 2 * np.sum((1 - lags / count) * correlations)
                for correlations in (first * second, persistence**lags)
            ),
        )
    )


def _upper_autocorrelation(autocorrelation: float, terms: int, count: int) -> float:
    """Return the first-order autocorrelation, raised by its bias and by a margin for its error.

    The margin grows near 1, where a short series cannot be told from a random walk.
    """
    positive = max(0, autocorrelation)
    bias, error = (1 + 2 * terms * positive) / count, np.sqrt((1 - positive**2) / count)
    return float(min(1, autocorrelation + bias + 3 * error * positive**4))

"""Choose the standard errors that suit a test's rows."""

from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd
from scipy import stats

from datavet.research.statistics.dependence import FEWEST_PERIODS, clustered_covariance, time_series_covariance
from datavet.research.statistics.design import FEWEST_CLUSTERS, Array, NotEstimable, Specification, as_labels, cases_in
from datavet.research.statistics.matrix import Design
from datavet.research.statistics.models import Fit, Uncertainty
from datavet.research.statistics.whitening import sums_by
from datavet.text.translation import _

UNLIMITED = 1e9
FEWEST_TREATED = 3
FEWEST_SPARE_ROWS = 10
"""With fewer rows beyond the number of terms, robust errors say little about a table of rates."""
OVERDISPERSED = 0.2
MISFIT_P, MISFIT_RATIO = 0.01, 1.15**2
"""A robust variance replaces a mixed model's own if it is larger than chance explains, and by this factor."""


class TooFewTreated(NotEstimable):
    """The estimate stands, but its error cannot be measured."""


def uncertainty_of(fit: Fit, design: Design, rows: pd.DataFrame, test: Specification) -> Uncertainty:
    """Return the covariance of the coefficients, and its degrees of freedom."""
    if fit.uncertainty:
        return _of_a_mixed_model(fit, fit.uncertainty, design, rows, test)
    if test.cluster or test.time:
        return _of_dependent_rows(fit, design, rows, test)
    spare = float(cases_in(rows, test) - len(fit.coefficients))
    if test.family in ("binomial", "ordinal", "cox") and not test.weights:
        return Uncertainty(fit.covariance, UNLIMITED)
    if is_a_small_table(design, rows, test):
        pearson = fit.residuals @ fit.residuals
        if spare and stats.chi2.sf(pearson, spare) < OVERDISPERSED:
            return Uncertainty(fit.covariance * pearson / spare, spare)
        return Uncertainty(fit.covariance, UNLIMITED)
    copies = design.weights if test.frequency else np.ones(len(rows))
    weights = fit.x @ np.linalg.pinv(fit.x.T @ fit.x)
    room = 1 - (weights * fit.x).sum(axis=1) / copies
    # HC3. That of statsmodels is for least squares only, and fails on a label with one row.
    # For a mean change, the square root gives the paired t-test.
    inflation = np.where(room > 1e-8, 1 / np.abs(room) ** (1 if test.exposure else 0.5), 0) / np.sqrt(copies)
    influence = (weights * fit.residuals[:, None] if fit.influence is None else fit.influence) * inflation[:, None]
    if test.is_joint or test.weights:
        spare = min(spare, _effective_rows(weights[:, design.tested], copies))
    return Uncertainty(influence.T @ influence, spare)


def is_a_small_table(design: Design, rows: pd.DataFrame, test: Specification) -> bool:
    is_plain = not (test.cluster or test.time or test.weights)
    return bool(test.offset) and is_plain and cases_in(rows, test) - design.x.shape[1] < FEWEST_SPARE_ROWS


def _effective_rows(weights: Array, copies: Array) -> float:
    """Return the degrees of freedom of a robust covariance, when a few rows carry most of the tested terms."""
    shares, terms = (np.linalg.qr(weights)[0] ** 2).sum(axis=1), weights.shape[1]
    return float(max(terms, terms * (terms + 1) / 2 / (shares**2 / copies).sum()))


def _of_dependent_rows(fit: Fit, design: Design, rows: pd.DataFrame, test: Specification) -> Uncertainty:
    """Return that for clustered rows, rows in time order, or a panel, which gets the wider interval of the two."""
    found, last = [], design.tested.stop - 1
    if test.cluster and test.by:
        _check_treated_clusters(rows, test)
    # With too few subjects to cluster by, a panel falls back on the errors for time order.
    with suppress(NotEstimable) if test.time else nullcontext():
        if test.cluster:
            _check_single_clusters(rows, test)
            found.append(clustered_covariance(fit, pd.factorize(rows[test.cluster])[0], design.tested))
    if test.time and (not found or (test.time not in test.labels and rows[test.time].nunique() >= FEWEST_PERIODS)):
        found.append(
            time_series_covariance(fit, pd.factorize(rows[test.time])[0], last, test.gls and rows[test.time].is_unique)
        )
    return _widest(found, last)


def _widest(found: list[Uncertainty], term: int) -> Uncertainty:
    return max(
        found, key=lambda candidate: stats.t.ppf(0.975, candidate.freedom) * np.sqrt(candidate.covariance[term, term])
    )


def _of_a_mixed_model(
    fit: Fit, own: Uncertainty, design: Design, rows: pd.DataFrame, test: Specification
) -> Uncertainty:
    """Return the model's own, unless the subjects or the periods vary more than it allows."""
    if test.by:
        _check_treated_clusters(rows, test)
    _check_single_clusters(rows, test)
    is_chosen = test.is_as_stated and test.is_linear
    found, last = [(not is_chosen and robust_if_wider(fit, design, rows, test)) or own], design.tested.stop - 1
    if test.time and shares_shocks(fit, design, rows, test):
        periods = pd.factorize(rows[test.time])[0]
        if periods.max() + 1 >= FEWEST_PERIODS:
            found.append(time_series_covariance(fit, periods, last, False)._replace(widened_by=test.time))
        elif periods.max() + 1 >= FEWEST_CLUSTERS:
            found.append(clustered_covariance(fit, periods, design.tested)._replace(widened_by=test.time))
    return found[0] if len(found) == 1 else _widest(found, last)


def variance_ratio(robust: Uncertainty, fit: Fit, design: Design) -> float:
    """Return the mean factor by which the tested terms' robust variances exceed the model's own."""
    terms = design.tested
    ratios = np.linalg.pinv(fit.covariance[terms, terms]) @ robust.covariance[terms, terms]
    return float(np.diag(ratios).mean())


def robust_if_wider(fit: Fit, design: Design, rows: pd.DataFrame, test: Specification) -> Uncertainty | None:
    """Return a mixed model's errors by the cluster jackknife, if they show that its own are too narrow."""
    name = test.levels[-1]
    robust = clustered_covariance(fit, pd.factorize(rows[name])[0], design.tested)
    freedom = robust.freedom * (design.tested.stop - design.tested.start)
    # Leaving a cluster out overstates a variance, by about the share that the cluster has in it.
    by_chance = stats.chi2.isf(MISFIT_P, freedom) / freedom * (1 + 1 / robust.freedom)
    return (
        robust._replace(widened_by=name) if variance_ratio(robust, fit, design) > max(MISFIT_RATIO, by_chance) else None
    )


def shares_shocks(fit: Fit, design: Design, rows: pd.DataFrame, test: Specification) -> bool:
    """Whether all subjects' exposures move together from one period to the next, and their residuals do too."""
    if not test.time or test.time in (test.exposure, test.by, *test.labels):
        return False
    periods = pd.factorize(rows[test.time])[0]
    sizes, exposure = np.bincount(periods), fit.x @ np.linalg.pinv(fit.x.T @ fit.x)[design.tested.stop - 1]
    if not 1 < len(sizes) < len(rows):
        return False

    def differs(values: Array) -> bool:
        means = (sums_by(periods, values) / sizes)[periods]
        ratio = means.var() / (len(sizes) - 1) / ((values - means).var() / (len(rows) - len(sizes)))
        return bool(stats.f.sf(ratio, len(sizes) - 1, len(rows) - len(sizes)) < 0.05)

    return differs(exposure) and differs(fit.residuals)


def _check_single_clusters(rows: pd.DataFrame, test: Specification) -> None:
    if test.arms and rows.groupby(test.exposure)[str(test.cluster)].nunique().min() < 2:
        raise TooFewTreated(_("Too few clusters: one of the groups is a single cluster, so no p-value is given."))


def _check_treated_clusters(rows: pd.DataFrame, test: Specification) -> None:
    """Raise `TooFewTreated` if a group of a difference in differences has few clusters, while others have many."""
    cells = [
        as_labels(rows[str(name)]) for name, labels in ((test.exposure, test.arms), (test.by, test.by_levels)) if labels
    ]
    clusters = rows[str(test.cluster)]
    if cells and (fewest := clusters.groupby(cells).nunique().min()) < min(FEWEST_TREATED, clusters.nunique()):
        raise TooFewTreated(
            _(
                "Too few treated clusters: one group has {count}, and errors need at least {least}. The estimate "
                "has no interval or p-value.",
                count=fewest,
                least=FEWEST_TREATED,
            )
        )

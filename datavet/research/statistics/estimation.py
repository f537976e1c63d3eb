"""Fit a test's model, and estimate the association with its interval and p-value."""

import warnings
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS

from datavet.research.statistics.dependence import FEWEST_PERIODS, clustered_covariance, time_series_covariance
from datavet.research.statistics.design import Array, Design, NotEstimable, Specification, build_design, usable_rows

SEPARATION = (
    "Separation: the exposure, with the columns adjusted for, predicts the outcome perfectly in some rows, "
    "so the ratio has no finite estimate."
)


@dataclass(frozen=True)
class Effect:
    """An estimated difference or ratio, with its 95% interval and two-sided p-value."""

    estimate: float
    ci: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Estimate:
    n: int
    left_out: dict[str, int]
    adjusted: Effect | None = None
    crude: Effect | None = None
    strata: dict[str, Effect] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def estimate(table: pd.DataFrame, test: Specification) -> Estimate:
    """Return the adjusted and the crude estimate, from the same rows. If one cannot be had, a note says why."""
    rows, left_out = usable_rows(table, test)
    crude = None
    try:
        crude, strata, notes = _effects(rows, replace(test, adjust_for=()))
        adjusted, strata, notes = _effects(rows, test) if test.adjust_for else (crude, strata, notes)
    except NotEstimable as reason:
        return Estimate(len(rows), left_out, crude=crude, notes=(str(reason),))
    if left_out["missing"] > 0.2 * len(table):
        notes.append(
            f"{left_out['missing'] / len(table):.0%} of the rows lack a value. If they differ from the rest, the "
            f"estimate is biased."
        )
    return Estimate(len(rows), left_out, adjusted, crude, strata, tuple(notes))


def _effects(rows: pd.DataFrame, test: Specification) -> tuple[Effect, dict[str, Effect], list[str]]:
    """Return the tested effect, the effect within each stratum of the modifier, and warnings about the fit."""
    design = build_design(rows, test)
    coefficients, covariance, freedom = _fit(design, rows, test)
    unit, count = np.eye(len(coefficients)), design.interactions

    def effect(weights: Array) -> Effect:
        value, error = weights @ coefficients, np.sqrt(weights @ covariance @ weights)
        reach = stats.t.ppf(0.975, freedom) * error
        ends = np.array([value, value - reach, value + reach])
        if test.family != "gaussian" and abs(ends).max() > 700:
            raise NotEstimable(
                f"One unit of {test.exposure} is so large a step that its ratio overflows. Use a smaller unit."
            )
        if not error > 0:
            raise NotEstimable("The rows leave no usable measure of the estimate's error.")
        middle, low, high = map(float, ends if test.family == "gaussian" else np.exp(ends))
        return Effect(middle, (low, high), float(2 * stats.t.sf(abs(value / error), freedom)))

    main = effect(unit[count])
    if count > 1:
        tested = slice(1, count + 1)
        wald = coefficients[tested] @ np.linalg.pinv(covariance[tested, tested]) @ coefficients[tested]
        if (left := freedom - count + 1) < 1:
            raise NotEstimable("There are too few clusters or periods to compare that many groups.")
        hotelling = stats.f.sf(wald * left / (freedom * count), count, left)
        main = replace(main, p=float(hotelling))
    strata = {level: effect(unit[0] + (unit[at] if at else 0)) for at, level in enumerate(test.by_levels)}
    return main, strata, _fit_warnings(design, rows, test)


def _fit(design: Design, rows: pd.DataFrame, test: Specification) -> tuple[Array, Array, float]:
    """Return the coefficients, their covariance and the degrees of freedom. Columns are scaled for stability."""
    scale = np.sqrt((design.x**2).mean(axis=0))
    x, y, freedom = design.x / scale, design.y, float(len(design.y) - len(scale))
    with warnings.catch_warnings(action="ignore"):
        if test.family == "gaussian":
            fit = OLS(y, x).fit()
            residuals = fit.resid
            if residuals.std() < 1e-9 * y.std():
                raise NotEstimable(f"{test.outcome} is computed from the other columns: the fit is exact.")
        else:
            family = families.Binomial() if test.family == "binomial" else families.Poisson()
            fit = GLM(y, x, family).fit(maxiter=100)
            tested = slice(design.interactions + 1)
            if not np.all(fit.bse[tested] < 20) or np.allclose(fit.mu, y, atol=1e-4):
                raise NotEstimable(SEPARATION)
            x, residuals = x * np.sqrt(family.weights(fit.mu))[:, None], np.nan_to_num(fit.resid_pearson)
        if test.cluster or test.time:
            covariance, freedom = _dependent_covariance(x, residuals, design, rows, test)
        elif test.family == "binomial":
            covariance, freedom = fit.cov_params(), 1e9
        else:
            covariance = _hc3(x, residuals)
    return fit.params / scale, covariance / np.outer(scale, scale), freedom


def _dependent_covariance(
    x: Array, residuals: Array, design: Design, rows: pd.DataFrame, test: Specification
) -> tuple[Array, float]:
    """Return the covariance and degrees of freedom for clustered rows, rows in time order, or both.

    A panel's rows depend on each other within subjects and across them, so it gets the wider interval of the two.
    """
    found, tested = [], design.interactions
    # With too few subjects to cluster by, a panel falls back on the errors for time order.
    with suppress(NotEstimable) if test.time else nullcontext():
        if test.cluster:
            _check_groups_span_clusters(design, rows, test)
            found.append(clustered_covariance(x, residuals, pd.factorize(rows[test.cluster])[0], tested))
    if test.time and (not found or rows[test.time].nunique() >= FEWEST_PERIODS):
        found.append(time_series_covariance(x, residuals, pd.factorize(rows[test.time])[0], tested))
    return max(found, key=lambda each: stats.t.ppf(0.975, each[1]) * np.sqrt(each[0][tested, tested]))


def _hc3(x: Array, residuals: Array) -> Array:
    """Return the HC3 covariance. That of statsmodels is for least squares only, and fails on a label with one row."""
    weights = x @ np.linalg.pinv(x.T @ x)
    room = 1 - (weights * x).sum(axis=1)
    influence = weights * np.where(room > 1e-8, residuals / room, 0)[:, None]
    return np.asarray(influence.T @ influence)


def _check_groups_span_clusters(design: Design, rows: pd.DataFrame, test: Specification) -> None:
    if test.contrast and rows.groupby(design.x[:, 0] > 0)[str(test.cluster)].nunique().min() < 2:
        raise NotEstimable("Too few clusters: one of the two groups is a single cluster.")


def _fit_warnings(design: Design, rows: pd.DataFrame, test: Specification) -> list[str]:
    notes = [f"Collinearity: {name} adds nothing to the other columns, and was left out." for name in design.redundant]
    if test.cluster and (count := rows[test.cluster].nunique()) < 20:
        notes.append(f"There are only {count} clusters, so the interval is approximate.")
    if test.family == "binomial" and (events := min(design.y.sum(), (1 - design.y).sum())) < 10 * (
        design.x.shape[1] - 1
    ):
        notes.append(f"The rarer outcome has only {events:.0f} rows, so the odds ratio may be exaggerated.")
    return notes

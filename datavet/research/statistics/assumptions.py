"""Figures that show whether a model's assumptions hold."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import stats

from datavet.research.statistics.dependence import FEWEST_PERIODS
from datavet.research.statistics.design import FEWEST_CLUSTERS, NotEstimable, as_numbers, cases_in, outcome_values
from datavet.research.statistics.effects import Regression
from datavet.research.statistics.uncertainty import is_a_small_table

BEND_P = 0.005
BEND_SHARE = 0.25
"""In a large table any line is significantly bent. A bend matters if it holds this much of the association."""


def checks_of(model: Regression) -> dict[str, float]:
    """Return the figures that apply to this model, by name."""
    test, fit, weights = model.test, model.fit, model.design.weights
    found = {**fit.checks, **straightness(model), **model.misfit()}
    spare = cases_in(model.rows, test) - len(fit.coefficients)
    if test.family == "poisson" and spare and not test.levels:
        found["dispersion"] = fit.residuals @ fit.residuals / spare
    if is_a_small_table(model.design, model.rows, test):
        found |= model.poisson_interval()
    if test.is_linear and not test.frequency:
        found["skewness"] = stats.skew(fit.residuals)
    if test.time and test.cluster and (periods := model.rows[test.time].nunique()) < FEWEST_PERIODS:
        is_ignored = model.shares_shocks() and not (test.levels and periods >= FEWEST_CLUSTERS)
        found |= {"shared_periods": periods} if is_ignored else {}
    if test.weights:
        found["effective_rows"] = weights.sum() ** 2 / (weights @ weights)
    if test.family == "ordinal" and not test.is_joint and len(ratios := _odds_ratios_at_each_cut(model)) > 1:
        found |= {"lowest_odds_ratio": min(ratios), "highest_odds_ratio": max(ratios)}
    return {name: float(value) for name, value in found.items() if np.isfinite(value)}


def straightness(model: Regression) -> dict[str, float]:
    """Return, for a slope, the p-value of a curve against it and the share of that curve which a line misses."""
    test = model.test
    if test.exposure and not (test.arms or test.curve or test.by):
        with suppress(NotEstimable):
            curved = Regression(model.rows, replace(test, curve=True))
            terms = curved.design.tested
            curve = curved.design.x[:, terms] @ curved.coefficients[terms]
            followed = np.corrcoef(curve, as_numbers(model.rows[test.exposure]))[0, 1] ** 2
            return {"p_curved": curved.p_curved(), "share_missed": float(1 - followed)}
    return {}


def is_bent(checks: dict[str, float]) -> bool:
    return checks.get("p_curved", 1) < BEND_P and checks.get("share_missed", 0) > BEND_SHARE


def _odds_ratios_at_each_cut(model: Regression) -> list[float]:
    test, ratios = replace(model.test, family="binomial", order=(), event="true"), []
    levels = outcome_values(model.rows, model.test)
    for cut in np.unique(levels)[1:]:
        with suppress(NotEstimable):
            ratios.append(Regression(model.rows.assign(**{test.outcome: levels >= cut}), test).point)
    return ratios

"""Fit a test's mixed model, with errors and degrees of freedom that hold with few subjects."""

import numpy as np
import pandas as pd

from datavet.research.statistics.design import Array, NotEstimable, Specification, as_numbers
from datavet.research.statistics.generalised_mixed import GeneralisedMixedModel
from datavet.research.statistics.linear_mixed import MOST_WIDENING, LinearMixedModel
from datavet.research.statistics.matrix import Design
from datavet.research.statistics.models import Fit, Uncertainty
from datavet.research.statistics.random_effects import (
    FitFailed,
    Level,
    freedom_of_units,
    intercepts_for,
    levels_of,
    not_converged,
)
from datavet.text.translation import _

LARGE_DEVIATION = 3.5
"""Of subjects' log odds. Beyond it Laplace's method is poor, and with random slopes it can reverse a sign."""
LARGEST_DEVIATION = 10
"""Of random effects on a logarithmic scale. Beyond it each subject has one outcome, and Laplace's method fails."""


def fit_mixed(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    """Return the fit. Raises `FitFailed` if a simpler model should be tried."""
    levels = levels_of(design, rows, test)
    try:
        return _linear(design, levels, test) if test.is_linear else _with_a_link(design, levels, rows, test)
    except np.linalg.LinAlgError:
        raise not_converged() from None


def _least_among(freedoms: Array, weights: Array) -> float:
    return float(freedoms[weights != 0].min())


def _linear(design: Design, levels: list[Level], test: Specification) -> Fit:
    if (design.y - design.x @ np.linalg.lstsq(design.x, design.y)[0]).std() < 1e-9 * design.y.std():
        raise NotEstimable(_("{name} is computed from the other columns: the fit is exact.", name=test.outcome))
    model, most = LinearMixedModel(design.y, design.x, levels), freedom_of_units(levels, design.x)[1]

    def freedom_of(weights: Array) -> float:
        """Where a variance is estimated as zero, Satterthwaite's formula counts rows, and so needs a bound."""
        return max(1, min(model.freedom(weights), _least_among(most, weights)))

    freedom = min(map(freedom_of, np.eye(len(most))[design.tested]))
    own = Uncertainty(model.covariance, freedom, freedom_of, is_pooled=test.exposure not in test.random)
    checks = {**_deviations(model.deviations(), levels), "residual_sd": np.sqrt(model.best.variance)}
    return Fit(model.best.coefficients, model.covariance, *model.whitened(), checks=checks, uncertainty=own)


def _with_a_link(design: Design, levels: list[Level], rows: pd.DataFrame, test: Specification) -> Fit:
    if len(levels) > 1:
        raise FitFailed(
            _("Only a continuous outcome can have two levels of random effects."),
            next(name for name in test.levels if name != test.cluster),
        )
    is_a_count, offset = test.family == "poisson", np.log(as_numbers(rows[test.offset])) if test.offset else 0
    y = design.y if is_a_count else np.unique(design.y, return_inverse=True)[1]
    model = GeneralisedMixedModel(y, design.x, levels[0], is_a_count, offset)
    variances = np.diag(model.covariance)[: design.intercept]
    if model.deviations()[0].max() > LARGEST_DEVIATION or not np.all((variances > 0) & (variances < 400)):
        raise FitFailed(_("The mixed model predicts the outcome perfectly in some rows."))
    if not is_a_count and levels[0].z.shape[1] > 1 and model.deviations()[0].max() > LARGE_DEVIATION:
        raise FitFailed(_("Subjects differ too much for Laplace's approximation to fit their own slopes."))
    units, freedoms = freedom_of_units(levels, design.x)
    if is_a_count:
        # Maximum likelihood underestimates a variance by the share of its units that the coefficients use up.
        factors = units / freedoms
    else:
        # Laplace's method underestimates how much subjects' odds differ. The spread of their scores shows it.
        sandwich = (levels[0].sums(model.influence) ** 2).sum(axis=0) / np.diag(model.covariance)
        is_between = intercepts_for(rows[test.levels[0]]).spans(design.x)
        factors = np.where(is_between, np.clip(sandwich, 1, MOST_WIDENING**2), 1)
    covariance = model.covariance * np.sqrt(np.outer(factors, factors))
    own = Uncertainty(
        covariance, freedoms[design.tested].min(), lambda weights: _least_among(freedoms, weights), is_pooled=True
    )
    root = np.sqrt(np.maximum(model.rows.weight, 1e-12))
    x, residuals = design.x * root[:, None], model.rows.score / root
    checks = _deviations(model.deviations(), levels)
    return Fit(model.coefficients, covariance, x, residuals, model.influence, checks, own)


def _deviations(deviations: list[Array], levels: list[Level]) -> dict[str, float]:
    """Return how many units each level has, and how much their intercepts differ at the mean of the terms."""
    found = {"largest_sd": max(own.max() for own in deviations)}
    for name, level, own in zip(("subject", "outer"), levels, deviations, strict=False):
        found |= {f"{name}_count": level.count, f"{name}_sd": own[0]}
    return found

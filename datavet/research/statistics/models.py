"""Fit each family of model to a design whose terms are scaled alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.regression.linear_model import OLS

from datavet.research.statistics.design import Array, NotEstimable, Specification, as_numbers
from datavet.research.statistics.matrix import Design
from datavet.research.statistics.whitening import sums_by, whitened
from datavet.text.translation import _

MOST_ORDINAL_TERMS = 100


class Uncertainty(NamedTuple):
    covariance: Array
    freedom: float
    """The degrees of freedom of the tested terms."""
    freedom_of: Callable[[Array], float] | None = None
    """Those of any weighted sum of the coefficients, where they differ."""
    is_pooled: bool = False
    """Whether one variance underlies all the tested terms, so that their joint test is a plain F-test."""
    widened_by: str | None = None
    """The column whose rows vary more than a mixed model allows, if these errors are therefore not the model's."""


@dataclass(frozen=True)
class Fit:
    coefficients: Array
    covariance: Array
    """As the model itself implies it, with a dispersion of one."""
    x: Array
    residuals: Array
    """These and `x` are weighted, so that the formulas of least squares serve every family."""
    influence: Array | None = None
    """How far each row moves each coefficient, for a model to which those formulas apply only roughly."""
    checks: dict[str, float] = field(default_factory=dict)
    uncertainty: Uncertainty | None = None
    """A mixed model's own."""


def fit_model(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    """Return the fit. Raises `NotEstimable` if a tested coefficient has no finite estimate."""
    if test.is_linear:
        return _least_squares(design, rows, test)
    fit = {"cox": _cox, "ordinal": _ordinal}.get(test.family, _generalised)(design, rows, test)
    is_exact = test.family == "binomial" and np.allclose(fit.residuals / np.sqrt(design.weights), 0, atol=0.01)
    variances = np.diag(fit.covariance)[: design.intercept]
    if is_exact or not np.all((variances > 0) & (variances < 400)):
        raise _separation()
    return fit


def _separation() -> NotEstimable:
    return NotEstimable(
        _(
            "Separation: the exposure, with the columns adjusted for, predicts the outcome perfectly in some rows, "
            "so the ratio has no finite estimate."
        )
    )


def _inverse(information: Array) -> Array:
    """Return the inverse, with a vast variance for a direction of which nothing is known."""
    sizes, directions = np.linalg.eigh(information)
    return np.asarray(directions / np.maximum(sizes, 1e-10) @ directions.T)


def _least_squares(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    data = np.column_stack([design.y, design.x]) * np.sqrt(design.weights)[:, None]
    fit = OLS(data[:, 0], data[:, 1:]).fit()
    if fit.resid.std() < 1e-9 * data[:, 0].std():
        raise NotEstimable(_("{name} is computed from the other columns: the fit is exact.", name=test.outcome))
    if test.gls and (key := test.time or test.cluster):
        # Least squares can be far off, and its residuals with it, so the dependence is measured twice.
        for __ in range(2):
            white = whitened(data, data[:, 0] - data[:, 1:] @ fit.params, rows[key], in_time=bool(test.time))
            fit = OLS(white[:, 0], white[:, 1:]).fit()
    return Fit(fit.params, fit.normalized_cov_params, fit.model.exog, fit.resid)


def _generalised(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    family = families.Binomial() if test.family == "binomial" else families.Poisson()
    offset = np.log(as_numbers(rows[test.offset])) if test.offset else None
    fit = GLM(design.y, design.x, family, offset=offset, var_weights=design.weights).fit(maxiter=100)
    x = design.x * np.sqrt(design.weights * family.weights(fit.mu))[:, None]
    return Fit(fit.params, _inverse(x.T @ x), x, np.nan_to_num(fit.resid_pearson))


def _with_intercept(design: Design, fitted: Array, covariance: Array, influence: Array, residuals: Array) -> Fit:
    """Return the fit of a model that has no intercept, with zeros in its place."""
    place, root = np.delete(np.eye(design.x.shape[1]), design.intercept, axis=0), np.sqrt(design.weights)
    return Fit(
        fitted @ place, place.T @ covariance @ place, design.x * root[:, None], residuals * root, influence @ place
    )


class _WeightedOrdinal(OrderedModel):  # type: ignore[misc]
    weights: Array

    def loglikeobs(self, params: Array) -> Any:
        return self.weights * super().loglikeobs(params)


def _ordinal(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    x = np.delete(design.x, design.intercept, axis=1)
    if (terms := x.shape[1]) > MOST_ORDINAL_TERMS:
        raise NotEstimable(_("{terms} terms are too many for an ordered outcome.", terms=terms))
    model, mean_weight = _WeightedOrdinal(design.y, x, distr="logit"), design.weights.mean()
    model.weights = design.weights / mean_weight
    fitted = model.fit(method="bfgs", maxiter=500, gtol=1e-7, disp=False, skip_hessian=True).params
    covariance = _inverse(-model.hessian(fitted))
    cuts, levels, predicted = model.transform_threshold_params(fitted), model.endog, x @ fitted[:terms]
    residuals = special.expit(cuts[levels] - predicted) + special.expit(cuts[levels + 1] - predicted) - 1
    influence = model.score_obs(fitted) @ covariance[:, :terms]
    return _with_intercept(design, fitted[:terms], covariance[:terms, :terms] / mean_weight, influence, residuals)


def _cox(design: Design, rows: pd.DataFrame, test: Specification) -> Fit:
    """Return Cox's model with Efron's ties. The residuals of statsmodels take quadratic time, so these are ours."""
    x, events = np.delete(design.x, design.intercept, axis=1), design.y
    moments = np.unique(as_numbers(rows[str(test.duration)]), return_inverse=True)[1]
    model = PHReg(moments + 1.0, x, status=events, ties="efron")
    try:
        fitted = model.fit(maxiter=50).params
        covariance = _inverse(-model.hessian(fitted))
    except np.linalg.LinAlgError:
        raise _separation() from None
    risks = np.exp(x @ fitted - np.max(x @ fitted))
    at_risk, totals = (
        np.cumsum(sums_by(moments, summand)[::-1], axis=0)[::-1] for summand in (risks, x * risks[:, None])
    )
    means, hazards = totals / at_risk[:, None], sums_by(moments, events) / at_risk
    expected = risks * np.cumsum(hazards)[moments]
    schoenfeld = (x - means[moments]) * events[:, None]
    scores = schoenfeld - x * expected[:, None] + risks[:, None] * np.cumsum(means * hazards[:, None], axis=0)[moments]
    fit = _with_intercept(design, fitted, covariance, (scores - scores.mean(axis=0)) @ covariance, events - expected)
    ranks = stats.rankdata(moments[events > 0])
    if spread := ranks.var():
        trend, own = (ranks - ranks.mean()) @ schoenfeld[events > 0] @ covariance, slice(design.intercept)
        statistic = trend[own] @ _inverse(covariance[own, own]) @ trend[own] / spread
        fit.checks["p_proportional_hazards"] = float(stats.chi2.sf(statistic, design.intercept))
    return fit

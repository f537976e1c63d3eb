"""Turn a fitted model into estimates with their intervals and p-values."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special, stats

from datavet.research.statistics.design import Array, NotEstimable, Specification, as_numbers
from datavet.research.statistics.matrix import build_design, spline_terms
from datavet.research.statistics.mixed import fit_mixed
from datavet.research.statistics.models import Uncertainty, fit_model
from datavet.research.statistics.random_effects import FitFailed, simpler_than
from datavet.research.statistics.uncertainty import robust_if_wider, shares_shocks, uncertainty_of, variance_ratio
from datavet.text.translation import _

CURVE_POINTS = 41


@dataclass(frozen=True)
class Effect:
    """An estimated difference or ratio, with its 95% interval and two-sided p-value."""

    estimate: float
    ci: tuple[float, float]
    p: float


class Regression:
    """A test's model, fitted to its usable rows. Raises `NotEstimable` wherever they cannot give what is asked."""

    def __init__(self, rows: pd.DataFrame, test: Specification) -> None:
        self.rows, self.test, self.design = rows, test, build_design(rows, test)
        self.scale = np.sqrt((self.design.x**2).mean(axis=0))
        self._scaled = replace(self.design, x=self.design.x / self.scale)
        with warnings.catch_warnings(action="ignore"):
            self.fit = (fit_mixed if test.levels else fit_model)(self._scaled, rows, test)
        self.coefficients = self.fit.coefficients / self.scale
        self._unit = np.eye(len(self.scale))

    @cached_property
    def uncertainty(self) -> Uncertainty:
        with warnings.catch_warnings(action="ignore"):
            return uncertainty_of(self.fit, self._scaled, self.rows, self.test)

    def _with_interval(self, value: float, gradient: Array, is_a_ratio: bool) -> Effect:
        (covariance, freedom, freedom_of), gradient = self.uncertainty[:3], gradient / self.scale
        freedom = freedom_of(gradient) if freedom_of else freedom
        error = np.sqrt(max(0, gradient @ covariance @ gradient))
        ends = value + stats.t.ppf(0.975, freedom) * error * np.array([0, -1, 1])
        if not 0 < error < np.inf:
            raise NotEstimable(_("The rows leave no usable measure of the estimate's error."))
        if is_a_ratio and abs(ends).max() > 700:
            raise NotEstimable(
                _(
                    "One unit of {name} is so large a step that its ratio overflows. Use a smaller unit.",
                    name=self.test.exposure,
                )
            )
        middle, low, high = map(float, np.exp(ends) if is_a_ratio else ends)
        return Effect(middle, (low, high), float(2 * stats.t.sf(abs(value / error), freedom)))

    def effect(self, weights: Array) -> Effect:
        """Return a weighted sum of the coefficients, as a difference or a ratio."""
        return self._with_interval(weights @ self.coefficients, weights, self.test.family != "gaussian")

    def joint_p(self, terms: slice) -> float:
        """Return the p-value of Hotelling's test that all these coefficients are zero."""
        (covariance, freedom), values = self.uncertainty[:2], self.fit.coefficients[terms]
        if (left := freedom if self.uncertainty.is_pooled else freedom - len(values) + 1) < 1:
            raise NotEstimable(_("There are too few clusters or periods to test that many terms together."))
        wald = values @ np.linalg.pinv(covariance[terms, terms]) @ values
        return float(stats.f.sf(wald * left / (freedom * len(values)), len(values), left))

    @property
    def point(self) -> float:
        """The last tested term's estimate, which needs no errors."""
        value = self.coefficients[self.design.tested.stop - 1]
        return float(value if self.test.family == "gaussian" else np.exp(min(700, value)))

    def tested(self) -> Effect:
        """Return the tested effect. With several terms, the p-value is for all together.

        The estimate is then the last group's or, on a curve, that from the 10th to the 90th percentile.
        """
        terms = self.design.tested
        if self.test.curve:
            spread = np.quantile(np.unique(self._exposure), [0.1, 0.9])
            effect = self.effect(np.diff(self._on_the_curve(spread), axis=0)[0])
        else:
            effect = self.effect(self._unit[terms.stop - 1])
        return replace(effect, p=self.joint_p(terms)) if terms.stop - terms.start > 1 else effect

    def poisson_interval(self) -> dict[str, float]:
        """Return the last tested term's interval by the model's own errors, or nothing if those are the ones used."""
        last = self.design.tested.stop - 1
        if self.uncertainty.covariance is self.fit.covariance or self.test.is_joint:
            return {}
        reach = stats.norm.ppf(0.975) * np.sqrt(self.fit.covariance[last, last]) / self.scale[last]
        return {"poisson_low": self.point / np.exp(reach), "poisson_high": self.point * np.exp(reach)}

    def misfit(self) -> dict[str, float]:
        """Return how many times a mixed model's own error the robust one is, if it is clearly the larger."""
        with warnings.catch_warnings(action="ignore"):
            robust = robust_if_wider(self.fit, self._scaled, self.rows, self.test) if self.test.levels else None
        return {"error_ratio": np.sqrt(variance_ratio(robust, self.fit, self.design))} if robust else {}

    def shares_shocks(self) -> bool:
        with warnings.catch_warnings(action="ignore"):
            return shares_shocks(self.fit, self._scaled, self.rows, self.test)

    def strata(self) -> dict[str, Effect]:
        unit = self._unit
        return {level: self.effect(unit[0] + (unit[at] if at else 0)) for at, level in enumerate(self.test.by_levels)}

    def groups(self) -> dict[str, Effect]:
        return {label: self.effect(unit) for label, unit in zip(self.test.groups[1:], self._unit, strict=False)}

    @property
    def _exposure(self) -> Array:
        return as_numbers(self.rows[str(self.test.exposure)])

    def _on_the_curve(self, at: Array) -> Array:
        return np.asarray(np.column_stack(spline_terms(self._exposure, at)) @ self._unit[self.design.tested])

    def curve(self) -> tuple[tuple[float, Effect], ...]:
        """Return the curve at evenly spaced values of the exposure, against its median."""
        median = np.median(self._exposure)
        first, last = np.quantile(np.unique(self._exposure), [0.01, 0.99])
        points = np.linspace(first, last, CURVE_POINTS)
        points = points[abs(points - median) > 1e-6 * np.ptp(points)]
        changes = self._on_the_curve(points) - self._on_the_curve(np.array([median]))
        return tuple((float(at), self.effect(shift)) for at, shift in zip(points, changes, strict=True))

    def p_curved(self) -> float:
        return self.joint_p(slice(1, self.design.tested.stop))

    def risks(self) -> dict[str, Effect]:
        """Return the difference and the ratio of the mean risks, were all rows in one group and then the other."""
        design, risks, gradients = self.design, [], []
        for exposed in (1, 0):
            x = np.column_stack([np.full(len(design.y), exposed - design.means[0]), design.x[:, 1:]])
            chances = special.expit(x @ self.coefficients)
            risks.append(np.average(chances, weights=design.weights))
            gradients.append(np.average(x * (chances * (1 - chances))[:, None], axis=0, weights=design.weights))
        of_the_ratio = gradients[0] / risks[0] - gradients[1] / risks[1]
        return {
            "risk_difference": self._with_interval(risks[0] - risks[1], gradients[0] - gradients[1], False),
            "risk_ratio": self._with_interval(np.log(risks[0] / risks[1]), of_the_ratio, True),
        }

    def terms(self) -> dict[str, Effect]:
        """Return each coefficient that has a finite interval, by its name. The intercept is where all terms are 0."""
        design, found = self.design, {}
        for at, name in enumerate(design.names):
            is_the_intercept = at == design.intercept
            if not is_the_intercept or self.test.family not in ("cox", "ordinal"):
                with suppress(NotEstimable):
                    found[name] = self.effect(self._unit[at] - design.means * is_the_intercept)
        return found


def stepping_down(
    fit: Callable[[Specification], Regression], test: Specification
) -> tuple[Regression, tuple[str, ...]]:
    """Return the first model that can be fitted, from the test's own downwards, and a sentence for each step."""
    try:
        return fit(test), ()
    except FitFailed as failure:
        simpler, step = simpler_than(test, failure)
    model, steps = stepping_down(fit, simpler)
    return model, (step, *steps)

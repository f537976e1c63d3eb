"""What a mixed model's fits share: its levels, their degrees of freedom, and the search for the optimum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, sparse

from datavet.research.statistics.design import FEWEST_CLUSTERS, Array, NotEstimable, Specification
from datavet.research.statistics.matrix import Design
from datavet.text.translation import _

MOST_SLOPES = 4
NUDGE = 1e-4


class FitFailed(NotEstimable):
    """A simpler model may still fit these rows. `level` names a level of random effects that is to blame."""

    def __init__(self, reason: str, level: str | None = None) -> None:
        super().__init__(reason)
        self.level = level


@dataclass(frozen=True)
class Level:
    """The units, such as subjects, that each get their own coefficients."""

    codes: Array
    count: int
    z: Array
    """The terms of those coefficients: the intercept, and then any slopes."""

    @cached_property
    def _members(self) -> Any:
        rows = len(self.codes)
        return sparse.csr_array((np.ones(rows), (self.codes, np.arange(rows))), shape=(self.count, rows))

    def sums(self, values: Array) -> Array:
        return np.asarray(self._members @ values)

    def products(self, values: Array) -> Array:
        """Return Z'values for each unit."""
        products = np.empty((self.count, self.z.shape[1], values.shape[1]))
        for at, term in enumerate(self.z.T):
            products[:, at] = self.sums(values * term[:, None])
        return products

    @cached_property
    def triangle(self) -> tuple[Array, ...]:
        return np.tril_indices(self.z.shape[1])

    def factor(self, entries: Array) -> Array:
        """Return the Cholesky factor of the coefficients' covariance, from its lower triangle."""
        factor = np.zeros((self.z.shape[1],) * 2)
        factor[self.triangle] = entries
        return factor

    def spans(self, x: Array) -> Array:
        """Return which terms of `x` the units' own coefficients could take up wholly."""
        products = self.products(x)
        explained = products * (np.linalg.pinv(self.products(self.z), rcond=1e-12, hermitian=True) @ products)
        return np.asarray(explained.sum(axis=(0, 1)) > (1 - 1e-8) * (x**2).sum(axis=0))


def intercepts_for(keys: "pd.Series[Any]") -> Level:
    codes, units = pd.factorize(keys)
    return Level(codes, len(units), np.ones((len(codes), 1)))


def levels_of(design: Design, rows: pd.DataFrame, test: Specification) -> list[Level]:
    """Return the levels, the inner one first. Each slope goes to the innermost level within which its term varies."""
    slopes = np.array([bool(columns) and set(columns) <= set(test.random) for columns in design.columns])
    if test.curve:
        slopes[1 : design.tested.stop] = False
    levels: list[Level] = []
    for name in test.levels:
        level = intercepts_for(rows[name])
        own = slopes & ~level.spans(design.x)
        level, slopes = replace(level, z=np.column_stack([level.z, design.x[:, own]])), slopes & ~own
        if level.count < FEWEST_CLUSTERS:
            raise FitFailed(_("{name} has only {count} values in these rows.", name=name, count=level.count), name)
        if level.count >= (levels[-1].count if levels else len(rows)):
            raise FitFailed(_("No value of {name} is repeated in these rows.", name=name), name)
        if own.sum() > MOST_SLOPES:
            raise FitFailed(_("{count} random slopes are too many to estimate.", count=own.sum()))
        if len(rows) <= level.count * level.z.shape[1]:
            raise FitFailed(_("Each {name} has too few rows to tell its own slope from noise.", name=name))
        levels.append(level)
    return levels


def simpler_than(test: Specification, failure: FitFailed) -> tuple[Specification, str]:
    """Return the next model to try, and a sentence that says so."""
    if test.random and not failure.level:
        step = _("The random slope for {name} was left out.", name=test.random[-1])
        return replace(test, random=test.random[:-1], is_as_stated=False), f"{failure} {step}"
    if len(test.levels) > 1:
        left_out = failure.level or next(name for name in test.levels if name != test.cluster)
        step = _("The random intercept for {name} was left out.", name=left_out)
        kept = tuple(name for name in test.levels if name != left_out)
        return replace(test, levels=kept, is_as_stated=False), f"{failure} {step}"
    return replace(test, levels=(), random=()), f"{failure} {_('A model without random effects was fitted instead.')}"


def freedom_of_units(levels: list[Level], x: Array) -> tuple[Array, Array]:
    """Return how many independent units bear on each term, and the degrees of freedom that they leave it.

    A term that is constant within subjects, or whose slope differs between them, rests on subjects and not on rows.
    """
    units, freedom = (np.full(x.shape[1], float(len(x) - levels[0].count)) for __ in range(2))
    for level in levels:
        constant = replace(level, z=level.z[:, :1]).spans(x)
        sloped = level.spans(x) & ~constant
        units[constant | sloped] = level.count
        freedom[constant] = level.count - constant.sum()
        freedom[sloped] = level.count - np.ceil(sloped.sum() / max(1, level.z.shape[1] - 1))
    return units, np.maximum(freedom, 1)


def minimum_of(objective: Callable[[Array], tuple[float, Array]], start: Array) -> Array:
    """Return where the objective is least. It gives its value and its gradient."""
    if not len(start):
        return start
    try:
        with np.errstate(all="ignore"):
            found = optimize.minimize(objective, start, jac=True, method="BFGS", options={"gtol": 1e-4, "maxiter": 300})
    except np.linalg.LinAlgError:
        raise not_converged() from None
    if not abs(found.jac @ found.hess_inv @ found.jac) < 1e-3:
        raise not_converged()
    return np.asarray(found.x)


def not_converged() -> FitFailed:
    return FitFailed(_("The mixed model did not converge."))


def root_of_inverse(curvature: Array, floor: float = 1e-8) -> Array:
    """Return R such that RR' is the inverse. A direction without curvature is held fixed."""
    sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
    return np.asarray(directions * (sizes > floor) / np.sqrt(np.maximum(sizes, floor)))

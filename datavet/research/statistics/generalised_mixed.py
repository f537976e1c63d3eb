"""A mixed model for events, ordered levels or counts, by maximum likelihood with Laplace's approximation, as in lme4.

statsmodels has only a Bayesian one, whose variational intervals are too narrow.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from datavet.research.statistics.design import Array
from datavet.research.statistics.random_effects import NUDGE, Level, minimum_of, not_converged, root_of_inverse

MOST_NEWTON_STEPS = 60


class Pointwise(NamedTuple):
    """Each row's log-likelihood, and its first three derivatives by the linear predictor, the last two negated."""

    value: Array
    score: Array
    weight: Array
    bend: Array


class GeneralisedMixedModel:
    """`y` holds counts, or else levels from 0 upwards, of which an event has two. `ridge` is a prior's precision."""

    def __init__(
        self, y: Array, x: Array, level: Level, is_a_count: bool, offset: Array | float = 0, ridge: float = 0
    ) -> None:
        self._y, self._x, self._level, self._is_a_count = y, x, level, is_a_count
        self._offset, self._ridge = offset, ridge
        self._modes, self._sizes = np.zeros((level.count, level.z.shape[1])), np.maximum(level.sums(y * 0 + 1), 1)
        self._parts = np.cumsum([x.shape[1], len(level.triangle[0])])
        start, self._scale = self._start()
        best = minimum_of(lambda step: self._objective(start + self._scale @ step), np.zeros(len(start)))
        self._parameters = start + self._scale @ best
        curvature = np.array(
            [
                self._objective(self._parameters + step)[1] - self._objective(self._parameters - step)[1]
                for step in 10 * NUDGE * self._scale.T
            ]
        ) / (20 * NUDGE)
        if not np.isfinite(curvature).all():
            raise not_converged()
        self._root = self._scale @ root_of_inverse(curvature + 1e-6 * np.eye(len(start)))
        self._objective(self._parameters)
        self.coefficients, self._factor, __ = self._unpacked(self._parameters)
        inverse = self._root @ self._root[: x.shape[1]].T
        self.covariance, self.influence = inverse[: x.shape[1]], self._scores @ inverse

    def _start(self) -> tuple[Array, Array]:
        """Return rough parameters, and a scale on which the likelihood is about equally curved in all of them."""
        y, x, level = self._y, self._x, self._level
        if self._is_a_count:
            rough, gaps = np.log(y + 0.5) - self._offset, np.zeros(0)
        else:
            cuts = special.logit(np.cumsum(np.bincount(y.astype(int)))[:-1] / len(y))
            rough, gaps = np.full(len(y), -cuts[0]), np.log(np.diff(cuts))
        start = np.r_[np.linalg.lstsq(x, rough)[0], 0.7 * np.eye(level.z.shape[1])[level.triangle], gaps]
        coefficients, factor, cuts = self._unpacked(start)
        rows, inverses = self._at_the_modes(x @ coefficients + self._offset, factor, cuts)
        shared = factor.T @ level.products(x * rows.weight[:, None])
        information = x.T @ (x * rows.weight[:, None]) - np.tensordot(shared, inverses @ shared, ([0, 1], [0, 1]))
        others = np.eye(len(start) - x.shape[1]) / np.sqrt(level.count if len(factor) else len(y))
        return start, linalg.block_diag(root_of_inverse(information + 0.01 * np.eye(x.shape[1])), others)

    def _unpacked(self, parameters: Array) -> tuple[Array, Array, Array]:
        coefficients, entries, gaps = np.split(parameters, self._parts)
        return (
            coefficients,
            self._level.factor(entries),
            np.concatenate([[-np.inf, 0], np.exp(gaps).cumsum(), [np.inf]]),
        )

    def _below_and_above(self, predictor: Array, cuts: Array) -> tuple[Array, Array, Array]:
        """Return the chances of a lower level than each row's, of a higher one, and of its own."""
        own = self._y.astype(int)
        low, high = cuts[own] - predictor, cuts[own + 1] - predictor
        return (
            special.expit(low),
            special.expit(-high),
            -special.expit(high) * special.expit(-low) * np.expm1(low - high),
        )

    def _pointwise(self, predictor: Array, cuts: Array) -> Pointwise:
        if self._is_a_count:
            mean = np.exp(predictor)
            return Pointwise(self._y * predictor - mean, self._y - mean, mean, mean)
        below, above, own = self._below_and_above(predictor, cuts)
        low, high = below * (1 - below), above * (1 - above)
        return Pointwise(np.log(own), below - above, low + high, high * (1 - 2 * above) - low * (1 - 2 * below))

    def _at_the_modes(self, fixed: Array, factor: Array, cuts: Array) -> tuple[Pointwise, Array]:
        """Move each unit's effects to their mode. Return the rows there, and the effects' covariances."""
        level, modes = self._level, self._modes
        spread, unit = level.z @ factor, np.eye(len(factor))
        for __ in range(MOST_NEWTON_STEPS):
            rows = self._pointwise(fixed + (spread * modes[level.codes]).sum(axis=1), cuts)
            products = factor.T @ level.products(np.column_stack([spread * rows.weight[:, None], rows.score]))
            inverses = np.linalg.inv(unit + products[:, :, :-1])
            step = (inverses @ (products[:, :, -1] - modes)[:, :, None])[:, :, 0]
            if not abs(step).max(initial=0) > 1e-9:
                break
            reach = np.sqrt(level.sums((spread * step[level.codes]).sum(axis=1) ** 2) / self._sizes)
            modes = modes + step / np.maximum(reach, 1)[:, None]
        self._modes = np.nan_to_num(modes, posinf=0, neginf=0)
        return rows, inverses

    def _objective(self, parameters: Array) -> tuple[float, Array]:
        """Return minus the approximate log-likelihood, and its gradient on the scale of the search."""
        (coefficients, factor, cuts), level, codes = self._unpacked(parameters), self._level, self._level.codes
        fixed, spread = self._x @ coefficients + self._offset, level.z @ factor
        rows, inverses = self._at_the_modes(fixed, factor, cuts)
        modes, solved = self._modes, (inverses[codes] @ spread[:, :, None])[:, :, 0]
        leverage = (solved * spread).sum(axis=1)
        # The determinant depends on the modes, which move with every parameter.
        pull = level.sums(solved * (-rows.bend * leverage / 2)[:, None])[codes]
        moved = (spread * pull).sum(axis=1)
        by_predictor = rows.score - rows.bend * leverage / 2 - rows.weight * moved
        by_factor = by_predictor[:, None] * modes[codes] + rows.score[:, None] * pull - rows.weight[:, None] * solved
        scores = [self._x * by_predictor[:, None], level.z[:, level.triangle[0]] * by_factor[:, level.triangle[1]]]
        if len(cuts) > 3:
            scores.append(self._by_the_gaps(fixed + (spread * modes[codes]).sum(axis=1), cuts, leverage, moved))
        self.rows, self._scores = rows, np.column_stack(scores)
        gradient = self._scores.sum(axis=0)
        gradient[: len(coefficients)] -= self._ridge * coefficients
        penalty = (modes**2).sum() - np.linalg.slogdet(inverses)[1].sum() + self._ridge * coefficients @ coefficients
        value = penalty / 2 - rows.value.sum()
        return (value if np.isfinite(value) else np.inf), -gradient @ self._scale

    def _by_the_gaps(self, predictor: Array, cuts: Array, leverage: Array, moved: Array) -> Array:
        """Return each row's gradient by the logarithms of the gaps between an ordered outcome's cuts."""
        (below, above, own), places = self._below_and_above(predictor, cuts), self._y.astype(int)
        by_the_lower = below * (1 - below) * (moved - 1 / own - leverage * (1 - 2 * below) / 2)
        by_the_upper = above * (1 - above) * (moved + 1 / own + leverage * (1 - 2 * above) / 2)
        moves = np.tri(len(cuts), len(cuts) - 3, -2) * np.diff(cuts[1:-1])
        return np.asarray(by_the_lower[:, None] * moves[places] + by_the_upper[:, None] * moves[places + 1])

    def deviations(self) -> list[Array]:
        """Return the standard deviations of the random effects."""
        return [np.sqrt((self._factor**2).sum(axis=1))]

    def draw(self, x: Array, level: Level, chance: np.random.RandomState, offset: Array | float = 0) -> Array:
        """Return outcomes for further rows, with all the model's unknowns drawn from their approximate posterior."""
        coefficients, factor, cuts = self._unpacked(self._parameters + self._root @ chance.normal(size=len(self._root)))
        inverses = self._at_the_modes(self._x @ coefficients + self._offset, factor, cuts)[1]
        own = self._modes + (np.linalg.cholesky(inverses) @ chance.normal(size=(*self._modes.shape, 1)))[:, :, 0]
        predictor = x @ coefficients + offset + (level.z @ factor * own[level.codes]).sum(axis=1)
        if self._is_a_count:
            return np.asarray(chance.poisson(np.exp(np.fmin(predictor, 30))))
        return np.asarray(np.searchsorted(cuts, predictor + chance.logistic(size=len(x))) - 1)

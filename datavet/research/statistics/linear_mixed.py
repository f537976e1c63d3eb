"""A linear mixed model with nested levels, fitted by REML, with Satterthwaite's degrees of freedom.

statsmodels' MixedLM has no such degrees of freedom. They need the derivatives below, and with those the fit is one
call to an optimiser. As in lme4, the parameters are Cholesky factors relative to the residual standard deviation.
"""

from typing import NamedTuple

import numpy as np

from datavet.research.statistics.design import Array
from datavet.research.statistics.random_effects import NUDGE, FitFailed, Level, minimum_of, root_of_inverse
from datavet.research.statistics.whitening import sums_by
from datavet.text.translation import _

MOST_WIDENING = 1.1


class Profile(NamedTuple):
    """The best fit for given variance parameters."""

    deviance: float
    gradient: Array
    coefficients: Array
    covariance: Array
    variance: float


class LinearMixedModel:
    def __init__(self, y: Array, x: Array, levels: list[Level]) -> None:
        self._levels, self._y, self._x, self._spare = levels, y, x, len(y) - x.shape[1]
        # Fitting what least squares leaves keeps the sums of squares precise.
        self._rough = np.linalg.lstsq(x, y)[0]
        columns = np.column_stack([*(level.z for level in levels), x, y - x @ self._rough])
        ends = np.cumsum([level.z.shape[1] for level in levels])
        self._own, self._data = list(map(slice, [0, *ends], ends)), slice(ends[-1], None)
        self._products = [level.products(columns) for level in levels]
        self._total = columns[:, self._data].T @ columns[:, self._data]
        self._parents = np.zeros(levels[0].count, int)
        self._parents[levels[0].codes] = levels[-1].codes
        ends = np.cumsum([len(level.triangle[0]) for level in levels])
        self._entries = list(map(slice, [0, *ends], ends))
        start = np.concatenate([np.eye(level.z.shape[1])[level.triangle] for level in levels])
        self._parameters = minimum_of(lambda parameters: self._profile(parameters)[:2], start)
        self.best = self._profile(self._parameters)
        if not self.best.variance > 1e-9 * self._total[-1, -1] / self._spare:
            raise FitFailed(_("The random effects leave the outcome no variation."))
        self._measure_the_curvature()

    def _factors(self, parameters: Array) -> list[Array]:
        return [level.factor(parameters[own]) for level, own in zip(self._levels, self._entries, strict=True)]

    def _profile(self, parameters: Array) -> Profile:
        """Take each level out of the cross products by Woodbury's identity, which leaves Z'V⁻¹ and X'V⁻¹ of all."""
        factors, data, total, determinant = self._factors(parameters), self._data, self._total, 0.0
        products = list(self._products)
        for at, (factor, own) in enumerate(zip(factors, self._own, strict=True)):
            block = products[at]
            inner = np.eye(len(factor)) + factor.T @ block[:, :, own] @ factor
            kernel = factor @ np.linalg.inv(inner) @ factor.T
            taken, determinant = kernel @ block, determinant + np.linalg.slogdet(inner)[1].sum()
            total = total - (block.reshape(-1, block.shape[2]).T @ taken.reshape(-1, block.shape[2]))[data, data]
            products[at] = block - block[:, :, own] @ taken
            if at:
                shared = products[0][:, :, own]
                below = shared @ taken[self._parents]
                below[:, :, self._own[0]] = shared @ kernel[self._parents] @ shared.mT
                products[0] = products[0] - below
            elif len(factors) > 1:
                products[1] = products[1] - sums_by(self._parents, block[:, :, self._own[1]].mT @ taken)
        inverse = np.linalg.inv(total[:-1, :-1])
        coefficients = inverse @ total[:-1, -1]
        variance = (total[-1, -1] - coefficients @ total[:-1, -1]) / self._spare
        gradient = []
        for level, factor, own, block in zip(self._levels, factors, self._own, products, strict=True):
            with_x, residuals = block[:, :, data][:, :, :-1], block[:, :, data] @ np.append(-coefficients, 1)
            trace = block[:, :, own].sum(axis=0) - (with_x @ inverse @ with_x.mT).sum(axis=0)
            gradient.append((2 * (trace - residuals.T @ residuals / variance) @ factor)[level.triangle])
        deviance = determinant + np.linalg.slogdet(total[:-1, :-1])[1] + self._spare * np.log(variance)
        return Profile(deviance, np.concatenate(gradient), coefficients + self._rough, variance * inverse, variance)

    def _measure_the_curvature(self) -> None:
        """Find how uncertain the parameters are, and how the estimates move with them."""
        count, terms = len(self._parameters), self._x.shape[1]
        sizes = np.maximum(abs(self._parameters), 1)
        curvature, moves, changes = np.empty((count, count)), np.empty((count, terms)), np.empty((count, terms, terms))
        for at, step in enumerate(NUDGE * np.diag(sizes)):
            up, down = self._profile(self._parameters + step), self._profile(self._parameters - step)
            curvature[at] = (up.gradient - down.gradient) * sizes / (2 * NUDGE)
            moves[at] = (up.coefficients - down.coefficients) / (2 * NUDGE)
            changes[at] = (up.covariance - down.covariance) / (2 * NUDGE)
        root = root_of_inverse(curvature / 2, floor=1e-4)
        self._root, self._changes, moves = sizes[:, None] * root, np.tensordot(root.T, changes, 1), root.T @ moves
        # The observed information, which allows for dropout that depends on earlier outcomes. It is a first-order
        # correction, and is bounded because a flat likelihood would blow it up.
        allowed = (MOST_WIDENING**2 - 1) * np.diag(self.best.covariance)
        moves = moves * np.sqrt(allowed / np.maximum((moves**2).sum(axis=0), allowed))
        self.covariance = self.best.covariance + moves.T @ moves

    def freedom(self, weights: Array) -> float:
        """Return Satterthwaite's degrees of freedom for a weighted sum of the coefficients."""
        changes = self._changes @ weights @ weights / (weights @ self.best.covariance @ weights)
        return float(2 / (changes @ changes + 2 / self._spare))

    def deviations(self) -> list[Array]:
        """Return the standard deviations of each level's random effects."""
        return [np.sqrt(self.best.variance * (factor**2).sum(axis=1)) for factor in self._factors(self._parameters)]

    def whitened(self) -> tuple[Array, Array]:
        """Return the terms and the residuals, with the rows made independent as far as the model is right."""
        columns = np.column_stack([*(level.z for level in self._levels), self._x, self._y])
        for level, factor, own in zip(self._levels, self._factors(self._parameters), self._own, strict=True):
            spread = Level(level.codes, level.count, columns[:, own] @ factor)
            sizes, directions = np.linalg.eigh(spread.products(spread.z))
            roots = np.sqrt(1 + abs(sizes))
            taken = directions / (roots * (1 + roots))[:, None, :] @ directions.mT @ spread.products(columns)
            columns = columns - sum(term[:, None] * taken[level.codes, at] for at, term in enumerate(spread.z.T))
        x = columns[:, self._data][:, :-1]
        return x, columns[:, -1] - x @ self.best.coefficients

    def draw(self, x: Array, level: Level, chance: np.random.RandomState) -> Array:
        """Return outcomes for further rows of a one-level model, with all its unknowns drawn from their posterior."""
        parameters = self._parameters + self._root @ chance.normal(size=len(self._root))
        drawn, [factor], [block] = self._profile(parameters), self._factors(parameters), self._products
        scale = np.sqrt(self._spare / chance.chisquare(self._spare))
        noise = scale * np.sqrt(drawn.variance)
        coefficients = drawn.coefficients + scale * np.linalg.cholesky(drawn.covariance) @ chance.normal(
            size=x.shape[1]
        )
        inverse = np.linalg.inv(np.eye(len(factor)) + factor.T @ block[:, :, self._own[0]] @ factor)
        residuals = block[:, :, self._data] @ np.append(self._rough - coefficients, 1)[:, None]
        own = inverse @ factor.T @ residuals + noise * np.linalg.cholesky(inverse) @ chance.normal(size=residuals.shape)
        effects = (level.z * (factor @ own)[level.codes, :, 0]).sum(axis=1)
        return np.asarray(x @ coefficients + effects + noise * chance.normal(size=len(x)))

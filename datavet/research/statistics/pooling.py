"""Rubin's rules, which make one estimate of those from several imputed tables."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd

from datavet.research.statistics.design import Array, NotEstimable, Specification
from datavet.research.statistics.effects import Regression
from datavet.research.statistics.models import Uncertainty
from datavet.text.translation import _


class PooledRegression(Regression):
    """Its rows and its design are those of the first table."""

    def __init__(self, tables: Iterable[pd.DataFrame], test: Specification) -> None:
        tables = iter(tables)
        super().__init__(next(tables), test)
        estimates, self._parts, sizes = [self.fit.coefficients], [self.uncertainty], [np.ones(len(self.scale))]
        for rows in tables:
            model = Regression(rows, test)
            if model.design.names != self.design.names:
                raise NotEstimable(_("The imputed tables give models with different terms, which cannot be pooled."))
            estimates.append(model.coefficients * self.scale)
            self._parts.append(model.uncertainty)
            sizes.append(self.scale / model.scale)
        self.count, self._sizes = len(estimates), sizes
        self._between = np.atleast_2d(np.cov(estimates, rowvar=False)) * (1 + 1 / self.count)
        within = [part.covariance * np.outer(size, size) for part, size in zip(self._parts, sizes, strict=True)]
        self._total = np.mean(within, axis=0) + self._between
        self.fit = replace(self.fit, coefficients=np.mean(estimates, axis=0))
        self.coefficients = self.fit.coefficients / self.scale
        tested = self.design.tested
        share = np.mean(np.diag(self._between)[tested] / np.diag(self._total)[tested])
        freedom = self._barnard_rubin(share, fmean(part.freedom for part in self._parts))
        self.uncertainty = Uncertainty(self._total, freedom, self._freedom_of)

    def _freedom_of(self, weights: Array) -> float:
        complete = [
            part.freedom_of(weights * size) if part.freedom_of else part.freedom
            for part, size in zip(self._parts, self._sizes, strict=True)
        ]
        share = weights @ self._between @ weights / (weights @ self._total @ weights)
        return self._barnard_rubin(share, fmean(complete))

    def _barnard_rubin(self, share: float, complete: float) -> float:
        """Return the degrees of freedom, from the `share` of the variance that the missing values cause."""
        observed = (complete + 1) / (complete + 3) * complete * (1 - share)
        return float(max(1, 1 / (share**2 / (self.count - 1) + 1 / observed)))

"""Multiple imputation by chained equations.

statsmodels' MICE takes rows as independent, so it cannot use a subject's other visits. It takes labels as numbers too.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from datavet.research.statistics.design import (
    Array,
    NotEstimable,
    Specification,
    as_labels,
    as_numbers,
    as_visits,
    outcome_values,
)
from datavet.research.statistics.generalised_mixed import GeneralisedMixedModel
from datavet.research.statistics.linear_mixed import LinearMixedModel
from datavet.research.statistics.matrix import linearly_independent, spline_terms
from datavet.research.statistics.random_effects import FitFailed, Level, intercepts_for
from datavet.text.translation import _

IMPUTATION_SEED = 20_240_229
FEWEST_IMPUTATIONS, MOST_IMPUTATIONS = 20, 50
BURN_IN, SWEEPS_BETWEEN = 8, 2
MOST_IMPUTED_LABELS = 30
PRIOR_PRECISION = 1 / 2.5**2
"""Of a standardised coefficient for labels or counts. It keeps a rare label from being predicted perfectly."""


@dataclass
class Variable:
    kind: Literal["number", "logarithm", "count", "order", "labels"]
    values: Array
    """As they now stand in the chain. Labels and ordered levels are places among `labels`."""
    missing: Array
    labels: Array | None = None
    """The cell that stands for each place."""
    is_of_the_subject: bool = False

    def terms(self) -> Array:
        """Return it as a predictor of the others."""
        if self.kind == "labels" and self.labels is not None:
            return np.asarray(self.values[:, None] == np.arange(1, len(self.labels)), dtype=float)
        return (np.log1p(self.values) if self.kind == "count" else self.values)[:, None]

    def cells(self) -> Array:
        if self.labels is not None:
            return np.asarray(self.labels[self.values.astype(int)])
        return np.exp(self.values) if self.kind == "logarithm" else self.values.copy()


def imputable_rows(table: pd.DataFrame, test: Specification) -> pd.DataFrame:
    """Return the rows that lack only what can be imputed, which no column of the design can."""
    design = (test.cluster, *test.levels, test.time, test.duration, test.offset, test.weights)
    many_labels = (name for name in test.labels if table[name].nunique() > MOST_IMPUTED_LABELS)
    rows = table.dropna(subset=[*filter(None, design), *many_labels, *([test.outcome] if test.duration else [])])
    return rows[rows[test.offset] != 0] if test.offset else rows


def imputed_tables(rows: pd.DataFrame, test: Specification) -> Iterator[pd.DataFrame]:
    """Yield copies of the `imputable_rows` with the test's missing values drawn: one for each 1% of rows with a gap."""
    share = rows[test.columns].isna().any(axis=1).mean()
    chain = ChainedEquations(rows, test)
    is_chained = sum(bool(variable.missing.any()) for variable in chain.variables.values()) > 1
    for __ in range(BURN_IN if is_chained else 0):
        chain.sweep(refit=True)
    for __ in range(int(np.clip(100 * share, FEWEST_IMPUTATIONS, MOST_IMPUTATIONS))):
        for __ in range(SWEEPS_BETWEEN if is_chained else 1):
            chain.sweep(refit=is_chained)
        drawn = ((name, variable) for name, variable in chain.variables.items() if name in test.columns)
        completed = rows[test.columns]
        for name, variable in drawn:
            if variable.missing.any():
                completed[name] = variable.cells()
        yield completed


def _variable_of(rows: pd.DataFrame, name: str, test: Specification) -> Variable:
    cells, missing = rows[name], rows[name].isna().to_numpy()
    if missing.all():
        raise NotEstimable(_("{name} has no value in these rows, so none can be imputed.", name=name))
    if name == test.visit and name not in test.columns:
        return Variable("number", as_visits(cells).copy(), missing)
    is_the_outcome = name == test.outcome
    in_groups = (test.arms and name == test.exposure) or (test.by_levels and name == test.by) or name in test.labels
    is_levels = bool(is_the_outcome and (test.order or test.event is not None))
    if is_levels or in_groups or cells.dtype.kind not in "iufM" or cells.nunique() == 2:
        keys = outcome_values(rows, test) if is_levels else as_labels(cells).to_numpy()
        __, first, places = np.unique(keys[~missing], return_index=True, return_inverse=True)
        values = np.zeros(len(rows))
        values[~missing] = places
        kind: Any = "order" if is_levels else "labels"
        return Variable(kind, values, missing, cells.dropna().to_numpy()[first])
    values = as_numbers(cells).copy()
    if test.family == "lognormal" and name in (test.outcome, test.before):
        return Variable("logarithm", np.log(values), missing)
    return Variable("count" if is_the_outcome and test.family == "poisson" else "number", values, missing)


def _standardised(terms: Array) -> Array:
    spread = terms.std(axis=0)
    return np.asarray((terms - terms.mean(axis=0)) / np.where(spread > 1e-10 * abs(terms).max(axis=0), spread, np.inf))


class ChainedEquations:
    """Each incomplete column is drawn in turn from a regression on the others, with the subjects' own effects."""

    def __init__(self, rows: pd.DataFrame, test: Specification) -> None:
        self._test, self._chance = test, np.random.RandomState(IMPUTATION_SEED)
        self._subjects = intercepts_for(rows[test.subject]) if test.subject else None
        named = (test.outcome, test.exposure, test.by, test.before, *test.adjust_for, test.visit)
        helping = (name for name in test.auxiliary if rows[name].nunique() > 1)
        self.variables = {name: _variable_of(rows, name, test) for name in filter(None, (*named, *helping))}
        self._offset = np.log(as_numbers(rows[test.offset])) if test.offset else np.zeros(len(rows))
        self._of_the_design = [self._offset, *([as_numbers(rows[test.weights])] if test.weights else [])]
        if test.duration:
            # White and Royston: the event and the cumulative hazard carry what the times say of a covariate.
            moments = np.unique(as_numbers(rows[test.duration]), return_inverse=True)[1]
            at_risk = np.bincount(moments)[::-1].cumsum()[::-1]
            self._of_the_design.append((np.bincount(moments, outcome_values(rows, test)) / at_risk).cumsum()[moments])
        self._models: dict[tuple[str, int], LinearMixedModel | GeneralisedMixedModel] = {}
        self._widths: dict[tuple[str, int], int] = {}
        for variable in self.variables.values():
            self._start(variable)

    def _start(self, variable: Variable) -> None:
        """Fill the gaps with observed values. What never changes within a subject is known from its other rows."""
        values, seen = variable.values, ~variable.missing
        values[~seen] = self._chance.choice(values[seen], (~seen).sum())
        if subjects := self._subjects:
            own = self._chance.choice(values[seen], subjects.count)
            own[subjects.codes[seen]] = values[seen]
            is_repeated = seen.sum() > 1.2 * len(np.unique(subjects.codes[seen]))
            if is_repeated and (own[subjects.codes] == values)[seen].all():
                variable.is_of_the_subject, values[:] = True, own[subjects.codes]

    def sweep(self, refit: bool) -> None:
        if refit:
            self._models.clear()
        for name, variable in self.variables.items():
            if not variable.missing.any():
                continue
            x, subjects = self._predictors(name), self._subjects
            if subjects and variable.is_of_the_subject:
                first = np.unique(subjects.codes, return_index=True)[1]
                means = subjects.sums(x) / np.bincount(subjects.codes)[:, None]
                unknown = subjects.sums(1.0 * ~variable.missing) == 0
                values = self._drawn(name, variable.values[first], unknown, means, None, self._offset[first])
                variable.values = values[subjects.codes]
            else:
                variable.values = self._drawn(
                    name, variable.values, variable.missing, x, self._level(name), self._offset
                )

    def _predictors(self, name: str) -> Array:
        """Return the other columns, with the products and bends by which the test relates them."""
        test, subjects = self._test, self._subjects
        terms = {other: _standardised(variable.terms()) for other, variable in self.variables.items() if other != name}
        found = [*terms.values(), *self._of_the_design]
        related = [other for other in (test.outcome, test.exposure, test.by) if test.by and other in terms]
        for first, second in combinations(related, 2):
            found += [terms[second] * term[:, None] for term in terms[first].T]
        if test.curve and test.exposure in terms:
            found += spline_terms(*[terms[test.exposure][:, 0]] * 2)[1:]
        if subjects and name != test.outcome and not self.variables[name].is_of_the_subject:
            found.append((subjects.sums(terms[test.outcome]) / np.bincount(subjects.codes)[:, None])[subjects.codes])
        return np.column_stack([np.ones(len(self._offset)), _standardised(np.column_stack(found))])

    def _level(self, name: str) -> Level | None:
        """Return the subjects' effects. The outcome has the test's slopes, and one over the visits."""
        test = self._test
        if not self._subjects or name != test.outcome:
            return self._subjects
        sloped = [other for other in dict.fromkeys((*test.random, test.visit)) if other in self.variables]
        varying = (self.variables[other].terms() for other in sloped if not self.variables[other].is_of_the_subject)
        terms = [values for values in varying if values.shape[1] == 1]
        z = np.column_stack([self._subjects.z, *map(_standardised, terms)])
        most = max(1, ((~self.variables[name].missing).sum() - 1) // self._subjects.count)
        return replace(self._subjects, z=z[:, : min(most, 3)])

    def _drawn(self, name: str, values: Array, missing: Array, x: Array, level: Level | None, offset: Array) -> Array:
        variable, values = self.variables[name], values.copy()
        if not missing.any():
            return values
        if level is None:
            # A count gets an effect for each row, since counts mostly vary more than Poisson's law says.
            rows, is_a_count = len(values), variable.kind == "count"
            level = Level(np.arange(rows) * is_a_count, rows if is_a_count else 1, np.ones((rows, int(is_a_count))))
        if variable.kind != "labels":
            values[missing] = self._regressed((name, 0), values, ~missing, missing, x, level, offset)
            return values
        # One label after another is set against all the later ones.
        last, open_rows = int(values[~missing].max()), missing.copy()
        for place in range(last):
            seen = ~missing & (values >= place)
            is_later = self._regressed((name, place), 1.0 * (values > place), seen, open_rows, x, level, offset)
            values[open_rows] = place + is_later
            open_rows[open_rows] = is_later > 0
        return values

    def _regressed(
        self, key: tuple[str, int], y: Array, seen: Array, wanted: Array, x: Array, level: Level, offset: Array
    ) -> Array:
        """Return draws for the `wanted` rows from a model of those `seen`, with fewer random effects if it fails."""
        kind = self.variables[key[0]].kind
        if not np.ptp(y[seen]) or not wanted.any():
            return np.full(wanted.sum(), y[seen][0])
        if is_linear := kind in ("number", "logarithm"):
            x = x[:, linearly_independent(list(x[seen].T))]
            if seen.sum() < x.shape[1] + 3:
                raise NotEstimable(_("{name} has too few values from which to impute the others.", name=key[0]))
        width = self._widths.get(key, level.z.shape[1])
        known, unknown = (Level(level.codes[part], level.count, level.z[part, :width]) for part in (seen, wanted))
        is_a_count = kind == "count"
        with suppress(FitFailed, np.linalg.LinAlgError):
            if is_linear:
                model = self._models.get(key) or LinearMixedModel(y[seen], x[seen], [known])
            else:
                own = offset[seen] * is_a_count
                model = self._models.get(key) or GeneralisedMixedModel(
                    y[seen], x[seen], known, is_a_count, own, PRIOR_PRECISION
                )
            self._models[key] = model
            if isinstance(model, LinearMixedModel):
                drawn = model.draw(x[wanted], unknown, self._chance)
            else:
                drawn = model.draw(x[wanted], unknown, self._chance, offset[wanted] * is_a_count)
            if np.isfinite(drawn).all():
                return drawn
        if not width:
            raise NotEstimable(_("No model for the missing values of {name} could be fitted.", name=key[0]))
        self._widths[key] = width - 1
        self._models.pop(key, None)
        return self._regressed(key, y, seen, wanted, x, level, offset)

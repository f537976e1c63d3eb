"""Build a test's design matrix. No formula is parsed, since formulas can run code."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.research.statistics.design import (
    Array,
    NotEstimable,
    Specification,
    as_labels,
    as_numbers,
    case_weights,
    cases_in,
    outcome_values,
)
from datavet.text.translation import _

MOST_TERMS = 500
MOST_CELLS = 200_000_000
KNOTS = 5


class Term(NamedTuple):
    column: str
    name: str
    values: Array


@dataclass(frozen=True)
class Design:
    y: Array
    x: Array
    """The exposure's terms, their products with the modifier, the intercept, and all others. Each is centred."""
    names: list[str]
    means: Array
    """What centring took from each term."""
    tested: slice
    intercept: int
    weights: Array
    redundant: list[str]
    columns: list[tuple[str, ...]]
    """Those from which each term is made."""


def spline_terms(values: Array, at: Array) -> list[Array]:
    """Return the terms of a natural cubic spline over `values`, evaluated `at` some points. The first is straight."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, KNOTS)))
    if len(knots) < 3:
        distinct = np.unique(values)
        knots = np.quantile(distinct, np.linspace(0, 1, min(KNOTS, len(distinct))))
    at, knots = ((positions - knots[0]) / np.ptp(knots) for positions in (at, knots))
    *bends, last = ((np.maximum(at - knot, 0) ** 3 - np.maximum(at - 1, 0) ** 3) / (1 - knot) for knot in knots[:-1])
    return [at, *(bend - last for bend in bends)]


def build_design(rows: pd.DataFrame, test: Specification) -> Design:
    """Return the outcome and the design matrix, without redundant terms. Raises `NotEstimable` if none will do."""
    check_values(rows, test)
    y, weights, exposure = _response(rows, test), case_weights(rows, test), _exposure_terms(rows, test)
    modifier = _terms(rows, test.by, test.by_levels or None, len(rows)) if test.by else []
    modifier = modifier if test.by_levels else list(map(_centred, modifier))
    exposure = list(map(_centred, exposure)) if modifier and not test.contrast else exposure
    products = [
        Term("", f"{exposure[0].name} × {modifying.name}", exposure[0].values * modifying.values)
        for modifying in modifier
    ]
    others = [Term("", _("Intercept"), np.ones(len(rows))), *modifier]
    for name in test.adjust_for:
        levels = tuple(sorted(set(as_labels(rows[name])))) if name in test.labels else None
        others += _terms(rows, name, levels, len(rows) * len(others))
    leading = [*exposure, *products]
    independent = linearly_independent(
        [included.values for included in (others[0], *map(_centred, [*others[1:], *leading]))]
    )
    if not all(independent[len(others) :]):
        raise NotEstimable(_collinearity(test, within_the_modifier=bool(products) and independent[len(others)]))
    kept = [other_term for other_term, keep in zip(others, independent, strict=False) if keep]
    terms, cases = [*leading, *kept], cases_in(rows, test)
    if cases < len(terms) + (0 if test.offset else 2):
        raise NotEstimable(_("{rows} rows are too few for {terms} terms.", rows=cases, terms=len(terms)))
    x = np.column_stack([term.values for term in terms])
    means = np.average(x, axis=0, weights=weights) * (np.arange(len(terms)) != len(leading))
    tested = slice(len(exposure), len(leading)) if products else slice(0, max(1, len(exposure)))
    redundant = [name for name in test.adjust_for if name not in {kept_term.column for kept_term in kept}]
    columns: list[tuple[str, ...]] = [(term.column,) if term.column else () for term in terms]
    columns[len(exposure) : len(leading)] = [(str(test.exposure), str(test.by)) for __ in products]
    return Design(y, x - means, [term.name for term in terms], means, tested, len(leading), weights, redundant, columns)


def _collinearity(test: Specification, within_the_modifier: bool) -> str:
    if within_the_modifier:
        cause = _("Collinearity: {name} does not vary within each group of the modifier", name=test.exposure)
    else:
        cause = _("Collinearity: {name} follows from the columns adjusted for", name=test.exposure)
    return _("{cause}, so its own association cannot be told apart.", cause=cause)


def check_values(rows: pd.DataFrame, test: Specification) -> None:
    counts = [test.outcome] if test.family == "poisson" and test.event is None else []
    for name in filter(None, (*counts, test.duration, test.offset, test.weights, test.frequency)):
        if (rows[name] < 0).any():
            raise NotEstimable(_("{name} has negative values, which its part in the test rules out.", name=name))
    if test.frequency and (as_numbers(rows[test.frequency]) % 1).any():
        raise NotEstimable(_("{name} has fractions, so it is no frequency. Name it as `weights`.", name=test.frequency))
    for name in filter(None, (test.outcome, test.before)) if test.family == "lognormal" else ():
        if count := (rows[name] <= 0).sum():
            raise NotEstimable(_("{name} is 0 or less in {count} rows, and has no logarithm.", name=name, count=count))
    if (cases := cases_in(rows, test)) < (2 if test.offset else 4):
        raise NotEstimable(_("Only {count} rows have all the values that the test needs.", count=cases))


def _one_value(name: str) -> NotEstimable:
    return NotEstimable(_("{name} has one value only in these rows.", name=name))


def _response(rows: pd.DataFrame, test: Specification) -> Array:
    y, before = outcome_values(rows, test), as_numbers(rows[test.before]) if test.before else None
    if test.family == "lognormal":
        y = np.log(y if before is None else y / before)
    elif before is not None:
        y = y - before
    # Equal counts over unequal times, or times that all end in the event, still differ.
    if not (y.any() if test.offset or test.duration else np.ptp(y)):
        raise _one_value(test.outcome)
    return y


def _exposure_terms(rows: pd.DataFrame, test: Specification) -> list[Term]:
    if not (name := test.exposure):
        return []
    if test.arms:
        labels = as_labels(rows[name])
        sizes = [cases_in(rows[labels == arm], test) for arm in test.arms]
        if min(sizes) == 0:
            raise NotEstimable(_("One of the groups has no row.")) if test.groups else _one_value(name)
        if min(sizes) == 1 and not test.offset:
            raise NotEstimable(_("One of the groups has a single row. Leave it out with `where`."))
        return _terms(rows, name, test.groups or test.arms[::-1], len(rows))
    values = as_numbers(rows[name])
    if np.ptp(values) == 0:
        raise _one_value(name)
    if not test.curve:
        return [Term(name, name, values)]
    if len(np.unique(values)) < 3:
        raise NotEstimable(_("A curve needs three different values of {name}.", name=name))
    terms = enumerate(spline_terms(values, values), 1)
    return [Term(name, _("{name}, spline term {number}", name=name, number=at), basis) for at, basis in terms]


def _terms(rows: pd.DataFrame, name: str, levels: tuple[str, ...] | None, cells_so_far: int) -> list[Term]:
    """Return a column's terms: its values, or a dummy variable for each of `levels` but the first."""
    if levels is None:
        return [Term(name, name, as_numbers(rows[name]))]
    if len(levels) > MOST_TERMS or cells_so_far + len(levels) * len(rows) > MOST_CELLS:
        raise NotEstimable(
            _(
                "{name} has {count} labels, too many to adjust for. Name it as the cluster.",
                name=name,
                count=len(levels),
            )
        )
    labels = as_labels(rows[name])
    return [
        Term(
            name,
            _("{name}: {label} against {first}", name=name, label=level, first=levels[0]),
            as_numbers(labels == level),
        )
        for level in levels[1:]
    ]


def _centred(term: Term) -> Term:
    return term._replace(values=term.values - term.values.mean() if np.ptp(term.values) else np.zeros(len(term.values)))


def linearly_independent(columns: list[Array]) -> list[bool]:
    """Return, for each column, whether it is linearly independent of those before it."""
    basis, count, found = np.empty((len(columns), len(columns[0]))), 0, []
    for column in columns:
        rest = column / (np.linalg.norm(column) or 1)
        for __ in range(2):
            rest = rest - (basis[:count] @ rest) @ basis[:count]
        found.append(bool(np.linalg.norm(rest) > 1e-7))
        if found[-1]:
            basis[count], count = rest / np.linalg.norm(rest), count + 1
    return found

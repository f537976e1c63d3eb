"""Build a test's design matrix. No formula is parsed, since formulas can run code."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

Array = np.ndarray[Any, Any]
MOST_TERMS = 500
MOST_CELLS = 200_000_000


class NotEstimable(Exception):
    """These rows cannot answer the question. The message says why, and quotes no cell."""


@dataclass(frozen=True)
class Specification:
    """The regression to fit, by column names and labels."""

    outcome: str
    exposure: str
    family: Literal["gaussian", "binomial", "poisson"]
    event: str | None = None
    contrast: tuple[str, str] | None = None
    adjust_for: tuple[str, ...] = ()
    by: str | None = None
    by_levels: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The columns among `adjust_for` that hold labels."""
    cluster: str | None = None
    time: str | None = None

    @property
    def columns(self) -> list[str]:
        named = (self.outcome, self.exposure, *self.adjust_for, self.by, self.cluster, self.time)
        return [name for name in dict.fromkeys(named) if name]


@dataclass(frozen=True)
class Design:
    y: Array
    x: Array
    """The columns: the exposure, then its products with the modifier, then all others."""
    interactions: int
    redundant: list[str]


def label_of(value: Any) -> str:
    """Return a value as the text of a label. 7 and 7.0 give the same."""
    return (
        str(value).lower()
        if isinstance(value, bool | np.bool_)
        else str(value).removesuffix(".0" * isinstance(value, float))
    )


def as_labels(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return column.astype(object).map({value: label_of(value) for value in column.dropna().unique()})


def as_numbers(column: "pd.Series[Any]") -> Array:
    """Return the column as floats. Dates become fractional years."""
    if column.dtype.kind == "M":
        return np.asarray(1970 + (column - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=365.25), dtype=float)
    return column.to_numpy(dtype=float, na_value=np.nan)


def usable_rows(table: pd.DataFrame, test: Specification) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return the rows that the test can use, and how many are left out for each reason."""
    complete = table[test.columns].dropna()
    rows = complete[as_labels(complete[test.exposure]).isin(test.contrast)] if test.contrast else complete
    rows = rows[as_labels(rows[test.by]).isin(test.by_levels)] if test.by and test.by_levels else rows
    left_out = {"missing": len(table) - len(complete), "other_groups": len(complete) - len(rows)}
    return (rows.sort_values(test.time, kind="stable") if test.time else rows), left_out


def outcome_values(rows: pd.DataFrame, test: Specification) -> Array:
    column = rows[test.outcome]
    return as_numbers(column if test.event is None else as_labels(column) == test.event)


def build_design(rows: pd.DataFrame, test: Specification) -> Design:
    """Return the outcome and the design matrix, without redundant terms. Raises `NotEstimable` if none will do."""
    y = outcome_values(rows, test)
    exposure = as_numbers(as_labels(rows[test.exposure]) == test.contrast[0] if test.contrast else rows[test.exposure])
    if len(rows) < 4:
        raise NotEstimable(f"Only {len(rows)} rows have all the values that the test needs.")
    for name, values in ((test.outcome, y), (test.exposure, exposure)):
        if np.ptp(values) == 0:
            raise NotEstimable(f"{name} has one value only in these rows.")
    if test.contrast and min(exposure.sum(), len(rows) - exposure.sum()) < 2:
        raise NotEstimable("One of the two groups has a single row.")
    if test.family == "poisson" and y.min() < 0:
        raise NotEstimable(f"{test.outcome} has negative values, so it is no count.")
    modifier = _terms(rows, test.by, test.by_levels or None, len(rows)) if test.by else []
    others = [("", np.ones(len(rows))), *((str(test.by), each) for each in modifier)]
    for name in test.adjust_for:
        levels = tuple(sorted(set(as_labels(rows[name])))) if name in test.labels else None
        others += [(name, each) for each in _terms(rows, name, levels, len(rows) * len(others))]
    tested = [exposure - exposure.mean(), *((exposure - exposure.mean()) * each for each in modifier)]
    independent = _linearly_independent([*(each for _, each in others), *tested])
    if not all(independent[len(others) :]):
        what = (
            "does not vary within each group of the modifier"
            if independent[len(others)]
            else "follows from the columns adjusted for"
        )
        raise NotEstimable(f"Collinearity: {test.exposure} {what}, so its own association cannot be told apart.")
    kept = [each for each, keep in zip(others, independent, strict=False) if keep]
    if len(rows) < len(kept) + len(tested) + 2:
        raise NotEstimable(f"{len(rows)} rows are too few for {len(kept) + len(tested)} terms.")
    redundant = [name for name in test.adjust_for if name not in dict(kept)]
    return Design(y, np.column_stack([*tested, *(each for _, each in kept)]), len(modifier), redundant)


def _terms(rows: pd.DataFrame, name: str, levels: tuple[str, ...] | None, cells_so_far: int) -> list[Array]:
    """Return a column's terms: its centred values, or a dummy variable for each of `levels` but the first."""
    if levels is None:
        numbers = as_numbers(rows[name])
        return [numbers - numbers.mean()]
    if len(levels) > MOST_TERMS or cells_so_far + len(levels) * len(rows) > MOST_CELLS:
        raise NotEstimable(f"{name} has {len(levels):,} labels, too many to adjust for. Name it as the cluster.")
    labels = as_labels(rows[name])
    return [as_numbers(labels == level) for level in levels[1:]]


def _linearly_independent(columns: list[Array]) -> list[bool]:
    """Return, for each column, whether it is linearly independent of those before it."""
    basis, count, found = np.empty((len(columns), len(columns[0]))), 0, []
    for column in columns:
        rest = column / (np.linalg.norm(column) or 1)
        for _ in range(2):
            rest = rest - (basis[:count] @ rest) @ basis[:count]
        found.append(bool(np.linalg.norm(rest) > 1e-7))
        if found[-1]:
            basis[count], count = rest / np.linalg.norm(rest), count + 1
    return found

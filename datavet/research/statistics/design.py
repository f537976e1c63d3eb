"""What a test is, and which rows it can use."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

Array = np.ndarray[Any, Any]
Family = Literal["gaussian", "binomial", "poisson", "ordinal", "lognormal", "cox"]
FEWEST_CLUSTERS = 5


class NotEstimable(Exception):
    """These rows cannot answer the question. The message says why, and quotes no cell."""


@dataclass(frozen=True)
class Specification:
    """The regression to fit, by column names and labels."""

    outcome: str
    exposure: str | None
    """None for the mean change from `before`."""
    family: Family
    event: str | None = None
    contrast: tuple[str, str] | None = None
    adjust_for: tuple[str, ...] = ()
    by: str | None = None
    by_levels: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The columns among `adjust_for` that hold labels."""
    cluster: str | None = None
    time: str | None = None
    duration: str | None = None
    offset: str | None = None
    weights: str | None = None
    frequency: str | None = None
    before: str | None = None
    order: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """Three or more labels of the exposure, each of which is compared with the first."""
    curve: bool = False
    gls: bool = False
    levels: tuple[str, ...] = ()
    """The columns whose values each get a random intercept, the inner one first. Only a mixed model has any."""
    random: tuple[str, ...] = ()
    """The columns whose slopes differ by subject. Without `levels`, only a sensitivity analysis has them."""
    is_as_stated: bool = False
    """Whether the hypothesis itself named the random effects."""
    impute: bool = False
    visit: str | None = None
    """The column that orders the rows of each `cluster` in time."""
    calendar: str | None = None
    """The dates of the visits, or of each subject's entry. It is `visit` itself if that holds dates."""
    auxiliary: tuple[str, ...] = ()
    """Further columns that help to impute missing values."""

    @property
    def columns(self) -> list[str]:
        """Those in which a row needs a value."""
        design = (self.duration, self.offset, self.weights, self.frequency, self.before, *self.levels)
        named = (self.outcome, self.exposure, *self.adjust_for, self.by, self.cluster, self.time, *design)
        return [name for name in dict.fromkeys(named) if name]

    @property
    def subject(self) -> str | None:
        """The innermost column whose rows belong together."""
        return self.levels[0] if self.levels else self.cluster

    @property
    def is_linear(self) -> bool:
        return self.family in ("gaussian", "lognormal")

    @property
    def arms(self) -> tuple[str, ...]:
        """The labels of the exposure that are compared. Empty for a quantity."""
        return self.contrast or self.groups

    @property
    def is_joint(self) -> bool:
        """Whether the association takes several terms, so that no one estimate describes it."""
        return self.curve or bool(self.groups)


def label_of(value: Any) -> str:
    """Return a value as the text of a label. 7 and 7.0 give the same."""
    return (
        str(value).lower()
        if isinstance(value, bool | np.bool_)
        else str(value).removesuffix(".0" if isinstance(value, float) else "")
    )


def as_labels(column: "pd.Series[Any]") -> "pd.Series[Any]":
    return column.astype(object).map({value: label_of(value) for value in column.dropna().unique()})


def as_numbers(column: "pd.Series[Any]") -> Array:
    """Return the column as floats. Dates become fractional years."""
    if column.dtype.kind == "M":
        return np.asarray(1970 + (column - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=365.25), dtype=float)
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_visits(column: "pd.Series[Any]") -> Array:
    """Return when each visit was. A label such as `week 4` gives its number, and one without a number comes first."""
    if column.dtype.kind in "iufM":
        return as_numbers(column)
    numbers = as_labels(column).astype("string").str.extract(r"(\d+(?:\.\d+)?)", expand=False).astype(float)
    return as_numbers(numbers.fillna(min(0, numbers.min() - 1)).where(column.notna()))


def cases_in(rows: pd.DataFrame, test: Specification) -> int:
    """Return how many cases the rows stand for: one each, but in a table of counts."""
    return int(rows[test.frequency].sum()) if test.frequency else len(rows)


def case_weights(rows: pd.DataFrame, test: Specification) -> Array:
    """Return each row's frequency, or its sampling weight on a scale whose mean is one, or else one."""
    if test.weights:
        return np.asarray(as_numbers(rows[test.weights]) / rows[test.weights].mean())
    return as_numbers(rows[test.frequency]) if test.frequency else np.ones(len(rows))


def usable_rows(table: pd.DataFrame, test: Specification) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return the rows that the test can use, and how many cases are left out for each reason."""
    complete = table[test.columns].dropna()
    rows = complete
    for name, labels in ((test.exposure, test.arms), (test.by, test.by_levels), (test.outcome, test.order)):
        rows = rows[as_labels(rows[name]).isin(labels)] if name and labels else rows
    total, whole, chosen = (cases_in(stage, test) for stage in (table, complete, rows))
    left_out = {"missing": total - whole, "other_groups": whole - chosen}
    for reason, name in (("zero_offset", test.offset), ("zero_weight", test.weights)):
        if name:
            left_out[reason], rows = cases_in(rows[rows[name] == 0], test), rows[rows[name] != 0]
    rows = rows[rows[test.frequency] != 0] if test.frequency else rows
    return (rows.sort_values(test.time, kind="stable") if test.time else rows), left_out


def outcome_values(rows: pd.DataFrame, test: Specification) -> Array:
    """Return the outcome as numbers: 1 for the event, a level's place in the order, or the value itself."""
    column = rows[test.outcome]
    if test.order:
        return as_numbers(as_labels(column).map({label: at for at, label in enumerate(test.order)}))
    return as_numbers(column if test.event is None else as_labels(column) == test.event)

"""What repeated measures show beside the estimate: the slopes within and between subjects, and who dropped out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from datavet.db.names import words_in
from datavet.research.statistics.design import (
    FEWEST_CLUSTERS,
    Array,
    NotEstimable,
    Specification,
    as_labels,
    as_numbers,
    as_visits,
    outcome_values,
)
from datavet.research.statistics.effects import Effect, Regression, stepping_down
from datavet.values.numbers import units

MEAN, DEVIATION = "__mean_of_the_subject", "__deviation_from_that_mean"
SLOPES_DIFFER_BY = 0.25
"""In a large table any two slopes differ significantly. It matters if they differ by this share of the steeper."""
MOST_VISITS_AS_LABELS = 20


@dataclass(frozen=True)
class Slopes:
    within: Effect
    between: Effect
    p: float
    """Of the test that the two are equal."""
    disagree: bool


@dataclass(frozen=True)
class Dropout:
    subjects: int
    left: int
    """How many of them have no outcome at the end of the follow-up."""
    difference: Effect | None = None
    """The last outcome of those who then left, less that of those who stayed, at the same time."""
    depends_on_outcome: bool | None = None


def slopes_of(rows: pd.DataFrame, test: Specification) -> Slopes | None:
    """Return the two slopes, from a mixed model of each subject's mean exposure and of the deviations from it.

    The random slope is the deviations' alone. One for the whole exposure would take up the slope between subjects.
    """
    if not (test.levels and test.exposure) or test.is_joint or test.by:
        return None
    cells = rows[test.exposure]
    exposure = pd.Series(as_numbers(as_labels(cells) == test.contrast[0] if test.contrast else cells), rows.index)
    means = exposure.groupby(rows[test.levels[0]]).transform("mean")
    if not 1e-6 < means.var() / exposure.var() < 1 - 1e-6:
        return None
    with suppress(NotEstimable):
        rows = rows.assign(**{MEAN: means, DEVIATION: exposure - means})
        random = tuple(DEVIATION if name == test.exposure else name for name in test.random)
        test = replace(test, exposure=DEVIATION, contrast=None, adjust_for=(*test.adjust_for, MEAN), random=random)
        model = stepping_down(lambda simpler: Regression(rows, simpler), test)[0]
        if MEAN in model.design.names:
            within, between = np.eye(len(model.coefficients))[[0, model.design.names.index(MEAN)]]
            gap, steeper = between - within, abs(model.coefficients[within + between > 0]).max()
            p, is_large = model.effect(gap).p, abs(gap @ model.coefficients) > SLOPES_DIFFER_BY * steeper
            return Slopes(model.effect(within), model.effect(between), p, bool(p < 0.05 and is_large))
    return None


def dropout_of(table: pd.DataFrame, test: Specification) -> Dropout | None:
    """Return how many subjects stopped early, and whether their outcomes until then differed from the others'.

    The follow-up ends where the longest tenth of the subjects' rows do, on the calendar or since a subject's first.
    A subject who entered late has not left if its next visit was due only after the study closed.
    """
    if not (test.subject and test.visit) or test.duration or test.frequency:
        return None
    table = table.dropna(subset=[test.subject, test.visit])
    subjects, times = pd.factorize(table[test.subject])[0], as_visits(table[test.visit])
    visits = pd.DataFrame({"subject": subjects, "time": times, "outcome": _outcomes(table, test)})
    visits["date"] = as_numbers(table[test.calendar]) if test.calendar else times
    visits = visits.groupby(["subject", "time"], as_index=False).mean()
    own = visits.groupby("subject")["time"]
    if own.ngroups < FEWEST_CLUSTERS or len(visits) == own.ngroups:
        return None
    visits["since"], margin = visits["time"] - own.transform("min"), own.diff().median() / 2
    ends = visits.groupby("subject")[["time", "since"]].max().quantile(0.9, interpolation="higher") - margin
    is_early = (visits[["time", "since"]] < ends).all(axis=1) & ~_is_cut_off(visits, test)
    seen = visits.dropna(subset="outcome")
    early = seen[is_early[seen.index]]
    is_last = ~seen["subject"].duplicated(keep="last")
    early = early.assign(leaves=is_last[early.index].astype(int))
    found = Dropout(own.ngroups, int(early["leaves"].sum()) + own.ngroups - seen["subject"].nunique())
    clock = "time" if visits["time"].nunique() <= visits["since"].nunique() else "since"
    labels = (clock,) if early[clock].nunique() <= MOST_VISITS_AS_LABELS else ()
    comparison = Specification("outcome", "leaves", "gaussian", None, ("1", "0"), (clock,), labels=labels)
    with suppress(NotEstimable):
        difference = Regression(early, replace(comparison, cluster="subject")).tested()
        return replace(found, difference=difference, depends_on_outcome=difference.p < 0.05)
    return found


def _is_cut_off(visits: pd.DataFrame, test: Specification) -> "pd.Series[bool]":
    """Return after which visits the next was not yet due when the study closed. None is, if all entered together."""
    subjects, dates = visits["subject"], visits["date"]
    if test.calendar and not dates.groupby(subjects).diff().any():
        dates = dates + visits["since"] * years_in_a_step(str(test.visit))
    own = dates.groupby(subjects)
    waits = -own.diff(-1)
    usual = waits.groupby(own.cumcount()).transform("median").fillna(waits.median())
    entries = own.min()
    is_staggered = entries.quantile(0.9) - entries.quantile(0.1) > waits.median() / 2
    # Visits come a little early or late, and the last few dates may be mistyped.
    delay, close = (waits - usual).quantile(0.9), own.max().quantile(0.98, interpolation="lower")
    # A visit that was due on the last date itself was missed, however the floats round.
    return pd.Series(np.greater(dates + 0.999 * usual, close - delay) & is_staggered)


def years_in_a_step(visit: str) -> float:
    """Return how long the unit is in which a column such as `week` counts, or 0 if its name gives none."""
    named = (word for word in words_in(visit) if len(word) > 2 and units.dimension(word) == "time")
    return (units.size_of(next(named, "")) or 0) / (units.size_of("year") or 1)


def _outcomes(table: pd.DataFrame, test: Specification) -> Array:
    """Return the outcome on the scale on which it is modelled, or for counts as a rate."""
    values = np.where(table[test.outcome].isna(), np.nan, outcome_values(table, test))
    with np.errstate(all="ignore"):
        values = values / as_numbers(table[test.offset]) if test.offset else values
        values = np.log(values) if test.family == "lognormal" else values
    return np.where(np.isfinite(values), values, np.nan)

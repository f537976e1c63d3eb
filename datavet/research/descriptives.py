"""The tables that describe a test's rows: each group's outcome, and its baseline characteristics."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.weightstats import DescrStatsW

from datavet.meaning.calendar import names_a_year
from datavet.records import Record, Scalar
from datavet.research.hypotheses.variables import Columns
from datavet.research.statistics.design import (
    Array,
    Specification,
    as_labels,
    as_numbers,
    case_weights,
    cases_in,
    outcome_values,
)
from datavet.text.formatting import numeral
from datavet.text.translation import _

MOST_CHARACTERISTICS = 20
MOST_LEVELS = 12
MOST_COUNTED_NUMBERS = 5
"""A column of numbers with so few values, such as a stage, is counted as labels are."""
MOST_SKEWNESS = 2
FIRST_YEAR = 1000
Summary = Callable[[Array, pd.DataFrame, Specification], str]


class Listing(Record):
    """A small table for a report."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Scalar, ...], ...]
    about: tuple[str, ...] = ()
    """For each row, the column whose name begins its first cell."""
    note: str = ""


def _parts(rows: pd.DataFrame, name: str | None, labels: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    if not name or not labels:
        return {"": rows}
    cells = as_labels(rows[name])
    return {f"{name}: {label}": rows[cells == label] for label in labels}


def group_table(rows: pd.DataFrame, test: Specification) -> Listing:
    """Return each group's size, with its events or its mean and standard deviation."""
    found = {
        ", ".join(filter(None, (arm, stratum))) or _("All"): _sizes(part, test) | _outcome(part, test)
        for stratum, within in _parts(rows, test.by, test.by_levels).items()
        for arm, part in _parts(within, test.exposure, test.arms).items()
        if len(part)
    }
    return Listing(
        columns=(_("Group"), *next(iter(found.values()))),
        rows=tuple((name, *map(_plain, entry.values())) for name, entry in found.items()),
    )


def _sizes(rows: pd.DataFrame, test: Specification) -> dict[str, float]:
    subjects = {_("Subjects"): rows[test.cluster].nunique()} if test.cluster and test.visit else {}
    return {"n": cases_in(rows, test), **subjects}


def _plain(value: Any) -> Scalar:
    return None if not np.isfinite(value) else int(value) if value == int(value) else float(value)


def _mean_and_spread(values: Array, rows: pd.DataFrame, test: Specification) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        summary = DescrStatsW(values, case_weights(rows, test), ddof=1)
        return summary.mean, summary.std


def _outcome(rows: pd.DataFrame, test: Specification) -> dict[str, float]:
    y, weights = outcome_values(rows, test), case_weights(rows, test)
    cases = weights if test.frequency else np.ones(len(rows))
    if test.duration:
        times = as_numbers(rows[test.duration])
        median = SurvfuncRight(times, y).quantile(0.5) if y.any() else np.nan
        return {_("Events"): y.sum(), _("Time at risk"): times.sum(), _("Median time to the event"): median}
    if test.offset:
        at_risk = as_numbers(rows[test.offset])
        return {_("Events"): cases @ y, _("At risk"): cases @ at_risk, _("Rate"): weights @ y / (weights @ at_risk)}
    if test.order:
        return {f"{test.outcome}: {label}": cases @ (y == at) for at, label in enumerate(test.order)}
    if test.event is not None:
        return {_("Events"): cases @ y, _("Percent"): 100 * np.average(y, weights=weights)}
    found = dict(zip((_("Mean"), _("SD")), _mean_and_spread(y, rows, test), strict=True))
    if test.before:
        before = as_numbers(rows[test.before])
        found = {_("Mean before"): np.average(before, weights=weights), **found}
        found |= zip((_("Mean change"), _("SD of the change")), _mean_and_spread(y - before, rows, test), strict=True)
    if test.family == "lognormal":
        found[_("Geometric mean")] = np.exp(np.average(np.log(y), weights=weights))
    return found


def baseline_table(rows: pd.DataFrame, test: Specification, columns: Columns) -> Listing | None:
    """Return the other columns by group, with those adjusted for first. None if there is no other.

    Subjects who are followed over time count once, as they were at their first visit.
    """
    in_the_test = set(test.columns) - {*test.adjust_for, test.by, test.before, None if test.arms else test.exposure}
    arms, note = test.arms, ""
    if test.cluster and test.visit and not test.frequency:
        if arms and rows.groupby(test.cluster)[str(test.exposure)].nunique().max() > 1:
            arms = ()
        rows = rows.sort_values(test.visit, kind="stable").drop_duplicates(test.cluster)
        in_the_test = {*in_the_test, test.visit} - ({test.outcome} if not test.duration else set())
        note = _("Each subject counts once, at the first visit that was analysed.")
    names = [
        name
        for name in dict.fromkeys([*test.adjust_for, *test.columns, *columns.kinds])
        if name not in in_the_test and columns.kinds[name] in ("quantity", "count", "two values", "labels")
    ]
    if len(names) > MOST_CHARACTERISTICS:
        note = f"{note} {_('It has the first {count} columns.', count=MOST_CHARACTERISTICS)}".strip()
    parts = {name or _("All"): part for name, part in _parts(rows, test.exposure, arms).items()}
    lines = [
        (name, line)
        for name in names[:MOST_CHARACTERISTICS]
        for line in _lines(name, list(parts.values()), test, columns)
    ]
    if not lines:
        return None
    header = (f"{name} (n = {numeral(cases_in(part, test))})" for name, part in parts.items())
    about, cells = zip(*lines, strict=True)
    return Listing(columns=(_("Characteristic"), *header), rows=cells, about=about, note=note)


def _lines(name: str, parts: list[pd.DataFrame], test: Specification, columns: Columns) -> Iterator[tuple[str, ...]]:
    known = [part[part[name].notna()] for part in parts]
    pooled = pd.concat([present[[name]] for present in known])
    is_measured = columns.kinds[name] in ("quantity", "count") and name not in test.labels

    def share(rows: pd.DataFrame, level: str) -> str:
        has, weights = (as_labels(rows[name]) == level).to_numpy(), case_weights(rows, test)
        return f"{numeral(cases_in(rows[has], test))} ({numeral(weights[has].sum() / (weights.sum() or 1), '.1%')})"

    if is_measured and columns.table[name].nunique() > MOST_COUNTED_NUMBERS:
        label, summary = _summary_for(name, as_numbers(pooled[name]), test)
        yield label, *(summary(as_numbers(rows[name]), rows, test) if len(rows) else "" for rows in known)
    elif len(levels := Columns(pooled).levels(name)) <= MOST_LEVELS:
        yield from ((f"{name}: {level}", *(share(present, level) for present in known)) for level in levels)
    else:
        return
    if any(
        gaps := [cases_in(part, test) - cases_in(present, test) for part, present in zip(parts, known, strict=True)]
    ):
        yield _("{name}, missing", name=name), *map(numeral, gaps)


def _summary_for(name: str, values: Array, test: Specification) -> tuple[str, Summary]:
    """Return a line's label and its summary: the span of calendar years, the median if skewed, or else the mean."""
    if len(values) and names_a_year(name) and values.min() >= FIRST_YEAR:
        return _("{name}, first to last", name=name), _span
    if not (test.weights or test.frequency) and abs(pd.Series(values).skew()) > MOST_SKEWNESS:  # type: ignore[arg-type]
        return _("{name}, median (quartiles)", name=name), _median
    return _("{name}, mean (SD)", name=name), _mean


def _span(values: Array, *__: object) -> str:
    return _("{low} to {high}", low=numeral(values.min(), ".0f"), high=numeral(values.max(), ".0f"))


def _median(values: Array, *__: object) -> str:
    low, middle, high = (
        numeral(value, _places(np.abs(values).mean())) for value in np.quantile(values, [0.25, 0.5, 0.75])
    )
    return f"{middle} ({_('{low} to {high}', low=low, high=high)})"


def _mean(values: Array, rows: pd.DataFrame, test: Specification) -> str:
    middle, spread = _mean_and_spread(values, rows, test)
    if not np.isfinite(spread):
        return ""
    places = _places(spread or abs(middle))
    return f"{numeral(middle, places)} ({numeral(spread, places)})"


def _places(size: float) -> str:
    """Return the format that gives a number of this size three digits."""
    return f"z.{max(0, 2 - math.floor(math.log10(size or 1)))}f"

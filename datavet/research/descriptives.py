"""The tables that describe a test's rows: each group's outcome, and its baseline characteristics."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.weightstats import DescrStatsW

from datavet.meaning.calendar import names_a_year
from datavet.records import Record, Scalar
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import AFFIRMATIVE, NEGATIVE, Columns
from datavet.research.row_order import POSITION
from datavet.research.statistics.design import (
    Array,
    Specification,
    as_labels,
    as_numbers,
    as_visits,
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
Summary = Callable[[Array, pd.DataFrame], str]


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
    subjects = {_("Subjects"): rows[test.subject].nunique()} if test.subject and test.visit else {}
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
    later = {name for pair in StudyDesign(columns).survival for name in (pair.duration, pair.flag)}
    in_the_test |= later - set(test.columns) | {POSITION}
    arms, note = test.arms, ""
    if test.subject and test.visit and not test.frequency:
        if arms and rows.groupby(test.subject)[str(test.exposure)].nunique().max() > 1:
            arms = ()
        rows = rows.sort_values(test.visit, key=as_visits, kind="stable").drop_duplicates(test.subject)
        # Where groups are compared, the first outcome may already show their difference.
        in_the_test = {*in_the_test, test.visit} - (set() if test.duration or arms else {test.outcome})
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
        yield label, *(summary(as_numbers(rows[name]), rows) if len(rows) else "" for rows in known)
    elif len(levels := Columns(pooled).levels(name)) <= MOST_LEVELS:
        levels = (
            levels[1:]
            if len(levels) == 2 and levels[1].lower() in AFFIRMATIVE and levels[0].lower() in NEGATIVE
            else levels
        )
        yield from ((f"{name}: {level}", *(share(present, level) for present in known)) for level in levels)
    else:
        return
    if any(
        gaps := [cases_in(part, test) - cases_in(present, test) for part, present in zip(parts, known, strict=True)]
    ):
        yield _("{name}, missing", name=name), *map(numeral, gaps)


def _summary_for(name: str, pooled: Array, test: Specification) -> tuple[str, Summary]:
    """Return a line's label and its summary: the span of calendar years, the median if skewed, or else the mean.

    The `pooled` values decide which, and with how many digits, so that the groups can be compared.
    """

    def span(values: Array, __: pd.DataFrame) -> str:
        return _("{low} to {high}", low=numeral(values.min(), ".0f"), high=numeral(values.max(), ".0f"))

    def median(values: Array, __: pd.DataFrame) -> str:
        places = _places(np.abs(pooled).mean())
        low, middle, high = (numeral(value, places) for value in np.quantile(values, [0.25, 0.5, 0.75]))
        return f"{middle} ({_('{low} to {high}', low=low, high=high)})"

    def mean(values: Array, rows: pd.DataFrame) -> str:
        middle, spread = _mean_and_spread(values, rows, test)
        places = _places(pooled.std() or abs(middle))
        return f"{numeral(middle, places)} ({numeral(spread, places)})" if np.isfinite(spread) else ""

    if len(pooled) and names_a_year(name) and pooled.min() >= FIRST_YEAR:
        return _("{name}, first to last", name=name), span
    if (
        not (test.weights or test.frequency)
        and pooled.size
        and pooled.std()
        and abs(stats.skew(pooled)) > MOST_SKEWNESS
    ):
        return _("{name}, median (quartiles)", name=name), median
    return _("{name}, mean (SD)", name=name), mean


def _places(size: float) -> str:
    """Return the format that gives a number of this size three digits."""
    return f"z.{max(0, 2 - math.floor(math.log10(size))) if 0 < size < math.inf else 2}f"

"""The tables that describe a test's rows: each group's outcome, and its baseline characteristics."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.weightstats import DescrStatsW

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
from datavet.text.formatting import numeral, percent
from datavet.text.translation import _

MOST_CHARACTERISTICS = 20
MOST_LEVELS = 12


class Listing(Record):
    """A small table for a report."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Scalar, ...], ...]


def _parts(rows: pd.DataFrame, name: str | None, labels: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    if not name or not labels:
        return {"": rows}
    cells = as_labels(rows[name])
    return {f"{name}: {label}": rows[cells == label] for label in labels}


def group_table(rows: pd.DataFrame, test: Specification) -> Listing:
    """Return each group's size, with its events or its mean and standard deviation."""
    found = {
        ", ".join(filter(None, (arm, stratum))) or _("All"): {"n": cases_in(part, test), **_outcome(part, test)}
        for stratum, within in _parts(rows, test.by, test.by_levels).items()
        for arm, part in _parts(within, test.exposure, test.arms).items()
        if len(part)
    }
    return Listing(
        columns=(_("Group"), *next(iter(found.values()))),
        rows=tuple((name, *map(_plain, entry.values())) for name, entry in found.items()),
    )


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
    """Return the other columns by group, with those adjusted for first. None if there is no other."""
    in_the_test = set(test.columns) - {*test.adjust_for, test.before, None if test.arms else test.exposure}
    names = [
        name
        for name in dict.fromkeys([*test.adjust_for, *columns.kinds])
        if name not in in_the_test and columns.kinds[name] in ("quantity", "count", "two values", "labels")
    ]
    parts = {name or _("All"): part for name, part in _parts(rows, test.exposure, test.arms).items()}
    lines = [
        line for name in names[:MOST_CHARACTERISTICS] for line in _lines(name, list(parts.values()), test, columns)
    ]
    header = (f"{name} (n = {numeral(cases_in(part, test))})" for name, part in parts.items())
    return Listing(columns=(_("Characteristic"), *header), rows=tuple(lines)) if lines else None


def _lines(name: str, parts: list[pd.DataFrame], test: Specification, columns: Columns) -> Iterator[tuple[str, ...]]:
    known = [part[part[name].notna()] for part in parts]

    def mean(rows: pd.DataFrame) -> str:
        middle, spread = _mean_and_spread(as_numbers(rows[name]), rows, test) if len(rows) else (np.nan, np.nan)
        if not np.isfinite(spread):
            return ""
        places = f"z.{max(0, 2 - math.floor(math.log10(spread or abs(middle) or 1)))}f"
        return f"{numeral(middle, places)} ({numeral(spread, places)})"

    def share(rows: pd.DataFrame, level: str) -> str:
        has, weights = (as_labels(rows[name]) == level).to_numpy(), case_weights(rows, test)
        return f"{numeral(cases_in(rows[has], test))} ({percent(weights[has].sum(), weights.sum())})"

    if columns.kinds[name] in ("quantity", "count") and name not in test.labels:
        yield _("{name}, mean (SD)", name=name), *map(mean, known)
    elif len(levels := Columns(pd.concat([present[[name]] for present in known])).levels(name)) <= MOST_LEVELS:
        yield from ((f"{name}: {level}", *(share(present, level) for present in known)) for level in levels)
    else:
        return
    if any(
        gaps := [cases_in(part, test) - cases_in(present, test) for part, present in zip(parts, known, strict=True)]
    ):
        yield _("{name}, missing", name=name), *map(numeral, gaps)

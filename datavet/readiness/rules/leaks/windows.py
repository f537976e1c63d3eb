"""Columns that the user computed from the target's own series.

A window that holds the row's target, or a later one, gives it away. One that ends before the row is an honest feature.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from datavet.db.frame import PART
from datavet.db.names import LINE
from datavet.db.sql import among_lines, literal
from datavet.meaning.series.series import LARGEST, Series
from datavet.meaning.series.timeline import Floats, Integers, as_floats, in_file_order
from datavet.meaning.series.windows import History, Window
from datavet.readiness.rules.examination import Examination
from datavet.readiness.rules.leaks.one_column import Leak
from datavet.readiness.rules.series.checks import is_too_long
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import N_, _

SAMPLE_ROWS = 6_000
FEWEST_OF_A_SERIES = 1_500
PROVEN_SHARE = 0.99
HONEST_SHARE = 0.95
SUMMARIES = {
    "mean": N_("the target's mean over {rows}"),
    "sum": N_("the target's sum over {rows}"),
    "max": N_("the target's highest value over {rows}"),
    "min": N_("the target's lowest value over {rows}"),
    "std": N_("the target's standard deviation over {rows}"),
    "median": N_("the target's median over {rows}"),
    "ewm": N_("the target's exponential average over {rows}"),
}


class OwnWindows(NamedTuple):
    leaks: dict[str, Leak]
    lags: dict[str, int]
    """The honest columns, each with the rows from the latest target that it uses to its own row."""


def own_windows(table: Examination, names: Sequence[str], target: str) -> OwnWindows:
    found = OwnWindows({}, {})
    numbers = [name for name in names if table.column(name).view.is_numeric]
    if not (series := table.series) or not numbers or not (known := _as_number(table, target)):
        return found
    if is_too_long(series, _("The search for windows over the target")) or not len(series.timeline.rows):
        return found
    rows = _first_rows(series)
    columns = [table.frame.columns[name] for name in (target, *numbers)]
    lines = series.timeline.lines[rows]
    sample = replace(table.frame, filters=()).where(
        among_lines(LINE, lines.tolist()) if len(rows) < table.frame.size else "true"
    )
    selected = [as_floats(f"if({PART} = 'test', NULL, {sql})") for sql in (known, *map(str, columns[1:]))]
    order = np.argsort(np.argsort(lines))
    targets, *cells = (_finite(values[order]) for values in in_file_order(sample, selected, [*columns, PART]))
    history = History(series.timeline.groups[rows], targets, series.cadence.seasons if series.cadence else ())
    for name, values in zip(numbers, cells, strict=True):
        if not (match := history.best_match(values)):
            continue
        if match.window.last >= 0:
            evidence = _(
                "It is {window}, in {share} of {rows} that can show it. That is not known before the row's target is. "
                "Shift the target by a row before you compute it.",
                window=_described(match.window),
                share=percent(match.share),
                rows=counted(match.rows, "training row"),
            )
            found.leaks[name] = Leak(evidence, proven=match.share >= PROVEN_SHARE)
        elif match.share >= HONEST_SHARE:
            found.lags[name] = -match.window.last
    return found


def _as_number(table: Examination, target: str) -> str | None:
    """SQL for the target. Of two labels one counts as 1: `true` or `yes`, which sort last."""
    view = table.column(target).view
    if view.is_numeric or view.column.type == "boolean":
        return f"{view.column}::DOUBLE"
    if not view.is_text or view.counts.distinct != 2:
        return None
    return f"({view.column} = {literal(max(view.counts.values))})::DOUBLE"


def _first_rows(series: Series) -> Integers:
    """The start of some series, spread over the table. A window that grows from the start needs that."""
    bounds = series.timeline.bounds
    sizes = np.minimum(np.diff(bounds), max(FEWEST_OF_A_SERIES, SAMPLE_ROWS // len(bounds[1:])))
    order = np.random.default_rng(0).permutation(len(sizes))
    chosen = np.sort(order[np.cumsum(sizes[order]) <= SAMPLE_ROWS])
    return np.concatenate([bounds[group] + np.arange(sizes[group]) for group in chosen])


def _finite(values: Floats) -> Floats:
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _described(window: Window) -> str:
    if window.summary == "value":
        return _("the target {rows} later", rows=counted(window.last, "row"))
    if window.summary not in SUMMARIES:
        return _("the target's change over {rows}, to or from this one", rows=counted(window.length - 1, "row"))
    if window.first is None:
        rows = _("this row and all before it")
    elif window.last == 0:
        rows = _("{count} rows that end with this one", count=numeral(window.length))
    elif window.first < 0:
        rows = _("{count} rows around this one", count=numeral(window.length))
    else:
        rows = _("{count} rows ahead", count=numeral(window.length))
    return _(SUMMARIES[window.summary], rows=rows)

"""The chart of each subject's outcome over time."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from datavet.research.report.drawing import COLOURS, INK, legend, saved_figure, wrapped
from datavet.research.report.row_charts import outcome_title
from datavet.research.report.titles import Titles
from datavet.research.results import HypothesisResult
from datavet.research.statistics.design import (
    Specification,
    as_labels,
    as_numbers,
    as_visits,
    outcome_values,
    usable_rows,
)
from datavet.text.formatting import numeral, shortened
from datavet.text.translation import _

MOST_SUBJECTS = 120
MOST_VISITS = 12
"""With more different times, the means are of stretches with equal numbers of rows."""


def has_trajectories(test: Specification, given: pd.DataFrame) -> bool:
    """Whether some subject has two rows with a time and all that the test needs."""
    if not (test.subject and test.visit) or test.duration or test.frequency:
        return False
    return bool(_timed_rows(given, test)[test.subject].duplicated().any())


def _timed_rows(given: pd.DataFrame, test: Specification) -> pd.DataFrame:
    rows = given.loc[usable_rows(given, test)[0].index].dropna(subset=[test.visit])
    return rows.iloc[as_visits(rows[str(test.visit)]).argsort(kind="stable")]


def caption_of(result: HypothesisResult, given: pd.DataFrame, title_of: Titles) -> str:
    test = result.planned.test
    names = {"outcome": outcome_title(test, title_of), "time": title_of(str(test.visit))}
    count, parts = _timed_rows(given, test)[str(test.subject)].nunique(), [_("{outcome} over {time}.", **names)]
    if test.event is None and count > MOST_SUBJECTS:
        shown = {"shown": MOST_SUBJECTS, "count": numeral(count)}
        parts.append(_("Thin lines follow {shown} of the {count} subjects, chosen at random.", **shown))
    elif test.event is None:
        parts.append(_("Each thin line follows one subject."))
    parts.append(_("Dots are the means of the subjects who were measured at that time."))
    if _has_one_slope(result):
        parts.append(_("The dashed line has the estimated slope, and starts from the mean of the first visits."))
    return " ".join(parts)


def _has_one_slope(result: HypothesisResult) -> bool:
    test = result.planned.test
    is_straight = test.exposure == test.visit and not (test.arms or test.curve or test.by)
    return is_straight and test.event is None and not test.order


def draw(result: HypothesisResult, given: pd.DataFrame, title_of: Titles, path: Path) -> None:
    """Save the chart as a PNG file."""
    with saved_figure(path, 3.2) as figure:
        plot(figure.subplots(), result, given, title_of)


def plot(axes: Axes, result: HypothesisResult, given: pd.DataFrame, title_of: Titles) -> None:
    """Plot the subjects, coloured by the groups that are compared if each subject stays in one."""
    test = result.planned.test
    rows, is_logged = _timed_rows(given, test), test.family == "lognormal"
    y = outcome_values(rows, test) / (as_numbers(rows[test.offset]) if test.offset else 1)
    if test.before:
        y = y / as_numbers(rows[test.before]) if is_logged else y - as_numbers(rows[test.before])
    name, labels = _groups(rows, test)
    points = pd.DataFrame(
        {
            "x": as_visits(rows[str(test.visit)]),
            "y": np.log(y) if is_logged else y,
            "subject": pd.factorize(rows[str(test.subject)], sort=True)[0],
            "group": as_labels(rows[name]).to_numpy() if name else "",
        }
    )
    shown = np.exp if is_logged else np.asarray
    drawn = np.random.default_rng(0).permutation(points["subject"].max() + 1)[
        : MOST_SUBJECTS if test.event is None else 0
    ]
    times = points["x"] if points["x"].nunique() <= MOST_VISITS else pd.qcut(points["x"], 8, duplicates="drop")
    for colour, label in zip(COLOURS, labels, strict=False):
        part = points[points["group"] == label]
        subjects = part[part["subject"].isin(drawn)].groupby("subject")
        lines = [np.column_stack([own["x"], shown(own["y"])]) for __, own in subjects]
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.7, alpha=0.3))
        means = part.groupby(times, observed=True)[["x", "y"]].mean()
        style = {"color": colour, "markeredgecolor": "black", "linewidth": 2, "label": f" {shortened(label, 18)}"}
        axes.plot(means["x"], shown(means["y"]), "o-", **style)  # type: ignore[arg-type]
    if is_logged:
        axes.set_yscale("log")
    if _has_one_slope(result):
        _plot_slope(axes, points, result)
    _label_axes(axes, rows, test, title_of)
    if name:
        legend(axes, title_of(name))


def _groups(rows: pd.DataFrame, test: Specification) -> tuple[str | None, tuple[str, ...]]:
    for name, labels in ((test.exposure, test.arms), (test.by, test.by_levels)):
        if name and 0 < len(labels) <= len(COLOURS) and rows.groupby(str(test.subject))[name].nunique().max() == 1:
            return name, labels
    return None, ("",)


def _plot_slope(axes: Axes, points: pd.DataFrame, result: HypothesisResult) -> None:
    assert result.single
    first = points.drop_duplicates("subject")
    times, slope = np.linspace(points["x"].min(), points["x"].max(), 30), result.single.estimate
    start = np.exp(first["y"].mean()) if result.planned.test.family == "lognormal" else first["y"].mean()
    steps = times - first["x"].mean()
    axes.autoscale_view()
    axes.set_ylim(axes.get_ylim())
    axes.plot(times, start * slope**steps if result.no_effect else start + slope * steps, "--", color=INK)


def _label_axes(axes: Axes, rows: pd.DataFrame, test: Specification, title_of: Titles) -> None:
    axes.set(xlabel=wrapped(title_of(str(test.visit)), 44), ylabel=wrapped(outcome_title(test, title_of), 30, 3))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=rows[str(test.visit)].dtype.kind in "iu", steps=[1, 2, 5, 10]))
    if rows[str(test.visit)].dtype.kind == "M":
        start = pd.Timestamp("1970-01-01")
        axes.xaxis.set_major_formatter(lambda year, __: f"{start + pd.Timedelta(days=365.25 * (year - 1970)):%Y-%m-%d}")
        axes.tick_params("x", labelrotation=30)
    if test.order:
        axes.set_yticks(range(len(test.order)), [shortened(label, 16) for label in test.order])
    elif test.event is not None:
        axes.set_ylim(0, 1.03)

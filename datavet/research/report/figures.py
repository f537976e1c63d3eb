"""The chart of a confirmatory result: its rows, and its estimates with their intervals."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from datavet.research.hypotheses.wording import scale_of
from datavet.research.report import trajectories
from datavet.research.report.drawing import BLUE, GREY, saved_figure, wrapped
from datavet.research.report.forest import Row, plot_intervals, rows_of
from datavet.research.report.row_charts import plot_rows
from datavet.research.report.titles import Titles, titled
from datavet.research.results import HypothesisResult
from datavet.research.statistics.design import usable_rows
from datavet.text.formatting import capitalised
from datavet.text.translation import _


def draw(result: HypothesisResult, table: pd.DataFrame, title_of: Titles, path: Path) -> None:
    """Save the result's chart to `path`, as a PNG file."""
    test = result.planned.test
    with saved_figure(path, max(3, 0.2 * len(test.groups))) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(2, 1))
        if _is_over_time(result, table):
            trajectories.plot(left, result, table, title_of)
        else:
            plot_rows(left, usable_rows(table, test)[0], test, title_of)
        (_plot_curve if result.found.curve else _plot_estimates)(right, titled(result, title_of))


def _is_over_time(result: HypothesisResult, table: pd.DataFrame) -> bool:
    """Whether the exposure is the time of the visits. Pooled rows would then hide how each subject changes."""
    test = result.planned.test
    return test.exposure == test.visit and trajectories.has_trajectories(test, table)


def caption_of(result: HypothesisResult, table: pd.DataFrame, title_of: Titles) -> str:
    test = result.planned.test
    if _is_over_time(result, table):
        left = trajectories.caption_of(result, table, title_of)
    elif test.duration:
        left = _("Kaplan-Meier curves, with a tick where follow-up ended without the event.")
    elif test.order:
        left = _("The share of each level.")
    elif not test.exposure:
        left = _("Each line joins a row's two measurements.")
    else:
        left = _("Dots and bars are unadjusted means with their 95% intervals.")
    return f"{left} {_('On the right is what the model estimates.')}"


def _plot_curve(axes: Axes, result: HypothesisResult) -> None:
    test, places = result.planned.test, [at for at, __ in result.found.curve]
    middle, low, high = np.array([(effect.estimate, *effect.ci) for __, effect in result.found.curve]).T
    axes.plot(places, middle, color=BLUE)
    axes.fill_between(places, low, high, color=BLUE, alpha=0.18, linewidth=0)
    axes.axhline(result.no_effect, color=GREY, linestyle=":")
    if result.no_effect:
        axes.set_yscale("log")
    axes.set_xlabel(wrapped(str(test.exposure), 30))
    axes.set_ylabel(_("{scale} against the median,\nwith 95% interval", scale=capitalised(scale_of(test))))


def _estimates(result: HypothesisResult) -> list[Row]:
    found, is_adjusted = result.found, bool(result.planned.test.adjust_for)
    crude = (
        [Row(_("Crude"), found.crude, False)]
        if is_adjusted and found.crude and result.single and not found.strata
        else []
    )
    own = _("Adjusted") if is_adjusted else _("Estimate")
    return [*crude, *(replace(row, label=wrapped(row.label or own, 17, 3)) for row in rows_of(result))]


def _plot_estimates(axes: Axes, result: HypothesisResult) -> None:
    test = result.planned.test
    plot_intervals(axes, _estimates(result), bool(result.no_effect))
    measure = result.measure
    if result.found.strata:
        measure = scale_of(test)
    elif test.groups:
        measure = _("{scale} against {first}", scale=measure, first=test.groups[0])
    axes.set_xlabel(_("{measure},\nwith 95% interval", measure=wrapped(capitalised(measure), 26, 3)))

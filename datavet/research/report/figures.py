"""The chart of a confirmatory result: its rows, and its estimates with their intervals."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from datavet.research.hypotheses.wording import scale_of
from datavet.research.report.row_charts import Titles, plot_rows
from datavet.research.results import HypothesisResult
from datavet.research.statistics.design import usable_rows
from datavet.research.statistics.effects import Effect
from datavet.text.formatting import capitalised, numeral, shortened
from datavet.text.translation import _

BLUE, GREY = "#2f6fb3", "#8792a0"
STYLE = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


def draw(result: HypothesisResult, table: pd.DataFrame, title_of: Titles, path: Path) -> None:
    """Save the result's chart to `path`, as a PNG file."""
    test = result.planned.test
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((6.5, max(2.8, 0.2 * len(test.groups))), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        plot_rows(left, usable_rows(table, test)[0], test, title_of)
        if left.get_yscale() == "log":
            _label_logarithms(left.yaxis)
        if result.found.curve:
            _plot_curve(right, result, title_of)
        else:
            _plot_estimates(right, result)
        figure.savefig(path, format="png", dpi=160)


def _label_logarithms(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        MaxNLocator(5) if high < 8 * low else LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,), numticks=6)
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, __: numeral(value, "g")))


def _plot_curve(axes: Axes, result: HypothesisResult, title_of: Titles) -> None:
    test, places = result.planned.test, [at for at, __ in result.found.curve]
    middle, low, high = np.array([(effect.estimate, *effect.ci) for __, effect in result.found.curve]).T
    axes.plot(places, middle, color=BLUE)
    axes.fill_between(places, low, high, color=BLUE, alpha=0.18, linewidth=0)
    axes.axhline(result.no_effect, color=GREY, linestyle=":")
    if result.no_effect:
        axes.set_yscale("log")
        _label_logarithms(axes.yaxis)
    axes.set_xlabel(shortened(title_of(str(test.exposure))))
    axes.set_ylabel(_("{scale} against the median,\nwith 95% interval", scale=capitalised(scale_of(test))))


def _estimates(result: HypothesisResult) -> list[tuple[str, Effect | None, str]]:
    """Return what to plot, each with its label and its colour. What was tested is blue."""
    found, test = result.found, result.planned.test
    if found.groups:
        return [(shortened(label, 20), effect, BLUE) for label, effect in found.groups.items()]
    if found.strata:
        within = [(shortened(f"{test.by}: {level}", 24), effect, GREY) for level, effect in found.strata.items()]
        ends = {"last": shortened(test.by_levels[-1], 10), "first": shortened(test.by_levels[0], 10)}
        return [*within, (_("{last} against {first}", **ends), found.adjusted, BLUE)]
    if test.adjust_for:
        return [(_("Crude"), found.crude, GREY), (_("Adjusted"), found.adjusted, BLUE)]
    return [(_("Estimate"), found.adjusted, BLUE)]


def _plot_estimates(axes: Axes, result: HypothesisResult) -> None:
    effects, test = _estimates(result), result.planned.test
    for at, (__, effect, colour) in enumerate(effects):
        if effect:
            axes.plot(effect.ci, [-at] * 2, color=colour, linewidth=2)
            axes.plot(effect.estimate, -at, "o", color=colour)
    axes.axvline(result.no_effect, color=GREY, linestyle=":")
    axes.set_yticks(-np.arange(len(effects)), [label for label, *__ in effects])
    axes.set_ylim(0.3 - len(effects), 0.7)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if result.no_effect:
        axes.set_xscale("log")
        _label_logarithms(axes.xaxis)
    measure = scale_of(test) if result.found.strata else result.measure
    measure = _("{scale} against {first}", scale=measure, first=test.groups[0]) if test.groups else measure
    axes.set_xlabel(_("{measure},\nwith 95% interval", measure=capitalised(shortened(measure, 44))))

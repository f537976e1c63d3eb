"""The chart of a confirmatory result: its rows, and its estimate before and after adjusting."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from datavet.research.results import Result
from datavet.research.statistics.design import Specification, as_labels, as_numbers, outcome_values, usable_rows
from datavet.research.statistics.estimation import Effect
from datavet.text.formatting import shortened

BLUE, GREY = "#2f6fb3", "#8792a0"
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
MOST_POINTS = 1_500
STYLE = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


def draw(result: Result, table: pd.DataFrame, path: Path) -> None:
    """Save the result's chart to `path`, as a PNG file."""
    test = result.planned.test
    with rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((9, 3.1), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        _plot_rows(left, usable_rows(table, test)[0], test)
        _plot_estimates(right, result)
        figure.savefig(path, format="png", dpi=160)


def _plot_rows(axes: Axes, rows: pd.DataFrame, test: Specification) -> None:
    """Plot the outcome against the exposure, coloured by the modifier or by the first label adjusted for.

    The colours show why an association reverses on adjusting.
    """
    names = [*[str(test.by)] * bool(test.by_levels), *test.labels]
    stratifier = next((name for name in names if rows[name].nunique() <= len(COLOURS)), None)
    x = as_numbers(as_labels(rows[test.exposure]) != test.contrast[0] if test.contrast else rows[test.exposure])
    points = pd.DataFrame(
        {
            "x": x,
            "y": outcome_values(rows, test),
            "stratum": as_labels(rows[stratifier]).to_numpy() if stratifier else "",
        }
    )
    for (label, part), colour in zip(points.groupby("stratum"), COLOURS, strict=False):
        if test.event is None:
            some = part[:: len(points) // MOST_POINTS + 1]
            spread = np.random.default_rng(0).uniform(-0.12, 0.12, len(some)) if test.contrast else 0
            axes.scatter(some["x"] + spread, some["y"], s=9, color=colour, alpha=0.35, linewidths=0)
        bins = part["x"] if part["x"].nunique() <= 10 else pd.qcut(part["x"], 6, duplicates="drop")
        means = part[["x", "y"]].groupby(bins.to_numpy()).mean().sort_values("x")
        axes.plot(means["x"], means["y"], "o-", color=colour, markersize=4, label=" " + shortened(str(label), 20))
    if test.contrast:
        axes.set_xticks([0, 1], [shortened(each, 24) for each in test.contrast])
        axes.set_xlim(-0.4, 1.4)
    if test.event is not None:
        axes.set_ylim(0, min(1.03, 1.25 * axes.get_ylim()[1]))
    if stratifier:
        axes.legend(title=shortened(stratifier, 20), frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_xlabel(shortened(test.exposure))
    axes.set_ylabel(shortened(test.outcome if test.event is None else f"Share with {test.outcome} = {test.event}", 40))


def _plot_estimates(axes: Axes, result: Result) -> None:
    """Plot the estimates with their intervals: one for each stratum, or else the crude and the adjusted."""
    found, test = result.found, result.planned.test
    effects: list[tuple[str, Effect | None, str]]
    if found.strata:
        effects = [(shortened(level, 20), each, BLUE) for level, each in found.strata.items()]
    elif test.adjust_for:
        effects = [("Crude", found.crude, GREY), ("Adjusted", found.adjusted, BLUE)]
    else:
        effects = [("Estimate", found.adjusted, BLUE)]
    for at, (_, effect, colour) in enumerate(effects):
        if effect:
            axes.plot(effect.ci, [-at] * 2, color=colour, linewidth=2)
            axes.plot(effect.estimate, -at, "o", color=colour)
    axes.axvline(result.no_effect, color=GREY, linestyle=":")
    axes.set_yticks(-np.arange(len(effects)), [label for label, _, _ in effects])
    axes.set_ylim(0.3 - len(effects), 0.7)
    if result.no_effect:
        axes.set_xscale("log")
        if (ends := axes.get_xlim())[1] < 20 * ends[0]:
            axes.xaxis.set_major_locator(MaxNLocator(5))
        else:
            axes.xaxis.set_major_locator(LogLocator(numticks=4))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    measure = shortened(
        result.planned.scale.replace("_", " ") + f" in each {test.by}" if found.strata else result.measure, 48
    )
    axes.set_xlabel(f"{measure[0].upper()}{measure[1:]},\nwith 95% interval")

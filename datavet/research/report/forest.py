"""The forest plot of all results. Only estimates on one scale share an axis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from datavet.research.hypotheses.wording import scale_of
from datavet.research.report.drawing import BLUE, GREY, INK, saved_figure, wrapped
from datavet.research.report.tables import between_the_strata, other_estimates
from datavet.research.report.titles import Titles, titled
from datavet.research.results import HypothesisResult
from datavet.research.rounding import with_interval
from datavet.research.statistics.effects import Effect
from datavet.text.formatting import capitalised, shortened
from datavet.text.translation import _

ROW_INCHES, AXIS_INCHES = 0.37, 0.62


@dataclass(frozen=True)
class Row:
    label: str
    effect: Effect
    is_tested: bool
    """Whether a verdict rests on it. The others are drawn hollow and grey."""


@dataclass(frozen=True)
class Scale:
    title: str
    is_a_ratio: bool


def panels_of(results: Sequence[HypothesisResult], title_of: Titles, unit_of_slope: Titles) -> dict[Scale, list[Row]]:
    """Return the rows to draw, by their axis. A curve has no one estimate, and so no row."""
    panels: dict[Scale, list[Row]] = {}
    for result in results:
        if rows := list(_rows(shown := titled(result, title_of))):
            panels.setdefault(_scale(shown, unit_of_slope(str(result.planned.test.exposure))), []).extend(rows)
    return panels


def _scale(result: HypothesisResult, per_step: str) -> Scale:
    """Return the result's axis. Ratios between groups have no unit, and so all share one."""
    test, is_a_ratio = result.planned.test, bool(result.no_effect)
    title = f"{capitalised(scale_of(test))}: {test.outcome}"
    if test.by and not test.by_levels:
        return Scale(f"{capitalised(result.measure)}: {test.outcome}, {test.exposure} × {test.by}", is_a_ratio)
    if test.exposure and not test.arms:
        return Scale(f"{title}, {per_step}", is_a_ratio)
    return Scale(_("Ratio") if is_a_ratio else title, is_a_ratio)


def _rows(result: HypothesisResult) -> Iterator[Row]:
    """Yield the result's rows. The first says what is compared."""
    test, rows = result.planned.test, rows_of(result)
    is_in_ratios = result.no_effect and (test.arms or not test.exposure)
    compared = _against(*test.contrast) if test.contrast else test.exposure or test.before
    about = f"{shortened(str(test.exposure), 14)}: {compared}" if test.contrast else compared
    heading = f"{result.id}. " + (f"{test.outcome}, {scale_of(test)}" if is_in_ratios else str(about))
    for at, row in enumerate(rows):
        detail = _against(row.label, test.groups[0]) if row.label in result.found.groups else row.label
        if is_in_ratios and not test.groups and not at:
            detail = ", ".join(filter(None, (compared, detail)))
        yield replace(row, label="\n".join(filter(None, (heading if at == 0 else "", detail))))


def rows_of(result: HypothesisResult) -> list[Row]:
    """Return the result's estimates that share its scale. The plain estimate has no label."""
    found, is_a_claim = result.found, result.verdict != "sensitivity"
    rows = [Row(label, effect, False) for label, effect in (found.groups or found.strata).items()]
    if not result.single:
        return rows
    label = between_the_strata(result) if found.strata else ""
    rows.append(Row(label, result.single, is_a_claim and len(found.strata) <= 2))
    return [*rows, *(Row(label, effect, False) for label, effect in other_estimates(result).items())]


def _against(last: str, first: str) -> str:
    return _("{last} against {first}", last=shortened(last, 16), first=shortened(first, 16))


def draw(panels: dict[Scale, list[Row]], path: Path) -> None:
    """Save the plot as a PNG file."""
    counts = [len(rows) for rows in panels.values()]
    with saved_figure(path, ROW_INCHES * sum(counts) + AXIS_INCHES * len(counts)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=counts)
        for axes, (scale, rows) in zip(grid.flat, panels.items(), strict=True):
            plot_intervals(axes, rows, scale.is_a_ratio)
            axes.set_xlabel(wrapped(scale.title, 60))
            for at, row in enumerate(rows):
                beside = {"xycoords": axes.get_yaxis_transform(), "va": "center", "color": INK}
                axes.annotate(with_interval(row.effect), (1.03, -at), **beside)


def plot_intervals(axes: Axes, rows: Sequence[Row], is_a_ratio: bool) -> None:
    """Plot each estimate with its interval, and a dotted line at no association."""
    for at, row in enumerate(rows):
        colour = BLUE if row.is_tested else GREY
        axes.plot(row.effect.ci, [-at] * 2, color=colour, linewidth=2)
        axes.plot(row.effect.estimate, -at, "o", color=colour, markerfacecolor=colour if row.is_tested else "white")
    axes.axvline(int(is_a_ratio), color=GREY, linestyle=":")
    labels = ["\n".join(shortened(line, 40) for line in row.label.split("\n")) for row in rows]
    axes.set_yticks([-at for at in range(len(rows))], labels)
    axes.set_ylim(0.4 - len(rows), 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if is_a_ratio:
        axes.set_xscale("log")

"""An answer's chart, drawn from its rows."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from datavet.answering.answer import Answer, ChartSpec
from datavet.answering.charts import holds_numbers
from datavet.records import Scalar
from datavet.reports.picture import NOT_IN_XML
from datavet.text.formatting import figure, numeral, percent, shortened
from datavet.text.translation import _

COLOURS = ("#2f6fb3", "#e08a1e", "#1d7348", "#b9382f", "#8259b3", "#8c6d4f", "#d377b2", "#566273", "#a5a824", "#2aa9b8")
MOST_BARS, MOST_UPRIGHT, MOST_MARKERS, MOST_SHAPES = 50, 12, 60, 2_000
WIDTH = 7.5
Series = dict[Scalar, list[tuple[Any, float]]]


class Chart(Figure):
    """A matplotlib figure that shows in a notebook, whichever back end is in use."""

    def _repr_svg_(self) -> str:
        # Text stays text, so the viewer's fonts draw the scripts that matplotlib's own lack.
        style = {"svg.fonttype": "none", "svg.hashsalt": "datavet"}
        with rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph|Matplotlib.currently")
            self.savefig(
                drawn := io.StringIO(), format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
            )
        return drawn.getvalue()[drawn.getvalue().index("<svg") :]


def svg_of(answer: Answer) -> str:
    return chart_of(answer)._repr_svg_()


def chart_of(answer: Answer) -> Chart:
    """Return the answer's chart. Whatever it leaves out is written under it."""
    spec = answer.chart
    assert spec
    chart = Chart((WIDTH, 3.8), layout="constrained")
    axes = chart.subplots()
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    series, left_out = _series(answer, spec)
    if not any(series.values()):
        axes.set_axis_off()
        axes.text(0.5, 0.5, _("There is nothing to draw."), ha="center")
    else:
        draw = {"bar": _bars, "pie": _pie, "histogram": _histogram}.get(spec.kind, _points)
        left_out += draw(axes, spec, series, holds_numbers(answer, spec.x))
        if len(series) > 1:
            handles: Any = axes.containers if spec.kind in ("bar", "histogram") else axes.lines
            names = list(map(_label, series))
            chart.legend(handles, names, loc="outside right upper", frameon=False, title=spec.by and _label(spec.by))
    if left_out:
        chart.supxlabel(" ".join(left_out), fontsize=8, color="#566273")
    return chart


def _label(cell: Scalar, length: int = 40) -> str:
    """Return a cell as text in which matplotlib sees no formula."""
    text = _("empty") if cell is None else shortened(" ".join(str(cell).split()), length)
    return NOT_IN_XML.sub("\ufffd", text).replace("$", r"\$")


def _series(answer: Answer, spec: ChartSpec) -> tuple[Series, list[str]]:
    """Return the points of each series by its name, and sentences on what cannot be drawn."""
    at = answer.columns.index
    series: Series = {}
    gaps = 0
    for row in answer.rows:
        for name in spec.y or (spec.x,):
            x, y = row[at(spec.x)], row[at(name)]
            points = series.setdefault(row[at(spec.by)] if spec.by else name, [])
            is_placed = x is not None or spec.kind in ("bar", "pie")
            gaps += y is None or not is_placed
            if is_placed and (y is not None or spec.kind in ("bar", "line")):
                points.append((x, math.nan if y is None else float(y)))
    left_out = [_("Empty values are not drawn: {count}.", count=numeral(gaps))] if gaps else []
    if len(series) > len(COLOURS):
        left_out.append(
            _("It shows the first {shown} of {total} series.", shown=len(COLOURS), total=numeral(len(series)))
        )
    return dict(list(series.items())[: len(COLOURS)]), left_out


def _number_ticks(axis: Any, grouped: bool = True) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, __: numeral(value, "z,.10g" if grouped else "z.10g")))


def _caption(value: float) -> str:
    return figure(round(value) if abs(value) >= 1_000 else float(f"{value:.4g}"))


def _measure(spec: ChartSpec) -> str:
    return _label(spec.y[0], 60) if len(spec.y) == 1 else ""


def _bars(axes: Axes, spec: ChartSpec, series: Series, __: bool) -> Iterator[str]:
    """Draw upright bars for a few short labels, and otherwise lying ones, in the result's order."""
    labels = list(dict.fromkeys(x for points in series.values() for x, __ in points))
    if len(labels) > MOST_BARS:
        yield _("It shows the first {shown} of {total} labels.", shown=MOST_BARS, total=numeral(len(labels)))
    labels = labels[:MOST_BARS]
    is_upright = len(labels) <= MOST_UPRIGHT and max(len(_label(x)) for x in labels) * len(labels) <= 70
    width = 0.8 / len(series)
    for number, points in enumerate(map(dict, series.values())):
        values = [points.get(label, math.nan) for label in labels]
        places = [place + (number + 0.5) * width - 0.4 for place in range(len(labels))]
        bars = (axes.bar if is_upright else axes.barh)(places, values, width)
        if len(labels) * len(series) <= (MOST_UPRIGHT if is_upright else MOST_BARS):
            axes.bar_label(
                bars, ["" if math.isnan(value) else _caption(value) for value in values], padding=2, fontsize=8
            )
    named, measured = (axes.xaxis, axes.yaxis) if is_upright else (axes.yaxis, axes.xaxis)
    named.set_ticks(range(len(labels)), list(map(_label, labels)))
    named.set_label_text(_label(spec.x))
    measured.set_label_text(_measure(spec))
    _number_ticks(measured)
    if is_upright:
        axes.margins(y=0.1)
    else:
        axes.margins(x=0.18)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        assert isinstance(axes.figure, Figure)
        axes.figure.set_size_inches(WIDTH, 1.2 + len(labels) * max(0.24, 0.12 * len(series)))


def _moment(cell: object) -> datetime | None:
    try:
        return datetime.fromisoformat(re.sub(r"^([0-9]{4}-[0-9]{2})$", r"\1-01", str(cell))).replace(tzinfo=None)
    except ValueError:
        return None


def _points(axes: Axes, spec: ChartSpec, series: Series, is_numeric: bool) -> Iterator[str]:
    """Draw lines or dots. Numbers and dates stand at their true distances, and labels in the result's order."""
    labels = list(dict.fromkeys(x for points in series.values() for x, __ in points))
    is_dated = not is_numeric and all(map(_moment, labels))
    places: dict[Any, Any] = {x: x if is_numeric else _moment(x) if is_dated else at for at, x in enumerate(labels)}
    for points in series.values():
        placed = sorted(((places[x], y) for x, y in points), key=lambda point: point[0])
        is_line = spec.kind == "line"
        axes.plot(
            [x for x, __ in placed],
            [y for __, y in placed],
            linestyle="-" if is_line else "none",
            marker="" if is_line and len(placed) > MOST_MARKERS else "o",
            markersize=4,
            alpha=1 if is_line else 0.7,
            rasterized=not is_line and len(placed) > MOST_SHAPES,
        )
    if is_dated:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
        numeric = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S.%f"]
        offsets = ["", "", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, None, numeric, offsets, numeric))  # type: ignore[no-untyped-call]
    elif is_numeric:
        axes.xaxis.set_major_locator(MaxNLocator(integer=all(isinstance(x, int) for x in labels)))
        _number_ticks(axes.xaxis, grouped=False)
    else:
        step = math.ceil(len(labels) / MOST_UPRIGHT)
        axes.set_xticks(range(0, len(labels), step), [_label(x, 16) for x in labels[::step]], rotation=30, ha="right")
    _number_ticks(axes.yaxis)
    axes.grid(axis="y", color="#dfe4ea")
    axes.set(xlabel=_label(spec.x), ylabel=_measure(spec))
    yield from ()


def _histogram(axes: Axes, spec: ChartSpec, series: Series, __: bool) -> Iterator[str]:
    values = [[y for __, y in points] for points in series.values()]
    axes.hist(values, bins=min(40, math.ceil(math.sqrt(sum(map(len, values))))), edgecolor="white")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    _number_ticks(axes.xaxis, grouped=False)
    _number_ticks(axes.yaxis)
    axes.set(xlabel=_label(spec.x), ylabel=_("Rows"))
    yield from ()


def _pie(axes: Axes, spec: ChartSpec, series: Series, __: bool) -> Iterator[str]:
    [points] = series.values()
    slices = sorted(((y, _label(x)) for x, y in points), reverse=True)
    if len(slices) > len(COLOURS):
        kept, rest = slices[: len(COLOURS) - 1], slices[len(COLOURS) - 1 :]
        slices = [*kept, (sum(y for y, __ in rest), _("{count} others", count=numeral(len(rest))))]
    if not (total := sum(y for y, __ in slices)):
        axes.set_axis_off()
        yield _("There is nothing to draw.")
        return
    labels = [f"{name}: {percent(y, total)}" for y, name in slices]
    axes.pie([y for y, __ in slices], labels=labels, startangle=90, counterclock=False)
    axes.set_title(_measure(spec), fontsize=10)

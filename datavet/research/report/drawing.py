"""What the report's charts share: their colours, their style, and how they are saved."""

import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from datavet.text.formatting import numeral, shortened
from datavet.text.translation import language

BLUE, GREY, INK = "#2f6fb3", "#8792a0", "#1b2430"
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C6D31", "#444444")
STYLE = {
    "axes.formatter.useoffset": False,
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
WIDTH = 7.5
"""In inches."""


@contextmanager
def saved_figure(path: Path, height: float) -> Iterator[Figure]:
    """Yield an empty figure, and then save it as a PNG file."""
    # A font may lack a label's characters.
    with rc_context(STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        yield (figure := Figure((WIDTH, height), layout="constrained"))
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() == "log":
                _label_logarithms(axis)
            elif language() != "en" and isinstance(axis.get_major_formatter(), ScalarFormatter):
                axis.set_major_formatter(FuncFormatter(lambda value, __: numeral(round(value, 12), "z.9g")))
        figure.savefig(path, format="png", dpi=140)


def _label_logarithms(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    evenly = MaxNLocator(5, steps=[1, 2, 5, 10])
    steps = (1, 2, 5) if high < 30 * low else (1, 3) if high < 1_000 * low else (1,)
    axis.set_major_locator(evenly if high < 4 * low else LogLocator(subs=steps, numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, __: numeral(value, "g")))


def wrapped(text: str, width: int, most_lines: int = 2) -> str:
    """Return the text on lines of this many characters. What does not fit is cut, and the cut is shown."""
    lines = textwrap.wrap(text, width)
    return "\n".join([*lines[: most_lines - 1], *filter(None, [shortened(" ".join(lines[most_lines - 1 :]), width)])])


def legend(axes: Axes, title: str) -> None:
    axes.legend(title=wrapped(title, 22), frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))

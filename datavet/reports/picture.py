"""Charts as one SVG picture, for where a page cannot be shown."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from datavet.reports.charts import Chart
from datavet.reports.html import render_page
from datavet.text.formatting import shortened

WIDTH = 584
"""The width to which Prefect's UI scales a picture. In a wider one, the letters would shrink."""
LINE = 20
HISTOGRAM_LINES = 5
NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def picture(rows: Sequence[tuple[str, Sequence[Chart]]]) -> str:
    """Return one SVG picture. Each of `rows` is a heading, and the charts that stand side by side under it."""
    *tops, height = accumulate((LINE * (3 + max(map(_lines, charts))) for _, charts in rows), initial=LINE // 2)
    drawn = render_page(
        Path(__file__).with_name("templates") / "charts.svg",
        rows=zip(tops, rows, strict=True),
        width=WIDTH,
        height=height,
        line=LINE,
        histogram_lines=HISTOGRAM_LINES,
        lines_of=_lines,
        shortened=shortened,
    )
    return NOT_IN_XML.sub("\ufffd", drawn)


def _lines(chart: Chart) -> int:
    """Return the chart's height in lines, without its title."""
    return (HISTOGRAM_LINES if chart.upright else len(chart.bars)) + bool(chart.note)

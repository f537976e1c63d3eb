"""Figures over time, as one SVG picture of small line charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from datavet.reports.charts import Tone
from datavet.reports.html import render_page
from datavet.reports.picture import NOT_IN_XML
from datavet.text.formatting import shortened

WIDTH, HEIGHT = 292, 132
"""Of one chart. Two fill the width to which Prefect's UI scales a picture."""


@dataclass(frozen=True)
class Point:
    period: str
    value: float | None
    caption: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Line:
    title: str
    measure: str
    points: Sequence[Point]
    """At least one has a value."""

    @property
    def ends(self) -> tuple[Point, Point]:
        """The lowest point and the highest."""
        known = sorted((point for point in self.points if point.value is not None), key=lambda point: point.value or 0)
        return known[0], known[-1]

    @property
    def places(self) -> list[tuple[float, float, Point]]:
        """The points that have a value, each after its place from 0 to 1: from the left, and from the top."""
        low, high = (point.value or 0 for point in self.ends)
        steps = len(self.points) - 1
        return [
            (at / steps if steps else 0.5, (high - point.value) / (high - low) if high > low else 0.5, point)
            for at, point in enumerate(self.points)
            if point.value is not None
        ]


def lines_picture(lines: Sequence[Line], across: int = 2) -> str:
    template = Path(__file__).with_name("templates") / "lines.svg"
    drawn = render_page(template, lines=lines, across=across, width=WIDTH, height=HEIGHT, shortened=shortened)
    return NOT_IN_XML.sub("\ufffd", drawn)

"""A series in time with some stretches marked, as data. The page draws it as SVG."""

from typing import NamedTuple

from datavet.records import Record, Scalar

BINS = 500
"""Of a longer series, only the lowest and the highest value in each of so many spans are drawn."""
WIDTH, HEIGHT = 1_000, 100
BREAK = 3
"""The line breaks where points are so many times further apart than usual."""


class Mark(NamedTuple):
    kind: str
    start: float
    end: float
    """From 0 at the series' first time to 1 at its last."""


class Trace(Record):
    column: str
    group: Scalar
    ends: tuple[str, str]
    points: tuple[tuple[float, float, float], ...]
    """A place from 0 to 1, with the lowest value there and the highest."""
    marks: tuple[Mark, ...] = ()

    @property
    def range(self) -> tuple[float, float]:
        return min(point[1] for point in self.points), max(point[2] for point in self.points)

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(mark.kind for mark in self.marks))

    @property
    def path(self) -> str:
        """SVG's commands for the line, in a box of `WIDTH` by `HEIGHT`."""
        (bottom, top), places = self.range, [point[0] for point in self.points]
        apart = [after - before for before, after in zip([places[0], *places], places, strict=False)]
        usual, commands = sorted(apart)[len(apart) // 2], list[str]()
        for (place, low, high), distance in zip(self.points, apart, strict=True):
            heights = [(top - value) / (top - bottom) if top > bottom else 0.5 for value in (low, high)]
            move = "L" if commands and distance <= BREAK * usual else "M"
            commands.append(f"{move}{WIDTH * place:.1f} {HEIGHT * heights[0]:.1f}V{HEIGHT * heights[1]:.1f}")
        return "".join(commands)

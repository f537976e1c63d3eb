"""Boxes joined by arrows that run from left to right, as one SVG picture."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from datavet.reports.html import render_page
from datavet.reports.picture import NOT_IN_XML

HEAD, LINE, GAP, ACROSS, MARGIN = 44, 19, 18, 64, 12
PAGE = 790
"""The width that the columns spread to, so that their arrows are easier to follow."""
LANE = 2
"""The height that an arrow takes where it passes a column of boxes."""
LETTER, PADDING, WIDEST = 6.8, 24, 34
"""A letter's width, what a box adds to its text, and the most letters in a line."""


@dataclass(frozen=True)
class Line:
    text: str
    remark: str = ""


@dataclass(frozen=True)
class Box:
    title: str
    note: str
    lines: Sequence[Line]
    is_main: bool = False


@dataclass(frozen=True)
class Arrow:
    """From a line of one box to a line of another. Boxes are given by their titles, and lines by their texts."""

    start: tuple[str, str]
    end: tuple[str, str]
    title: str
    is_dashed: bool = False
    is_warning: bool = False


@dataclass(eq=False)
class _Place:
    """That of a box, or with none that of a passing arrow."""

    column: int
    box: Box | None = None
    neighbours: list["_Place"] = field(default_factory=list)
    x: float = 0
    y: float = 0
    width: float = 0

    @property
    def height(self) -> float:
        return HEAD + LINE * len(self.box.lines) + (6 if self.box.lines else 0) if self.box else LANE

    def level(self, text: str) -> float:
        texts = [line.text for line in self.box.lines] if self.box else []
        return self.y + (HEAD + LINE * (texts.index(text) + 0.5) + 3 if text in texts else self.height / 2)


def diagram(boxes: Sequence[Box], arrows: Sequence[Arrow], title: str) -> str:
    columns = _columns([box.title for box in boxes], [(arrow.start[0], arrow.end[0]) for arrow in arrows])
    places = {box.title: _Place(columns[box.title], box) for box in boxes}
    routes = [_route(places[arrow.start[0]], places[arrow.end[0]]) for arrow in arrows]
    width, height = _arrange([*places.values(), *(place for route in routes for place in route[1:-1])])
    drawn = render_page(
        Path(__file__).with_name("templates") / "diagram.svg",
        title=title,
        width=round(width),
        height=round(height),
        places=places.values(),
        paths=[(arrow, _path(arrow, route)) for arrow, route in zip(arrows, routes, strict=True)],
        head=HEAD,
        fitted=_fitted,
    )
    return NOT_IN_XML.sub("\ufffd", drawn)


def _columns(names: Sequence[str], pairs: Sequence[tuple[str, str]]) -> dict[str, int]:
    """Each box stands just left of the nearest one to which it points. An arrow that closes a circle runs back."""
    depths: dict[str, int] = {}

    def depth(name: str, path: tuple[str, ...]) -> int:
        if name not in depths:
            ends = [end for start, end in pairs if start == name and end not in (*path, name)]
            depths[name] = max((depth(end, (*path, name)) + 1 for end in ends), default=0)
        return depths[name]

    deepest = max(depth(name, ()) for name in names)
    for name in sorted(names, key=lambda name: -depths[name]):
        pointing = [depths[start] for start, end in pairs if end == name and depths[start] > depths[name]]
        if pointing and not any(start == name != end for start, end in pairs):
            depths[name] = min(pointing) - 1
    return {name: deepest - depths[name] for name in names}


def _route(start: _Place, end: _Place) -> list[_Place]:
    step = 1 if end.column > start.column else -1
    route = [start, *(_Place(column) for column in range(start.column + step, end.column, step)), end]
    for place, following in pairwise(route):
        place.neighbours.append(following)
        following.neighbours.append(place)
    return route


def _arrange(places: Sequence[_Place]) -> tuple[float, float]:
    """Stack each column in the order of its neighbours' heights, so that few arrows cross. Returns the size."""
    columns = [[place for place in places if place.column == at] for at in sorted({place.column for place in places})]
    heights = [sum(place.height + GAP for place in column) - GAP for column in columns]
    for sweep in range(5):
        for column, height in zip(columns, heights, strict=True):
            more = (max(heights) - height) / (len(column) + 1)
            if sweep:
                column.sort(key=lambda place: fmean(other.level("") for other in place.neighbours or [place]))
            y = MARGIN + more
            for place in column:
                place.y, y = y, y + place.height + GAP + more
    widths = [max((_width(place.box) for place in column if place.box), default=0) for column in columns]
    across = min(max(ACROSS, (PAGE - sum(widths)) / max(len(columns) - 1, 1)), 3 * ACROSS)
    x: float = MARGIN
    for column, width in zip(columns, widths, strict=True):
        for place in column:
            place.x, place.width = x, width
        x += width + across
    return x - across + 3 * MARGIN, max(heights) + 2 * MARGIN


def _letters(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _fitted(text: str) -> str:
    kept = text[:WIDEST]
    while _letters(kept) > WIDEST:
        kept = kept[:-1]
    return text if kept == text else f"{kept[:-1]}…"


def _width(box: Box) -> float:
    lines = [_letters(_fitted(line.text)) + _letters(line.remark) + 2 for line in box.lines]
    return round(PADDING + LETTER * max(1.2 * _letters(_fitted(box.title)), _letters(box.note), *lines, 10))


def _path(arrow: Arrow, route: Sequence[_Place]) -> str:
    first, last = route[0], route[-1]
    top, bottom = first.level(arrow.start[1]), last.level(arrow.end[1])
    if first.column == last.column:
        x = first.x + first.width
        return f"M{x} {top}C{x + 30} {top} {x + 30} {bottom} {x + 2} {bottom}"
    runs_right = last.column > first.column
    x, y = first.x + (first.width if runs_right else 0), top
    path = f"M{x} {y}"
    for place in route[1:]:
        near, far = (place.x, place.x + place.width) if runs_right else (place.x + place.width, place.x)
        level, middle = bottom if place is last else place.level(""), (x + near) / 2
        path += f"C{middle} {y} {middle} {level} {near} {level}" + ("" if place is last else f"H{far}")
        x, y = far, level
    return path

"""Recognising the two columns, or the two parts of a cell, that give a point on a map."""

from collections.abc import Iterator, Sequence

from datavet.db.column_view import ColumnView
from datavet.db.names import words_in
from datavet.meaning.parts import Parts
from datavet.values.vocabulary import suggests, words_for

FEWEST_VALUES = 10
FEWEST_DECIMALS = 3


def coordinate_pairs(views: Sequence[ColumnView]) -> Iterator[tuple[str, str]]:
    """Yield each latitude with its longitude. Their names differ only in the word for the axis."""
    varied = [view.name for view in views if view.is_numeric and view.counts.distinct >= FEWEST_VALUES]
    norths, easts = (
        {rest: name for name in varied if (rest := _without_axis(name, *axis)) is not None}
        for axis in (("north", "y"), ("east", "x"))
    )
    return ((north, easts[rest]) for rest, north in norths.items() if easts.get(rest, north) != north)


def _without_axis(name: str, concept: str, letter: str) -> tuple[str, ...] | None:
    """The other words of a name such as `pickup_lat` or `Y Coordinate`."""
    words = words_in(name)
    axis = words_for(concept) | ({letter} if suggests(name, "position") else set())
    return None if axis.isdisjoint(words) else tuple(word for word in words if word not in axis)


def are_a_point(parts: Parts) -> bool:
    """Whether the parts are a latitude and a longitude in degrees, as in `33.9641, -118.2728`."""
    if parts.kinds != ("number", "number"):
        return False
    return all(
        sum(_is_in_degrees(part, limit) for part in column) > 0.8 * len(column)
        for column, limit in zip(parts.columns, (90, 180), strict=True)
    )


def _is_in_degrees(part: str, limit: int) -> bool:
    whole, __, decimals = part.lstrip("+-").partition(".")
    return whole.isdecimal() and int(whole) < limit and len(decimals) >= FEWEST_DECIMALS

"""What a column of numbers measures: its unit, and the values that it cannot take."""

from collections.abc import Sequence
from typing import get_args

from datavet.db.column_view import ColumnView
from datavet.db.names import words_in
from datavet.meaning.records import Measure
from datavet.values.claims import Claim, from_name
from datavet.values.numbers import units
from datavet.values.vocabulary import suggests, words_for

OLDEST_AGE = 122


def measure(name: str) -> Claim[Measure] | None:
    return next((from_name(measure) for measure in reversed(get_args(Measure)) if suggests(name, measure)), None)


def bounds(view: ColumnView) -> Claim[tuple[float | None, float | None]] | None:
    """The least and the greatest value that the name allows, where nearly all values agree."""
    if not view.counts.present or suggests(view.name, "transformed"):
        return None
    numbers = view.numbers
    low = 0.0 if suggests(view.name, "never_negative") and numbers.quantile(0.05) > 0 else None
    high = float(OLDEST_AGE) if suggests(view.name, "age") and numbers.quantile(0.95) <= 100 else None
    return None if low is None and high is None else from_name((low, high))


def unit_column(name: str, neighbours: Sequence[str]) -> Claim[str] | None:
    """The neighbour whose name says that it holds this column's unit, as `weight_unit` does."""
    if suggests(name, "identifier", "year") or units.named_by(name):
        return None
    for other in neighbours:
        *subject, last = words_in(other) or [""]
        if last in words_for("unit") and set(subject) <= set(words_in(name)):
            return from_name(other)
    return None

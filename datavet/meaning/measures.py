"""What a column of numbers measures: its unit, and the values that it cannot take."""

from collections.abc import Callable, Sequence
from itertools import dropwhile, islice, takewhile
from typing import get_args

from datavet.db.column_view import ColumnView
from datavet.db.names import words_in
from datavet.meaning.records import Measure
from datavet.values.claims import Claim, from_name
from datavet.values.numbers import units
from datavet.values.vocabulary import suggests, words_for

OLDEST_AGE = 122
MOST_SHARING = 4
"""So many numbers in a row may share the column of units that follows them."""
DIMENSIONS: dict[Measure, str] = {
    "age": "time",
    "duration": "time",
    "length": "length",
    "mass": "mass",
    "pay": "money",
    "temperature": "temperature",
}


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


def unit_column(name: str, columns: Sequence[str], view: Callable[[str], ColumnView]) -> Claim[str] | None:
    """The column near this one that holds its unit, as `weight_unit` or `currency` does."""

    def is_number(other: str) -> bool:
        return other == name or view(other).is_numeric

    at = columns.index(name) if name in columns else len(columns) + 1
    after = islice(dropwhile(is_number, columns[at + 1 : at + 1 + MOST_SHARING]), 1)
    for holder in (*after, *columns[max(0, at - 1) : at]):
        if not words_for("unit").isdisjoint(words_in(holder)[-1:]) and not is_number(holder):
            place = columns.index(holder)
            before = list(takewhile(is_number, reversed(columns[max(0, place - MOST_SHARING) : place])))
            if name in _served_by(view(holder), before, list(filter(is_number, columns[place + 1 : place + 2]))):
                return from_name(holder)
    return None


def _served_by(holder: ColumnView, before: Sequence[str], after: Sequence[str]) -> list[str]:
    """Of the numbers around a column of units, those whose unit it gives. `before` has the nearest first.

    A name such as `weight_unit` says which. A bare `unit` belongs to one neighbour: one that its labels are known to
    measure, or else the one before it. Like numbers further back share it, as in `length, width, unit`.
    """
    free = [name for name in (*before, *after) if not (suggests(name, "identifier", "year") or units.named_by(name))]
    if subject := set(words_in(holder.name)[:-1]):
        return [name for name in free if subject <= set(words_in(name))]
    labels = [units.canonical(str(label)) for label in holder.counts.first(3)]
    measured = {"money" if units.is_currency(label) else units.dimension(label) for label in labels} - {""}
    needs = {name: DIMENSIONS.get(claim.value) for name in free if (claim := measure(name))}
    suited = [name for name in free if {needs.get(name)} == measured]
    beside = [name for name in (*before[:1], *after) if name in suited or (name in free and not needs.get(name))]
    if not (owner := min(beside, key=lambda name: name not in suited, default=None)):
        return []
    if owner in after:
        # Labels such as `ICU` and `ER` name a place of work.
        return [owner] if measured else []
    return [owner, *(name for name in before if name in suited and (owner in suited or measured == {"money"}))]

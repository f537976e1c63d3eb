"""What a column of numbers measures: its unit, and the values that it cannot take."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import get_args

import numpy as np

from datavet.meaning.column import ColumnView
from datavet.meaning.records import Claim, Measure, from_name
from datavet.tables.names import words_in
from datavet.tables.parsing import units
from datavet.tables.vocabulary import suggests, words_for

OLDEST_AGE = 122


@dataclass(frozen=True)
class Quantity:
    cell: str
    count: int
    number: float
    unit: str


def measure(name: str) -> Claim[Measure] | None:
    return next((from_name(each) for each in reversed(get_args(Measure)) if suggests(name, each)), None)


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


def plan_units(name: str, found: list[Quantity], by_unit: Counter[str]) -> tuple[str, list[str], tuple[str, ...]]:
    """The column's unit, those that convert to it, and those that need a column of their own."""
    ranked = sorted((unit for unit in by_unit if unit), key=lambda unit: (-by_unit[unit], unit))
    if not ranked:
        return "", [], ()
    main = ranked[0]
    if main == "%" and by_unit[""]:
        marked, bare = (median(abs(each.number) for each in found if each.unit == unit) for unit in ("%", ""))
        if marked > 10 * bare > 0:
            return "fraction", ["%"], ()
    if by_unit[""] and units.has_others(main):
        main = _unit_of_bare_numbers(name, found, main)
    others = [unit for unit in ranked if unit != main]
    convertible = units.conversions(main)
    split: list[str] = []
    for unit in others:
        covered = unit in convertible or any(unit in units.conversions(each) for each in split)
        if not covered and (by_unit[unit] >= 3 or units.is_known(unit)):
            split.append(unit)
    return main, [unit for unit in others if unit in convertible], tuple(split)


def _unit_of_bare_numbers(name: str, found: list[Quantity], unit: str) -> str:
    """The unit of the cells that name none, or empty if it is unknown.

    Cells may name their `unit` just because it is not the usual one. The sizes of the numbers show that.
    """
    bare, marked = (
        [each.number for each in found if each.unit == wanted for __ in range(min(each.count, 100))]
        for wanted in ("", unit)
    )
    size, usual = median(marked), median(bare)
    named = units.named_by(name)
    if named and (conversion := units.conversions(named).get(unit)):
        converted = size * conversion[0] + conversion[1]
        # The header wins unless the sizes rule it out, as when `min` means the least.
        if min(bare) <= converted <= max(bare) or _ratio(converted, usual) <= 5 * _ratio(size, usual):
            return named
    if len(bare) < max(10, 4 * len(marked)):
        return unit
    lowest, low, high, highest = np.quantile(bare, [0.02, 0.1, 0.9, 0.98], method="nearest")
    fits = lowest - abs(lowest) / 4 <= size <= highest + abs(highest) / 4 and (low <= 0 or low / 2 <= size <= 2 * high)
    return unit if fits else ""


def _ratio(first: float, second: float) -> float:
    smaller, larger = sorted((abs(first), abs(second)))
    return larger / smaller if smaller else larger

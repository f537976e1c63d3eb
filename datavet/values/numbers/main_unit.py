"""Choosing the unit of a column whose cells name several."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from datavet.values.numbers import units


@dataclass(frozen=True)
class Quantity:
    cell: str
    count: int
    number: float
    unit: str


def plan_units(name: str, found: list[Quantity], by_unit: Counter[str]) -> tuple[str, list[str], tuple[str, ...]]:
    """The column's unit, those that convert to it, and those that need a column of their own."""
    ranked = sorted((unit for unit in by_unit if unit), key=lambda unit: (-by_unit[unit], unit))
    if not ranked:
        return "", [], ()
    main = ranked[0]
    if main == "%" and by_unit[""]:
        marked, bare = (
            median(abs(quantity.number) for quantity in found if quantity.unit == unit) for unit in ("%", "")
        )
        if marked > 10 * bare > 0:
            return "fraction", ["%"], ()
    if by_unit[""] and units.has_others(main):
        main = _unit_of_bare_numbers(name, found, main)
    others = [unit for unit in ranked if unit != main]
    convertible = units.conversions(main)
    split: list[str] = []
    for unit in others:
        covered = unit in convertible or any(unit in units.conversions(other) for other in split)
        if not covered and (by_unit[unit] >= 3 or units.is_known(unit)):
            split.append(unit)
    return main, [unit for unit in others if unit in convertible], tuple(split)


def _unit_of_bare_numbers(name: str, found: list[Quantity], unit: str) -> str:
    """The unit of the cells that name none, or empty if it is unknown.

    Cells may name their `unit` just because it is not the usual one. The sizes of the numbers show that.
    """
    bare, marked = (
        [quantity.number for quantity in found if quantity.unit == wanted for __ in range(min(quantity.count, 100))]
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

"""Choosing the unit of numbers that were written as text, and reporting a mix of units."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from datavet.readiness.findings import Finding
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import ParseNumbers
from datavet.tables.parsing import units
from datavet.text.formatting import counted, listed
from datavet.text.translation import _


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
    """Cells may name their `unit` because it is not the usual one. Their size shows it. Empty if unknown."""
    bare, marked = (
        [each.number for each in found if each.unit == wanted for __ in range(min(each.count, 100))]
        for wanted in ("", unit)
    )
    size, usual = median(marked), median(bare)
    named = units.named_by(name)
    if named and (conversion := units.conversions(named).get(unit)):
        converted = size * conversion[0] + conversion[1]
        # The header wins unless the sizes rule it out, as when `min` means the least.
        if _ratio(converted, usual) <= 5 * _ratio(size, usual):
            return named
    if len(bare) < max(10, 4 * len(marked)):
        return unit
    lowest, low, high, highest = np.quantile(bare, [0.02, 0.1, 0.9, 0.98], method="nearest")
    fits = lowest - abs(lowest) / 4 <= size <= highest + abs(highest) / 4 and (low <= 0 or low / 2 <= size <= 2 * high)
    return unit if fits else ""


def _ratio(first: float, second: float) -> float:
    smaller, larger = sorted((abs(first), abs(second)))
    return larger / smaller if smaller else larger


def mixed_units(
    subject: Subject, found: list[Quantity], by_unit: Counter[str], step: ParseNumbers, converted: list[str]
) -> Finding:
    others = [*converted, *step.split]
    present = [unit for unit in dict.fromkeys([step.unit, *others, ""]) if unit is not None and by_unit[unit]]
    parts = listed(f"{unit or _('no unit')} ({counted(by_unit[unit], 'cell')})" for unit in present)
    advice = _("Values in {units} are converted.", units=listed(converted)) if converted else ""
    if by_unit[""] and step.unit not in ("fraction", ""):
        advice += " " + _("Values with no unit are taken to be in {unit}.", unit=step.unit)
    return subject.finding(
        "mixed_units",
        "high",
        _("The column mixes {parts}.", parts=parts)
        if subject.counts.complete
        else _("The column mixes {parts}, among its commonest values.", parts=parts),
        [next(each.cell for each in found if each.unit == unit) for unit in present],
        count=sum(by_unit[unit] for unit in others),
        steps=[step],
        advice=advice.strip(),
    )

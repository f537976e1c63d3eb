"""Recognising one quantity that is written in several units: `1 hr 39 min`, `5'7"`, `43:37:00`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from datavet.text.translation import _
from datavet.values.cells import MOSTLY
from datavet.values.claims import reading
from datavet.values.compounds.terms import Cell, digits_pattern, taken_apart, total
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.format import NumberReading, QuantityFormat, UnitUse, number_reading
from datavet.values.numbers.sums import BETWEEN_TERMS, spelled_out

USUALLY_SEVERAL = 0.3
"""From this share of cells with several terms, the column is read in the smallest unit, and has whole numbers."""
THREE_PLACES = re.compile("([0-9]+):[0-5][0-9]:([0-5][0-9])")
TWO_PLACES = re.compile(r"[0-9]+:[0-5][0-9](?:[.,][0-9]+)?")


def sum_format(counts: dict[str, int], decimal: DecimalMark) -> NumberReading | None:
    """How the cells read as one number each, if they mostly do and some have several terms."""
    digits = re.compile(digits_pattern(decimal))
    if not any(len(digits.findall(cell)) > 1 for cell in counts):
        return None
    spelled: Counter[str] = Counter()
    hours_first = _hours_come_first(counts)
    for cell, count in counts.items():
        spelled[_spelled_out(cell, hours_first)] += count
    cells = taken_apart(spelled, decimal)
    named = {term.unit for cell in cells for term in cell.terms}
    minutes = bool(named & {"h", "s"}) or ("d" in named and "y" not in named)
    read = {cell: found for cell in cells if (found := _falling_units(cell, minutes))}
    several = [cell for cell, found in read.items() if len(found) > 1]
    if not several:
        return None
    first = Counter(found[0] for cell, found in read.items() for __ in range(min(cell.count, 100)))
    unit = first.most_common(1)[0][0]
    sizes = units.conversions(unit)
    read = {cell: found for cell, found in read.items() if found[0] in sizes}
    if total(read) < MOSTLY * total(cells) or any(_is_bare(cell) for cell in cells):
        return None
    if total(several) >= USUALLY_SEVERAL * total(read):
        unit = min((found[-1] for found in read.values()), key=lambda spelling: sizes[spelling])
    remark, doubts = "", []
    if all(TWO_PLACES.fullmatch(cell) for cell in counts if ":" in cell) and any(":" in cell for cell in counts):
        remark = _("They may be minutes and seconds, or hours and minutes. The number counts the smaller unit.")
        if not any(re.search(":0[0-9]", cell) for cell in counts):
            doubts.append(_("They may also be scores or ratios."))
    claim = reading(QuantityFormat(unit=unit, decimal=decimal), doubts, remark)
    written = {_spelled_out(text, hours_first): text for text in counts}
    uses = _rival_units(read, {cell: written[text] for text, cell in zip(spelled, cells, strict=True)}, unit)
    converted = tuple(use.unit for use in uses if use.unit != unit)
    return number_reading(claim, sums=True, hours_first=hours_first, uses=uses, converted=converted)


def _rival_units(read: dict[Cell, Sequence[str]], texts: dict[Cell, str], unit: str) -> tuple[UnitUse, ...]:
    """The units that cells start with, if the column's own is no term of the sums, as with `170cm` beside `5'7"`."""
    if any(unit in found for found in read.values() if len(found) > 1):
        return ()
    by_unit = defaultdict(list)
    for cell, found in read.items():
        by_unit[found[0]].append(cell)
    return tuple(UnitUse(unit=name, cells=total(cells), example=texts[cells[0]]) for name, cells in by_unit.items())


def _hours_come_first(counts: dict[str, int]) -> bool:
    """Whether `1:30` is hours and minutes, as it is beside `2h 5m`, or where only a day or more gets a third place."""
    if three := [match for cell in counts if (match := THREE_PLACES.fullmatch(cell))]:
        return any(map(TWO_PLACES.fullmatch, counts)) and all(
            int(match[1]) >= 24 and match[2] == "00" for match in three
        )
    cells = " ".join(counts).lower()
    return bool(re.search("[0-9] ?h", cells)) and not re.search("[0-9] ?s", cells)


def _spelled_out(cell: str, hours_first: bool) -> str:
    cell = cell.lower()
    for pattern, replacement in spelled_out(hours_first):
        cell = re.sub(pattern, replacement, cell)
    return cell


def _is_bare(cell: Cell) -> bool:
    """Whether the cell is a number other than 0 with no unit, which would have to be assumed."""
    return len(cell.terms) == 1 and bool(cell.terms[0].number) and not (cell.terms[0].suffix or cell.after)


def _falling_units(cell: Cell, m_is_minutes: bool) -> Sequence[str]:
    """The units of the cell's terms, if it has nothing else and each is smaller than the one before."""
    found = ["min" if term.suffix == "m" and m_is_minutes else term.unit for term in cell.terms]
    if not found or cell.terms[0].before.strip() or not all(re.fullmatch(BETWEEN_TERMS, gap) for gap in cell.gaps):
        return ()
    sizes = units.conversions(found[0])
    if not units.has_others(found[0]) or any(spelling not in sizes for spelling in found) or cell.terms[0].number < 0:
        return ()
    return found if all(sizes[larger] > sizes[smaller] for larger, smaller in pairwise(found)) else ()

"""Recognising cells that a spreadsheet took for dates: the gene `SEPT2` as `2-Sep`, the ages `10-14` as `14-Oct`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from datavet.values.cells import DistinctCells
from datavet.values.dates.grammar import DATE, DAY_NUMBER, MONTHS

_MONTH = rf"(?P<month>{'|'.join(name for name in MONTHS if len(name) <= 4)})\.?"
SHORT_DATES = (
    re.compile(rf"(?i)(?P<number>[0-9]{{1,2}})(?:[-/]|\. ?){_MONTH}"),
    re.compile(rf"(?i){_MONTH}(?:[-/.][ ]?| (?=[0-9]{{2}}))(?P<number>[0-9]{{1,2}})"),
)
"""A spreadsheet shows a date that it made from two numbers without the third."""
ISO_DAY = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[ T]00:00:00)?")
RANGE = re.compile(r"([0-9]{1,3})( ?- ?)([0-9]{1,3})")
DECIMAL = re.compile(r"-?[0-9]+([.,])[0-9]+")
CODE = re.compile(r"\S*[0-9]\S*|[A-Z]{2,}|[0-9]+ ?- ?[0-9]+")


class AccidentalDates(NamedTuple):
    cells: tuple[str, ...]
    originals: dict[str, str]
    """What each cell was, where the column's other cells show that for all of them."""


def accidental_dates(cells: DistinctCells) -> AccidentalDates | None:
    """The cells that look like dates among codes, ranges or decimals."""
    pairs = {cell: found for cell in cells.values if len(cell) < 20 and (found := _numbers_in(cell))}
    others = [cell for cell in cells.values if cell not in pairs] if pairs else []
    whole = [match for cell in pairs if (match := ISO_DAY.fullmatch(cell))]
    # A whole date among plain words, such as `paid`, was probably typed as one.
    codes = [
        cell for cell in others if (CODE.fullmatch(cell) and not DATE.match(cell)) or (cell.isalpha() and not whole)
    ]
    ranges = [match for cell in others if (match := RANGE.fullmatch(cell))]
    open_ended = any(re.fullmatch(r"[<>] ?[0-9]+|[0-9]+ ?\+", cell) for cell in others)
    are_among_ranges = len(ranges) >= len(others) / 3 if ranges else open_ended
    if not (are_among_ranges or len(codes) > max(len(others) / 2, len(pairs) / 2)):
        return None
    # Whole dates that a spreadsheet made have the year in which it opened the file, or else the first of a month.
    are_of_one_year = len({match[1] for match in whole if match[3] != "01"}) <= 1
    are_among_day_numbers = any(re.fullmatch(DAY_NUMBER, cell) for cell in others)
    if whole and (are_among_day_numbers or not are_of_one_year):
        return None
    originals = _as_ranges(pairs, ranges) if are_among_ranges else _as_decimals(pairs, others)
    return AccidentalDates(tuple(pairs), originals)


def yearless_dates(cells: DistinctCells) -> list[str]:
    """The cells such as `19-Dec`, if they are most of the distinct ones, and the others are words."""
    short = [cell for cell in cells.values if any(pattern.fullmatch(cell) for pattern in SHORT_DATES)]
    has_words = any(not re.search("[0-9]", cell) for cell in cells.values)
    return short if short and has_words and cells.are_mostly(short) else []


def _numbers_in(cell: str) -> list[tuple[int, int]]:
    """The pairs of numbers from which a spreadsheet makes this cell, each in the order in which it shows them."""
    if found := SHORT_DATES[0].fullmatch(cell):
        return [(int(found["number"]), int(MONTHS[found["month"].lower()]))]
    if found := SHORT_DATES[1].fullmatch(cell):
        return [(int(MONTHS[found["month"].lower()]), int(found["number"]))]
    if found := ISO_DAY.fullmatch(cell):
        year, month, day = map(int, found.groups())
        return [(day, month), (month, year % 100)] if day == 1 else [(day, month)]
    return []


def _as_ranges(pairs: dict[str, list[tuple[int, int]]], ranges: Collection[re.Match[str]]) -> dict[str, str]:
    """Each cell as the one range that overlaps no other. Scores such as `2-1` keep no order, so theirs is lost."""
    known = {(int(match[1]), int(match[3])) for match in ranges}
    if any(low >= high for low, high in known):
        return {}
    dash, originals = next((match[2] for match in ranges), "-"), {}
    for cell in sorted(pairs, key=lambda cell: len(pairs[cell])):
        readings = [(min(pair), max(pair)) for pair in pairs[cell] if pair[0] != pair[1]]
        fitting = [
            (low, high)
            for low, high in readings
            if all((low, high) == other or high <= other[0] or low >= other[1] for other in known)
        ]
        if len(fitting) != 1:
            return {}
        known.add(fitting[0])
        originals[cell] = f"{fitting[0][0]}{dash}{fitting[0][1]}"
    return originals


def _as_decimals(pairs: dict[str, list[tuple[int, int]]], others: list[str]) -> dict[str, str]:
    """Where dates are written with points, `1.5` becomes `01. Mai` and `5.75` becomes `Mai 75`."""
    marks = [match[1] for cell in others if (match := DECIMAL.fullmatch(cell))]
    if len(marks) <= len(others) / 2 or any(len(readings) > 1 for readings in pairs.values()):
        return {}
    return {cell: f"{whole}{marks[0]}{fraction}" for cell, [(whole, fraction)] in pairs.items()}

"""Setting a row's numbers beside those above it, roughly and without a query."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import isclose

from datavet.tables.layout.grid import Row
from datavet.values.numbers.grammar import NUMBER

MOST_COLUMNS = 20
FEW_ROWS, MANY_ROWS = 4, 10
"""A row equals the sum of fewer than few rows by chance, and hardly ever that of many."""
OUTSIZED = 2.5
"""How many times the largest number above it a total must be. The last number of a doubling series is twice."""


def _sizes(text: str) -> tuple[float, float] | None:
    """Return roughly how large a number is with a decimal point, and with a decimal comma. None if it is no number."""
    if len(text) > 40 or not NUMBER.fullmatch(text):
        return None
    point, comma = (re.search(rf"[0-9]+(?:\{mark}[0-9]+)?", re.sub(rf"[^0-9{mark}]", "", text)) for mark in ".,")
    return (float(point[0]), float(comma[0].replace(",", "."))) if point and comma else None


def numbers_with_their_columns(row: Row, above: Sequence[Row]) -> Iterator[tuple[float, list[float]]]:
    """Yield the size of each of the row's first numbers with the sizes above it, by one mark and then the other."""
    numbers = ((at, sizes) for at, text in enumerate(row.texts) if (sizes := _sizes(text)))
    for at, sizes in islice(numbers, MOST_COLUMNS):
        if column := [found for other in above if (found := _sizes(other.cells[at].strip()))]:
            mark = int(any(re.search(r",(?:[0-9]{1,2}|[0-9]{4,})\D*$", other.cells[at]) for other in above))
            yield sizes[mark], [found[mark] for found in column]


def outsized_numbers(row: Row, above: Sequence[Row]) -> Iterator[bool]:
    """Yield, for each of the row's numbers, whether it is about as large as those above it together."""
    for size, column in numbers_with_their_columns(row, above) if len(above) >= FEW_ROWS else ():
        yield size > OUTSIZED * max(column) > 0 and size > 0.9 * sum(column)


def is_outsized(row: Row, above: Sequence[Row]) -> bool:
    """Whether any of the row's numbers is. The nearest rows rule most out, at a tenth of the cost."""
    return any(outsized_numbers(row, above[-MANY_ROWS:])) and any(outsized_numbers(row, above))


def is_near_the_sum(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row is outsized, and one of its numbers is within a hundredth of the sum of those above it."""
    numbers = numbers_with_their_columns(row, above)
    return is_outsized(row, above) and any(isclose(size, sum(column), rel_tol=0.01) for size, column in numbers)

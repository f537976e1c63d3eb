"""How a column's text reads as numbers."""

from datavet.records import Record
from datavet.values.conventions import DecimalMark


class UnitUse(Record):
    unit: str
    cells: int
    example: str


class NumberFormat(Record):
    """How a column's text reads as numbers."""

    unit: str = ""
    converted: tuple[str, ...] = ()
    """Other units, which convert to `unit`."""
    split: tuple[str, ...] = ()
    """Other units, which do not."""
    misspelt: tuple[str, ...] = ()
    """Rare words that are slips for `unit`."""
    uses: tuple[UnitUse, ...] = ()
    decimal: DecimalMark = "."
    m_is_million: bool = False
    whole: bool = True
    """Cells say nothing beyond their number and unit."""
    wrapper: str | None = None
    """A pattern for the whole cell, whose first group is the number."""
    readable: bool = True
    """False where cells hold more than one thing."""
    hours_first: bool = False
    sums: bool = False
    """A cell's terms add up, as in `1 hr 39 min`."""

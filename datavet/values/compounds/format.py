"""How a column's cells come apart."""

from datavet.records import Record
from datavet.values.conventions import DecimalMark


class Part(Record):
    """One of the things in a cell. The `extract` step says what the fields mean."""

    name: str
    pattern: str
    number: bool = True
    unit: str = ""
    converted: tuple[str, ...] = ()
    m_is_million: bool = False
    add_up: bool = False
    zero_in: str | None = None
    upper_end: str | None = None


class PartsFormat(Record):
    """How a column's cells come apart."""

    parts: tuple[Part, ...]
    decimal: DecimalMark = "."
    whole: bool = False
    """Cells say nothing beyond their parts."""
    one_number: bool = False
    """No cell has two."""
    among_numbers: bool = False
    """Some cells are ranges, and the others single numbers."""
    bands: bool = False
    """A few ranges serve as labels."""

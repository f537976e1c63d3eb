"""How a column's text reads as dates."""

from datavet.records import Record
from datavet.values.conventions import DateOrder
from datavet.values.dates.grammar import DEFAULT_FIRST_YEAR, DayNumbers


class DateFormat(Record):
    """How a column's text or numbers read as dates."""

    order: DateOrder | None = None
    pattern: str | None = None
    with_time: bool = False
    first_year: int = DEFAULT_FIRST_YEAR
    day_numbers: DayNumbers | None = None
    readable: bool = True
    """False where the order of day and month is unknown."""

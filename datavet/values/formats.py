"""How a column's text is read as its type."""

from typing import Self

from datavet.db.sql import is_one_of, literals
from datavet.db.types import CALENDAR, SQL_TYPES, ColumnType
from datavet.records import Record
from datavet.values.dates.format import DateFormat
from datavet.values.numbers.format import NumberFormat
from datavet.values.numbers.grammar import other_mark

BOOLEANS = frozenset({"true", "false"})


class ColumnFormat(Record):
    """A column's type, and all that decides the value of a cell. A recipe keeps it for later files."""

    type: ColumnType
    numbers: NumberFormat | None = None
    dates: DateFormat | None = None
    null_words: tuple[str, ...] = ()
    """In a text column, the words that are missing values, in any case."""
    labels: tuple[str, ...] = ()
    """The spellings of those words that are labels all the same, such as the name `Nat`."""
    trims: bool = True
    """Whether outer spaces are removed."""

    def sql(self, text: str) -> str:
        """Return SQL for the value of trimmed `text`. It is null for a missing cell, and for one that does not fit."""
        if self.numbers:
            return self.numbers.sql(text, SQL_TYPES[self.type])
        if self.dates:
            return f"({self.dates.sql(text)})::{SQL_TYPES[self.type]}"
        if self.type == "boolean":
            return f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false END"
        if not self.null_words:
            return f"nullif({text}, '')"
        is_null = is_one_of(text, frozenset(self.null_words))
        is_null += f" AND {text} NOT IN ({literals(self.labels)})" if self.labels else ""
        return f"CASE WHEN {text} = '' OR ({is_null}) THEN NULL ELSE {text} END"

    def cast_sql(self, text: str) -> str:
        """Return quicker SQL with the same result, for a column whose every value is a plain number or an ISO date."""
        value = f"try_cast({text} AS {SQL_TYPES[self.type]})"
        return f"CASE WHEN isfinite({value}) THEN {value} END" if self.type in ("float", *CALENDAR) else value

    def in_other_convention(self) -> Self | None:
        """Return this format with the other decimal mark, or with day and month swapped."""
        if self.numbers:
            numbers = self.numbers.model_copy(update={"decimal": other_mark(self.numbers.decimal)})
            return self.model_copy(update={"type": "float", "numbers": numbers})
        if self.dates and self.dates.order:
            return self.model_copy(update={"dates": self.dates.model_copy(update={"order": None})})
        return None

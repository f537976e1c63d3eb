"""How a column's text is read as its type."""

from typing import Literal

from datavet.records import Record
from datavet.tables.db.sql import is_for_people, literals
from datavet.tables.options import DateOrder, DecimalMark
from datavet.tables.parsing.dates import DEFAULT_FIRST_YEAR, time_sql, timestamp_sql
from datavet.tables.parsing.missing import ALSO_NAMES, NULL_WORDS
from datavet.tables.parsing.numbers import number_sql

ColumnType = Literal["integer", "float", "boolean", "date", "datetime", "time", "text"]
SQL_TYPES: dict[ColumnType, str] = {
    "integer": "BIGINT",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    "time": "TIME",
    "text": "VARCHAR",
}
NUMERIC: tuple[ColumnType, ...] = ("integer", "float")
CALENDAR: tuple[ColumnType, ...] = ("date", "datetime")
TEMPORAL: tuple[ColumnType, ...] = (*CALENDAR, "time")
BOOLEANS = frozenset({"true", "false"})


class ColumnFormat(Record):
    """A column's type, and the conventions by which its text is parsed."""

    type: ColumnType
    decimal: DecimalMark = "."
    symbol: str | None = None
    date_order: DateOrder | None = None
    first_year: int = DEFAULT_FIRST_YEAR
    na_is_a_label: bool = False
    """Whether `NA` is a label and not a missing value, as it is among codes such as `EU` and `AS`."""
    keeps_null_words: bool = False
    """Whether words such as `null` stay as text, so that only an empty cell is missing."""
    keeps_spaces: bool = False
    """Whether text keeps its outer spaces."""
    plain: bool = False
    """Whether a SQL cast can read every value in this file, so that no parsing is needed."""


def is_one_of(text: str, words: frozenset[str]) -> str:
    """Return SQL for whether `text` is one of `words`, ignoring case.

    No word starts with a digit, so cells that do skip the comparison. That is most cells of a numeric column.
    """
    if is_for_people():
        return f"lower({text}) IN ({literals(sorted(words))})"
    longest = max(len(word.encode()) for word in words)
    found = f"list_contains([{literals(sorted(words))}], lower({text}))"
    return f"CASE WHEN strlen({text}) <= {longest} AND {text} NOT BETWEEN '0' AND ':' THEN {found} ELSE false END"


def typed_sql(text: str, form: ColumnFormat) -> str:
    """Return SQL that parses trimmed `text` in this format. It gives null for a missing or unreadable cell."""
    sql_type = SQL_TYPES[form.type]
    if form.keeps_null_words:
        return f"nullif({text}, '')"
    if form.type == "text":
        exception = f" AND {text} NOT IN ({literals([*ALSO_NAMES, *['NA'] * form.na_is_a_label])})"
        return f"CASE WHEN {text} = '' OR ({is_one_of(text, NULL_WORDS)}{exception}) THEN NULL ELSE {text} END"
    if form.type == "boolean":
        return f"CASE lower({text}) WHEN 'true' THEN true WHEN 'false' THEN false END"
    if form.plain:
        value = f"try_cast({text} AS {sql_type})"
    elif form.type in NUMERIC:
        value = number_sql(text, form.decimal, form.symbol, sql_type)
    elif form.type == "time":
        value = time_sql(text)
    else:
        value = f"({timestamp_sql(text, form.date_order, form.first_year)})::{sql_type}"
    if form.plain and form.type in ("float", *CALENDAR):
        return f"CASE WHEN isfinite({value}) THEN {value} END"
    return value

"""How a column's text is read as its type."""

from datavet.db.sql import is_one_of, literals
from datavet.db.types import CALENDAR, NUMERIC, SQL_TYPES, ColumnType
from datavet.records import Record
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates.grammar import DEFAULT_FIRST_YEAR, time_sql, timestamp_sql
from datavet.values.missing.words import ALSO_NAMES, NULL_WORDS
from datavet.values.numbers.grammar import number_sql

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

"""The types that a column can have."""

from datetime import date, time
from typing import Any, Literal

from datavet.records import Scalar
from datavet.text.formatting import shortened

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
EXACT_IN_A_FLOAT = 2**53
NUMERIC: tuple[ColumnType, ...] = ("integer", "float")
CALENDAR: tuple[ColumnType, ...] = ("date", "datetime")
TEMPORAL: tuple[ColumnType, ...] = (*CALENDAR, "time")


def json_scalar(value: Any) -> Scalar:
    """Return a value for JSON: a date or time in ISO form, and long text shortened."""
    if isinstance(value, date | time):
        return value.isoformat()
    return shortened(value, 200) if isinstance(value, str) else value

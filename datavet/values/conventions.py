"""The conventions on which the reading of a cell can depend."""

from typing import Literal

from datavet.records import Record
from datavet.text.translation import N_

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
ORDER_NAMES = {"dmy": N_("day first"), "mdy": N_("month first"), "ymd": N_("year first")}


class Conventions(Record):
    """What is known from outside a column."""

    given_decimal: DecimalMark | None = None
    given_order: DateOrder | None = None
    given_first_year: int | None = None
    decimal: DecimalMark | None = None
    """The decimal mark that the file's other columns prove."""
    date_order: DateOrder | None = None
    """The date order that the file's other columns prove."""
    separator: str | None = None

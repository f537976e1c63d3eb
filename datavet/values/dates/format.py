"""How a column's text or numbers read as dates."""

from typing import Literal

from datavet.db.sql import let, literal, matches
from datavet.records import Record
from datavet.text.translation import _
from datavet.values.claims import Reading
from datavet.values.conventions import ORDER_NAMES, DateOrder
from datavet.values.dates import grammar
from datavet.values.rewrites import Rewrite, rewritten_sql

DEFAULT_FIRST_YEAR = 1950


class DateFormat(Record):
    order: DateOrder | None = None
    """Without one, a date such as 03/04/24 is not read."""
    pattern: str | None = None
    """That of strptime, `month` for Feb-2011, `serial` for a spreadsheet's day numbers, `minguo` for Taiwan's
    1081215, or `clock` for times of day."""
    with_time: bool = False
    first_year: int = DEFAULT_FIRST_YEAR
    """Two-digit years stand for the hundred years from this one."""
    day_numbers: Literal["as_saved", "swapped"] | None = None
    """How day numbers among written dates are read. `swapped`: the spreadsheet took the day for the month."""
    zone: Literal["utc", "local"] | None = None
    """Whether the times name their zone. They are read as UTC either way, and `local` ones also have an offset."""
    rewrites: tuple[Rewrite, ...] = ()

    @property
    def type(self) -> Literal["date", "datetime", "time"]:
        return "time" if self.pattern == "clock" else "datetime" if self.with_time else "date"

    def sql(self, text: str) -> str:
        """Return SQL for the timestamp or the time of day in `text`, or null."""
        if self.pattern == "clock":
            return grammar.time_sql(text)
        if self.rewrites:
            return let("respelled", rewritten_sql(text, self.rewrites), self._moment("respelled"))
        return self._moment(text)

    def offset_sql(self, text: str) -> str:
        """Return SQL for the minutes by which the time in `text` is ahead of UTC, or null if it names no zone."""
        return grammar.offset_sql(rewritten_sql(text, self.rewrites))

    def _moment(self, text: str) -> str:
        if self.pattern == "serial":
            moment = grammar.day_number_sql(text)
        elif self.pattern == "minguo":
            moment = grammar.minguo_sql(text)
        elif self.pattern == "month":
            first_day = f"if({matches(text, '[0-9]{4}.*')}, {text} || '-01', '01-' || {text})"
            moment = let("day_text", first_day, grammar.timestamp_sql("day_text", "dmy", self.first_year))
        elif self.pattern:
            moment = f"try_strptime({text}, {literal(self.pattern)})"
        else:
            moment = grammar.timestamp_sql(text, self.order, self.first_year)
        if not self.day_numbers:
            return moment
        numbered = grammar.day_number_sql(text, swapped=self.day_numbers == "swapped")
        return f"CASE WHEN {matches(text, grammar.DAY_NUMBER)} THEN {numbered} ELSE {moment} END"

    def describe_dates(self) -> str:
        if self.pattern == "clock":
            return _("Read as times of day.")
        sentence = _("Read as dates.")
        if self.order:
            sentence = _("Read as dates, with the {order}.", order=_(ORDER_NAMES[self.order]))
        return f"{sentence} {_('Times are converted to UTC.')}" if self.zone else sentence


DateReading = Reading[DateFormat]
"""Pydantic can pickle a generic model only if a module names it."""


def offset_name(column: str) -> str:
    """Return the name of the column that holds a time's offset from UTC, in minutes."""
    return f"{column}_utc_offset"

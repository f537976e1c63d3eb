"""Steps that give text its true type."""

from functools import partial
from typing import ClassVar, Literal, Self

from datavet.db.frame import Column, Frame, as_text
from datavet.db.sql import let, literal, matches
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal, slug
from datavet.text.formatting import listed
from datavet.text.translation import _
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates.grammar import DAY_NUMBER, DEFAULT_FIRST_YEAR, DayNumbers, day_number_sql, timestamp_sql
from datavet.values.numbers import units
from datavet.values.numbers.quantities import quantity_sql, value_sql
from datavet.values.numbers.sums import sum_sql


class ParseNumbers(ColumnStep):
    """Text to numbers: currency, %, units, and k, million, lakh, crore. Known units are converted to `unit`
    (default: the commonest; "fraction" reads 12% as 0.12); `factors` converts others ({"eur": 1.1}); each
    unit in `split` gets its own column. Other cells become null, and with `whole` also those
    that say more, such as <5."""

    op: Literal["parse_numbers"] = "parse_numbers"
    unit: str | None = None
    factors: dict[str, float] = {}
    split: tuple[str, ...] = ()
    decimal: DecimalMark = "."
    m_is_million: bool = False
    whole: bool = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = train.column(self.column, "text")
        if self.unit is not None:
            return self
        found = train.db.values(
            f"""SELECT q.unit FROM (SELECT {self._quantity(str(text), train.has_only_ascii_letters(text))} AS q, n
                FROM (SELECT {text}, count(*) AS n FROM {train.rows(text)} GROUP BY 1))
            WHERE q.number IS NOT NULL GROUP BY 1 ORDER BY q.unit = '', sum(n) DESC, 1 LIMIT 1"""
        )
        if not found:
            raise Refusal(f"No cell of {self.column!r} holds a number.")
        return self.model_copy(update={"unit": units.canonical(found[0])})

    def apply(self, frame: Frame) -> Frame:
        apart = {unit: units.conversions(unit) for unit in self.split}
        others = [(f"{self.column}_{slug(unit)}", self._parsed(frame, each)) for unit, each in apart.items()]
        return frame.swap(self.column, [(self.column, self._parsed(frame, self._conversions())), *others])

    def as_written(self, frame: Frame) -> Column:
        """The numbers of the cells that are only parsed: read whole, and in the column's own unit."""
        same = {unit: each for unit, each in self._conversions().items() if each == (1, 0)}
        return self.model_copy(update={"whole": True})._parsed(frame, same)

    def _conversions(self) -> dict[str, tuple[float, float]]:
        main = {"": (1.0, 0.0), **units.conversions(self.unit or "")}
        for unit, factor in self.factors.items():
            main |= {spelling: (factor, 0.0) for spelling, each in units.conversions(unit).items() if each == (1, 0)}
        if "m" in main and not self.whole:
            # A recipe of the first release has `m` for cells such as `50 m2`.
            main = dict.fromkeys(("m2", "m3"), main["m"]) | main
        apart = {spelling for unit in self.split for spelling in units.conversions(unit)}
        return {spelling: each for spelling, each in main.items() if spelling not in apart}

    def _parsed(self, frame: Frame, conversions: dict[str, tuple[float, float]]) -> Column:
        text = frame.column(self.column, "text")
        quantity = partial(self._quantity, ascii_letters=frame.has_only_ascii_letters(text))
        return frame.parsed(text, lambda cell: value_sql(quantity(cell), conversions, self.whole), "float")

    def _quantity(self, text: str, ascii_letters: bool) -> str:
        return quantity_sql(text, self.decimal, self.m_is_million, self.whole, ascii_letters)

    def describe(self) -> str:
        if self.unit == "fraction":
            reading = _("Read the text as numbers as fractions")
        else:
            reading = (
                _("Read the text as numbers in {unit}", unit=repr(self.unit))
                if self.unit
                else _("Read the text as numbers")
            )
        if self.split:
            return _("{reading}; values in {units} get their own column.", reading=reading, units=listed(self.split))
        return f"{reading}."


class ParseSums(ParseNumbers):
    """Text whose terms add up ("1d 2h 30m", 5'7", "43:37:00") to one number in `unit`. Other cells become null.
    1:30 is minutes and seconds, unless `hours_first`."""

    op: Literal["parse_sums"] = "parse_sums"  # type: ignore[assignment]
    unit: str
    hours_first: bool = False

    def as_written(self, frame: Frame) -> Column:
        return self._parsed(frame, self._conversions())

    def _parsed(self, frame: Frame, conversions: dict[str, tuple[float, float]]) -> Column:
        text = frame.column(self.column, "text")
        return frame.parsed(text, lambda cell: sum_sql(cell, conversions, self.decimal, self.hours_first), "float")

    def describe(self) -> str:
        return _("Add up the terms of each cell, to one number in {unit}.", unit=repr(self.unit))


class ParseDates(ColumnStep):
    """Text to dates, in any usual spelling, or by a `pattern`: strptime's, "month" for Feb-2011, or "serial" for a
    spreadsheet's day numbers. `order` settles 03/04/24. `day_numbers` also reads those among written dates."""

    op: Literal["parse_dates"] = "parse_dates"
    order: DateOrder | None = None
    pattern: str | None = None
    with_time: bool = False
    first_year: int = DEFAULT_FIRST_YEAR
    day_numbers: DayNumbers | None = None

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, "text", *NUMERIC)
        kind: ColumnType = "datetime" if self.with_time else "date"

        def parse(text: str) -> str:
            if self.pattern == "serial":
                moment = day_number_sql(text)
            elif self.pattern == "month":
                first_day = f"if({matches(text, '[0-9]{4}.*')}, {text} || '-01', '01-' || {text})"
                moment = let("day_text", first_day, timestamp_sql("day_text", "dmy", self.first_year))
            elif self.pattern:
                moment = f"try_strptime({text}, {literal(self.pattern)})"
            else:
                moment = timestamp_sql(text, self.order, self.first_year)
            if self.day_numbers:
                numbered = day_number_sql(text, swapped=self.day_numbers == "swapped")
                moment = f"CASE WHEN {matches(text, DAY_NUMBER)} THEN {numbered} ELSE {moment} END"
            return f"({moment})::{SQL_TYPES[kind]}"

        return frame.put(self.column, frame.parsed(as_text(column), parse, kind))

    def describe(self) -> str:
        return {
            "dmy": _("Read the text as dates, day first."),
            "mdy": _("Read the text as dates, month first."),
            "ymd": _("Read the text as dates, year first."),
            None: _("Read the text as dates."),
        }[self.order]


class NumbersFromText(ParseNumbers):
    """As parse_numbers, for the features only."""

    op: Literal["numbers_from_text"] = "numbers_from_text"  # type: ignore[assignment]
    repairs: ClassVar[bool] = False

    def describe(self) -> str:
        return _("In the features, use the cells that can be read as numbers, and take the others as gaps.")


class SumsFromText(ParseSums, NumbersFromText):
    """As parse_sums, for the features only."""

    op: Literal["sums_from_text"] = "sums_from_text"  # type: ignore[assignment]
    repairs: ClassVar[bool] = False

    def describe(self) -> str:
        return NumbersFromText.describe(self)


class DatesFromText(ParseDates):
    """As parse_dates, for the features only."""

    op: Literal["dates_from_text"] = "dates_from_text"  # type: ignore[assignment]
    repairs: ClassVar[bool] = False

    def describe(self) -> str:
        return _("In the features, use the cells that can be read as dates, and take the others as gaps.")

"""Steps that give text its true type. Each is the format record of `values`, with the column that it reads."""

from functools import partial
from typing import Literal, Self

from datavet.db.frame import Column, Frame, as_text
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal, slug
from datavet.text.formatting import listed
from datavet.text.translation import _
from datavet.values.dates.format import DateFormat, offset_name
from datavet.values.numbers import units
from datavet.values.numbers.format import Conversions, QuantityFormat, UnitTable
from datavet.values.numbers.quantities import value_sql
from datavet.values.numbers.sums import sum_sql


class ParseNumbers(QuantityFormat, ColumnStep):
    """Text to numbers: currency, %, units, and k, million, lakh, crore. Known units are converted to `unit`
    (default: the commonest; "fraction" reads 12% as 0.12); `factors` converts others ({"eur": 1.1}); each
    unit in `split` gets its own column. Other cells become null, and unless `whole` is false, also those
    that say more, such as <5."""

    op: Literal["parse_numbers"] = "parse_numbers"
    fitted: UnitTable | None = None

    effect = "parses"

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = train.column(self.column, "text")
        if self.fitted:
            return self
        step = (
            self.model_copy(update={"unit": self._commonest_unit(train, text)})
            if self.has_units and self.unit is None
            else self
        )
        return step.model_copy(update={"fitted": step._table()})

    def _commonest_unit(self, train: Frame, text: Column) -> str:
        quantity = self.quantity_sql(str(text), self.words(), train.has_only_ascii_letters(text))
        found = train.db.values(
            f"""SELECT q.unit FROM (SELECT {quantity} AS q, n
                FROM (SELECT {text}, count(*) AS n FROM {train.rows(text)} GROUP BY 1))
            WHERE q.number IS NOT NULL GROUP BY 1 ORDER BY q.unit = '', sum(n) DESC, 1 LIMIT 1"""
        )
        if not found:
            raise Refusal(f"No cell of {self.column!r} holds a number.")
        return units.canonical(found[0])

    def _table(self) -> UnitTable:
        if self.fitted or not self.has_units:
            return self.fitted or UnitTable(conversions={})
        main = {"": (1.0, 0.0), **units.conversions(self.unit or "")}
        for unit, factor in self.factors.items():
            main |= {spelling: (factor, 0.0) for spelling, size in units.conversions(unit).items() if size == (1, 0)}
        split = {f"{self.column}_{slug(unit)}": units.conversions(unit) for unit in self.split}
        main = {
            spelling: size for spelling, size in main.items() if not any(spelling in other for other in split.values())
        }
        return self.words().model_copy(update={"conversions": main, "split": split})

    def apply(self, frame: Frame) -> Frame:
        table = self._table()
        columns = [(self.column, table.conversions), *table.split.items()]
        return frame.swap(self.column, [(name, self._parsed(frame, conversions)) for name, conversions in columns])

    def as_written(self, frame: Frame) -> Column:
        """The numbers of the cells that are only parsed: read whole, with their own sign, in the column's own unit."""
        same = {unit: size for unit, size in self._table().conversions.items() if size == (1, 0)}
        lossless = tuple(rewrite for rewrite in self.rewrites if not rewrite.assumes)
        return self.model_copy(update={"whole": True, "rewrites": lossless})._parsed(frame, same)

    def _parsed(self, frame: Frame, conversions: Conversions) -> Column:
        text = frame.column(self.column, "text")
        if not self.has_units:
            kind: ColumnType = "integer" if self.integer else "float"
            return frame.parsed(text, partial(self.sql, sql_type=SQL_TYPES[kind]), kind)
        quantity = partial(self.quantity_sql, table=self._table(), ascii_letters=frame.has_only_ascii_letters(text))
        return frame.parsed(text, lambda cell: value_sql(quantity(cell), conversions, self.whole), "float")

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
        return self._parsed(frame, self._table().conversions)

    def _parsed(self, frame: Frame, conversions: Conversions) -> Column:
        text = frame.column(self.column, "text")
        return frame.parsed(text, lambda cell: sum_sql(cell, conversions, self.decimal, self.hours_first), "float")

    def describe(self) -> str:
        return _("Add up the terms of each cell, to one number in {unit}.", unit=repr(self.unit))


class ParseDates(DateFormat, ColumnStep):
    """Text to dates, in any usual spelling, or by a `pattern`: strptime's, "month" for Feb-2011, "minguo" for
    Taiwan's 1081215, or "serial" for a spreadsheet's day numbers. `order` settles 03/04/24. `day_numbers` also reads
    those among written dates."""

    op: Literal["parse_dates"] = "parse_dates"

    effect = "parses"

    def apply(self, frame: Frame) -> Frame:
        text = as_text(frame.column(self.column, "text", *NUMERIC))
        made = [
            (self.column, frame.parsed(text, lambda cell: f"({self.sql(cell)})::{SQL_TYPES[self.type]}", self.type))
        ]
        if self.zone == "local":
            offset = frame.parsed(text, lambda cell: f"({self.offset_sql(cell)})::BIGINT", "integer")
            made.append((offset_name(self.column), offset))
        return frame.swap(self.column, made)

    def describe(self) -> str:
        sentence = {
            "dmy": _("Read the text as dates, day first."),
            "mdy": _("Read the text as dates, month first."),
            "ymd": _("Read the text as dates, year first."),
            None: _("Read the text as dates."),
        }[self.order]
        if self.zone != "local":
            return sentence
        name = repr(offset_name(self.column))
        return f"{sentence} {_('Times become UTC, and {name} keeps their offset in minutes.', name=name)}"


class NumbersFromText(ParseNumbers):
    """As parse_numbers, for the features only."""

    op: Literal["numbers_from_text"] = "numbers_from_text"  # type: ignore[assignment]

    repairs = False

    def describe(self) -> str:
        return _("In the features, use the cells that can be read as numbers, and take the others as gaps.")


class SumsFromText(ParseSums, NumbersFromText):
    """As parse_sums, for the features only."""

    op: Literal["sums_from_text"] = "sums_from_text"  # type: ignore[assignment]

    repairs = False

    def describe(self) -> str:
        return NumbersFromText.describe(self)


class DatesFromText(ParseDates):
    """As parse_dates, for the features only."""

    op: Literal["dates_from_text"] = "dates_from_text"  # type: ignore[assignment]

    repairs = False

    def describe(self) -> str:
        return _("In the features, use the cells that can be read as dates, and take the others as gaps.")

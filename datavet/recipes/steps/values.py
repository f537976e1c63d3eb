"""Steps that correct numbers and codes, or compute a column."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, model_validator

from datavet.db.frame import Column, Frame, computed
from datavet.db.names import RESERVED, match_name, tidy
from datavet.db.sql import literal, literals
from datavet.db.types import CALENDAR, NUMERIC, SQL_TYPES
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Step
from datavet.text.formatting import figure, listed, shown
from datavet.text.translation import N_, _


class Bounded(ColumnStep):
    below: float | None = None
    above: float | None = None

    def beyond_sql(self, column: Column) -> list[str]:
        bounds = (("<", self.below), (">", self.above))
        return [f"{column} {sign} {literal(bound)}" for sign, bound in bounds if bound is not None]

    def beyond_words(self) -> list[str]:
        bounds = ((N_("values below {bound}"), self.below), (N_("values above {bound}"), self.above))
        return [_(side, bound=figure(bound)) for side, bound in bounds if bound is not None]


class CodesToNull(Bounded):
    """Turn `codes` (any case), and numbers `below` or `above` a bound, into nulls."""

    op: Literal["codes_to_null"] = "codes_to_null"
    codes: tuple[int | float | str, ...] = ()

    effect = "rewrites"

    @model_validator(mode="after")
    def _has_effect(self) -> Self:
        if not self.codes and not self.beyond_words():
            raise ValueError("give codes, below or above")
        return self

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, *(NUMERIC if self.beyond_words() else ()))
        tests = self.beyond_sql(column)
        if self.codes and column.type == "text":
            tests.append(f"lower({column}) IN ({literals(str(code).strip().lower() for code in self.codes)})")
        elif self.codes:
            kind = "DOUBLE" if column.type in NUMERIC else SQL_TYPES[column.type]
            codes = [f"try_cast({literal(str(code))} AS {kind})" for code in self.codes]
            if None in frame.db.row(f"SELECT {', '.join(codes)}"):
                raise Refusal(f"{self.column!r} is {column.type}, so the codes must be too.")
            tests.append(f"{column} IN ({', '.join(codes)})")
        return frame.put(self.column, computed(f"if({' OR '.join(tests)}, NULL, {column})", column.type, column))

    def describe(self) -> str:
        return _("Treat {values} as missing.", values=listed([*map(shown, self.codes), *self.beyond_words()]))


class Rescale(Bounded):
    """value * `factor` + `offset`, for all numbers or those `below` or `above` a bound: converts a stray unit."""

    op: Literal["rescale"] = "rescale"
    factor: float
    offset: float = 0

    effect = "rewrites"

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, *NUMERIC)
        converted = f"printf('%.15g', {column} * {literal(self.factor)} + {literal(self.offset)})::DOUBLE"
        sql = f"if({' OR '.join(self.beyond_sql(column)) or 'true'}, {converted}, {column}::DOUBLE)"
        return frame.put(self.column, computed(sql, "float", column))

    def describe(self) -> str:
        values = listed(self.beyond_words()) or _("all values")
        return _conversion(values, self.factor, self.offset)


class MendRange(ColumnStep):
    """Numbers from `low` to `high` become value * `factor` + `offset`, or null without a factor: mends slips."""

    op: Literal["mend_range"] = "mend_range"
    low: float
    high: float
    factor: float | None = None
    offset: float = 0

    effect = "rewrites"

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low > self.high:
            raise ValueError("low must not exceed high")
        return self

    def covers_sql(self, column: Column) -> str:
        # Cast from text, since a long decimal literal may be rounded to the next double.
        return f"{column}::DOUBLE BETWEEN '{self.low!r}'::DOUBLE AND '{self.high!r}'::DOUBLE"

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, *NUMERIC)
        mended = "NULL"
        if self.factor is not None:
            number = f"printf('%.15g', {column}::DOUBLE * {literal(self.factor)} + {literal(self.offset)})::DOUBLE"
            mended = f"try_cast({number} AS {SQL_TYPES[column.type]})"
        return frame.put(
            self.column, computed(f"if({self.covers_sql(column)}, {mended}, {column})", column.type, column)
        )

    def describe(self) -> str:
        values = figure(self.low)
        if self.low < self.high:
            values = _("values from {low} to {high}", low=values, high=figure(self.high))
        if self.factor is None:
            return _("Treat {values} as missing.", values=values)
        return _conversion(values, self.factor, self.offset)


def _conversion(values: str, factor: float, offset: float) -> str:
    if offset:
        return _(
            "Multiply {values} by {factor} and add {offset}.",
            values=values,
            factor=figure(factor),
            offset=figure(offset),
        )
    return _("Multiply {values} by {factor}.", values=values, factor=figure(factor))


def new_name(frame: Frame, name: str) -> str:
    if not tidy(name) or name.lower() in RESERVED or match_name(name, frame.columns):
        raise Refusal(f"The name {name!r} is empty or taken. Choose another.")
    return tidy(name)


class Derive(Step):
    """A new column `name` = `left` `operator` `right`; each side is a column or a number. Two dates
    subtract to days. Division by zero gives null."""

    op: Literal["derive"] = "derive"
    name: str
    left: float | str
    operator: Literal["+", "-", "*", "/"]
    right: float | str

    effect = "adds"
    column_fields = ("left", "right")

    def apply(self, frame: Frame) -> Frame:
        columns = {name: frame.column(name, *NUMERIC, *CALENDAR) for name in self.inputs()}
        if not columns:
            raise Refusal("One side must be a column.")
        left, right = (columns[side] if isinstance(side, str) else literal(side) for side in (self.left, self.right))
        dated = [column for column in columns.values() if column.type in CALENDAR]
        if dated and (len(dated) < 2 or self.operator != "-"):
            raise Refusal("A date can only be subtracted from another date.")
        sql = f"(epoch({left}) - epoch({right})) / 86400" if dated else f"{left}::DOUBLE {self.operator} {right}"
        result = computed(f"CASE WHEN isfinite({sql}) THEN {sql} END", "float", *columns.values())
        name = new_name(frame, self.name)
        return frame.put(name, replace(result, origin=name))

    def describe(self) -> str:
        return _(
            "Add {name} = {left} {operator} {right}.",
            name=repr(self.name),
            left=shown(self.left),
            operator=self.operator,
            right=shown(self.right),
        )


class Rename(ColumnStep):
    """Give the column a new `name`."""

    op: Literal["rename"] = "rename"
    name: str = Field(min_length=1)

    effect = "renames"

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column)
        return frame.swap(self.column, [(new_name(frame.swap(self.column, []), self.name), column)])

    def describe(self) -> str:
        return _("Rename it to {name}.", name=repr(self.name))

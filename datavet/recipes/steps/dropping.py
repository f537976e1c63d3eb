"""Steps that leave rows or columns out."""

from typing import Literal, Self

from pydantic import Field, model_validator

from datavet.db.frame import COPY, Frame
from datavet.db.sql import literal
from datavet.db.types import NUMERIC, SQL_TYPES
from datavet.errors import Refusal
from datavet.recipes.steps.base import Step
from datavet.text.formatting import listed, shown
from datavet.text.translation import _


class DropRows(Step):
    """Drop exact repeats (`where`: "duplicate"), or rows whose `column` is "missing" or compares with `value`.
    Later files keep all their rows."""

    op: Literal["drop_rows"] = "drop_rows"
    where: Literal["duplicate", "missing", "=", "!=", "<", "<=", ">", ">="]
    column: str | None = None
    value: int | float | str | None = None

    effect = "drops rows"
    column_fields = ("column",)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.column is None) != (self.where == "duplicate"):
            raise ValueError("give a column, except with 'duplicate'")
        if (self.value is None) != (self.where in ("duplicate", "missing")):
            raise ValueError("give a value with a comparison, and only then")
        return self

    def apply(self, frame: Frame) -> Frame:
        if self.column is None:
            return frame.where(f"NOT {COPY}", COPY)
        column = frame.column(self.column)
        if self.where == "missing":
            return frame.where(f"{column} IS NOT NULL", column)
        kind = "DOUBLE" if column.type in NUMERIC else SQL_TYPES[column.type]
        value = f"try_cast({literal(str(self.value))} AS {kind})"
        if frame.db.value(f"SELECT {value} IS NULL"):
            raise Refusal(f"{self.column!r} is {column.type}, and {self.value!r} is not.")
        return frame.where(f"({column} {self.where} {value}) IS NOT TRUE", column)

    def describe(self) -> str:
        if self.column is None:
            return _("Drop the repeats, keeping the first of each.")
        if self.where == "missing":
            return _("Drop the rows where {column} is missing.", column=repr(self.column))
        return _(
            "Drop the rows where {column} {where} {value}.",
            column=repr(self.column),
            where=self.where,
            value=shown(self.value),
        )


class DropColumns(Step):
    """Leave `columns` out of the features. They stay in the clean table."""

    op: Literal["drop_columns"] = "drop_columns"
    columns: tuple[str, ...] = Field(min_length=1)

    effect = "drops columns"
    repairs = False
    column_fields = ("columns",)

    def apply(self, frame: Frame) -> Frame:
        dropped = {frame.name(name) for name in self.columns}
        return frame.only(name for name in frame.columns if name not in dropped)

    def describe(self) -> str:
        return _("Leave {columns} out of the features.", columns=listed(map(repr, self.columns)))

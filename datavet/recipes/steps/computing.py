"""Steps that compute a cell from the other cells of its row."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, field_validator

from datavet.db.expressions import parse_expression
from datavet.db.frame import Frame, as_text, computed
from datavet.db.sql import lookup, trimmed
from datavet.db.types import NUMERIC
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal, Step
from datavet.recipes.steps.values import new_name
from datavet.text.formatting import figure, listed, shown
from datavet.text.translation import _


class Computed(Step):
    expression: str

    @field_validator("expression")
    @classmethod
    def _is_an_expression(cls, expression: str) -> str:
        try:
            parse_expression(expression)
        except Refusal as refusal:
            raise ValueError(str(refusal).rstrip(".")) from None
        return expression

    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*super().inputs(), *parse_expression(self.expression).names]))

    def with_names_of(self, frame: Frame) -> Self:
        for name in parse_expression(self.expression).names:
            if (exact := frame.name(name)) != name:
                raise Refusal(f"Spell {name!r} as the table does: {exact!r}.")
        return super().with_names_of(frame)


class Compute(Computed):
    """A new column `name` from an SQL `expression` on the row's cells, such as `round("price" / "area")`. It is null
    where the expression fails."""

    op: Literal["compute"] = "compute"
    name: str = Field(min_length=1)
    part_of: str | None = None
    """The column whose part it counts as, so that the keys of findings about it name a column of the file."""

    effect = "adds"
    column_fields = ("part_of",)

    def apply(self, frame: Frame) -> Frame:
        name = new_name(frame, self.name)
        origin = frame.column(self.part_of).origin if self.part_of else name
        return frame.put(name, replace(parse_expression(self.expression).over(frame), origin=origin))

    def describe(self) -> str:
        return _("Add {name} = {expression}.", name=repr(self.name), expression=" ".join(self.expression.split()))


class Recompute(Computed, ColumnStep):
    """Replace the cells of `column` with an SQL `expression` on the row's cells, such as
    `if("year" < 100, "year" + 1900, "year")`."""

    op: Literal["recompute"] = "recompute"

    effect = "rewrites"

    def fit(self, train: Frame, goal: Goal) -> Self:
        _check_reads_no_target(self, goal)
        return self

    def apply(self, frame: Frame) -> Frame:
        new = parse_expression(self.expression).over(frame)
        return frame.put(self.column, replace(new, origin=frame.column(self.column).origin))

    def describe(self) -> str:
        return _("Replace each cell with {expression}.", expression=" ".join(self.expression.split()))


class ConvertUnits(ColumnStep):
    """Multiply each number by the factor for the unit that the column `by` names in its row, in any case:
    `factors` is such as {"kg": 1, "lb": 0.4536}. A number whose unit has no factor becomes null, and one whose unit is
    null stays. `unit` names the result's."""

    op: Literal["convert_units"] = "convert_units"
    by: str
    factors: dict[str, float] = Field(min_length=1)
    unit: str = ""

    effect = "rewrites"
    column_fields = ("column", "by")

    @field_validator("factors")
    @classmethod
    def _are_positive(cls, factors: dict[str, float]) -> dict[str, float]:
        if min(factors.values()) <= 0:
            raise ValueError("each factor must be above 0")
        return factors

    def fit(self, train: Frame, goal: Goal) -> Self:
        _check_reads_no_target(self, goal)
        return self

    def apply(self, frame: Frame) -> Frame:
        column, unit = frame.column(self.column, *NUMERIC), as_text(frame.column(self.by))
        factors = {name.strip().lower(): factor for name, factor in self.factors.items()}
        factor = lookup(f"lower({trimmed(str(unit))})", factors, "DOUBLE")
        converted = f"printf('%.15g', {column} * {factor})::DOUBLE"
        return frame.put(
            self.column, computed(f"if({unit} IS NULL, {column}::DOUBLE, {converted})", "float", column, unit)
        )

    def describe(self) -> str:
        factors = listed((f"{shown(name)} × {figure(factor)}" for name, factor in self.factors.items()), 30)
        return _(
            "Convert to {unit} by the unit in {by}: {factors}. A number in any other unit becomes a gap.",
            unit=repr(self.unit) if self.unit else _("one unit"),
            by=repr(self.by),
            factors=factors,
        )


def _check_reads_no_target(step: ColumnStep, goal: Goal) -> None:
    if goal.target in step.inputs() and step.column != goal.target:
        raise Refusal(f"{goal.target!r} is the target, and no other column may be computed from it.")

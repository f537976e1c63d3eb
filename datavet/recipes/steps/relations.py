"""Steps that repair a cell from the other cells of its row."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import literal, literals
from datavet.db.types import NUMERIC, SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.meaning.relations.records import Relation, Term
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.text.translation import _


class SwapColumns(ColumnStep):
    """Exchange the cells of `column` and `other` in rows where each fits only the other's column. `usual` and
    `other_usual` are each column's [lowest, highest] number, or its labels."""

    op: Literal["swap_columns"] = "swap_columns"
    other: str
    usual: tuple[float, float] | tuple[str, ...] = Field(min_length=1)
    other_usual: tuple[float, float] | tuple[str, ...] = Field(min_length=1)

    effect = "rewrites"
    column_fields = ("column", "other")

    @model_validator(mode="after")
    def _has_two_alike(self) -> Self:
        if self.column == self.other or isinstance(self.usual[0], str) != isinstance(self.other_usual[0], str):
            raise ValueError("give two columns, and either two ranges or two lists of labels")
        return self

    def fit(self, train: Frame, goal: Goal) -> Self:
        _check_lacks_the_target(self, goal)
        return self

    def is_swapped(self, frame: Frame) -> Column:
        first, second = self._columns(frame)
        as_they_are = f"{_fits(first, self.usual)} AND {_fits(second, self.other_usual)}"
        changed = f"{_fits(second, self.usual)} AND {_fits(first, self.other_usual)}"
        return computed(f"coalesce({changed} AND NOT ({as_they_are}), false)", "boolean", first, second)

    def apply(self, frame: Frame) -> Frame:
        (first, second), is_swapped = self._columns(frame), self.is_swapped(frame)
        kind: ColumnType = first.type if first.type == second.type else "float"
        for name, own, other in ((self.column, first, second), (self.other, second, first)):
            frame = frame.put(
                name, computed(f"if({is_swapped}, {other}, {own})::{SQL_TYPES[kind]}", kind, own, other, is_swapped)
            )
        return frame

    def _columns(self, frame: Frame) -> tuple[Column, Column]:
        types: tuple[ColumnType, ...] = ("text",) if isinstance(self.usual[0], str) else NUMERIC
        return frame.column(self.column, *types), frame.column(self.other, *types)

    def describe(self) -> str:
        return _(
            "Exchange {column} and {other} in the rows where each holds a value of the other.",
            column=repr(self.column),
            other=repr(self.other),
        )


def _fits(cell: Column, usual: tuple[float, float] | tuple[str, ...]) -> str:
    if isinstance(usual[0], str):
        return f"{cell} IN ({literals(usual)})"
    return f"{cell} BETWEEN {literal(usual[0])} AND {literal(usual[1])}"


class FillFromFormula(ColumnStep):
    """Fill the gaps with the sum of `terms` and `constant`, rounded to `decimals`. A term is {weight, factors:
    [{column, power}]}."""

    op: Literal["fill_from_formula"] = "fill_from_formula"
    terms: tuple[Term, ...] = Field(min_length=1)
    constant: float = 0
    decimals: int | None = Field(default=None, ge=-15, le=15)

    effect = "rewrites"

    @classmethod
    def of(cls, relation: Relation, unit: float) -> Self:
        """The step that fills a relation's column, to the digits of that `unit`."""
        decimals = next((digits for digits in range(10) if math.isclose(unit, round(unit, digits))), None)
        return cls(
            column=relation.column,
            terms=relation.terms,
            constant=relation.constant,
            decimals=decimals if unit else None,
        )

    @property
    def _relation(self) -> Relation:
        return Relation(column=self.column, terms=self.terms, constant=self.constant)

    def inputs(self) -> tuple[str, ...]:
        return self._relation.columns

    def with_names_of(self, frame: Frame) -> Self:
        terms = tuple(
            Term(
                weight=term.weight,
                factors=tuple(
                    factor.model_copy(update={"column": frame.name(factor.column)}) for factor in term.factors
                ),
            )
            for term in self.terms
        )
        return self.model_copy(update={"column": frame.name(self.column), "terms": terms})

    def fit(self, train: Frame, goal: Goal) -> Self:
        _check_lacks_the_target(self, goal)
        return self

    def apply(self, frame: Frame) -> Frame:
        columns = {name: frame.column(name, *NUMERIC) for name in self.inputs()}
        cell, relation = columns[self.column], self._relation
        value = relation.expected(relation.in_sql({name: str(column) for name, column in columns.items()})).text
        rounded = value if self.decimals is None else f"round({value}, {self.decimals})"
        filled = f"CASE WHEN isfinite({value}) THEN try_cast({rounded} AS {SQL_TYPES[cell.type]}) END"
        return frame.put(self.column, computed(f"coalesce({cell}, {filled})", cell.type, *columns.values()))

    def describe(self) -> str:
        return _("Fill the gaps with {formula}.", formula=self._relation.formula())


def _check_lacks_the_target(step: ColumnStep, goal: Goal) -> None:
    if goal.target in step.inputs():
        raise Refusal(f"{goal.target!r} is the target. It neither repairs a column nor is repaired by one.")

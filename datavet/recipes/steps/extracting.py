"""The step that takes a part of a text into a new column."""

import re
from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from datavet.db.frame import Frame, as_text
from datavet.db.sql import let, literal, matches, trimmed
from datavet.db.types import NUMERIC
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.recipes.steps.values import new_name
from datavet.text.translation import _
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.format import UnitTable
from datavet.values.numbers.quantities import quantity_sql, value_sql

MOST_GROUPS = 4


class Extract(ColumnStep):
    """A new column `name` with what the groups (up to four) of the RE2 `pattern` match in each cell, in any case;
    null without a match. `number` reads that as a number in `unit`. `add_up` sums every match. A cell without a
    match is 0 if it matches `zero_in` whole. A bare number takes the suffix of what `upper_end` extracts (40-60K),
    unless it would then exceed that."""

    op: Literal["extract"] = "extract"
    name: str = Field(min_length=1)
    pattern: str
    number: bool = False
    unit: str = ""
    decimal: DecimalMark = "."
    m_is_million: bool = False
    add_up: bool = False
    zero_in: str | None = None
    upper_end: str | None = None
    fitted: UnitTable | None = None

    effect = "adds"

    @model_validator(mode="after")
    def _has_a_group(self) -> Self:
        if not re.search(r"(?<!\\)\((?!\?[^P])", self.pattern):
            raise ValueError("put brackets around the part of the pattern to extract")
        if (self.add_up or self.zero_in or self.unit) and not self.number:
            raise ValueError("unit, add_up and zero_in need number: true")
        return self

    def fit(self, train: Frame, goal: Goal) -> Self:
        return self.model_copy(update={"fitted": self._table()})

    def _table(self) -> UnitTable:
        if self.fitted or not self.number:
            return self.fitted or UnitTable(conversions={})
        # A number without a unit may be in any, unless the unit has only one size.
        bare = {} if units.has_others(self.unit) and self.unit != "%" else {"": (1.0, 0.0)}
        magnitudes = units.magnitudes(self.m_is_million, cr_is_crore=self.unit in ("", "₹"))
        return UnitTable(conversions=bare | units.conversions(self.unit), magnitudes=magnitudes)

    def apply(self, frame: Frame) -> Frame:
        source = as_text(frame.column(self.column, "text", *NUMERIC))
        if self.number:
            part = frame.parsed(
                source, partial(self._number, ascii_letters=frame.has_only_ascii_letters(source)), "float"
            )
        else:
            part = frame.parsed(source, self._text, "text")
        last = [name for name, column in frame.columns.items() if column.origin == source.origin][-1]
        return frame.swap(last, [(last, frame.columns[last]), (new_name(frame, self.name), part)])

    def _text(self, cell: str, pattern: str | None = None) -> str:
        groups = (
            f"regexp_extract({cell}, {literal(pattern or self.pattern)}, {at + 1}, 'i')" for at in range(MOST_GROUPS)
        )
        return let("part", " || ".join(groups), f"nullif({trimmed('part')}, '')")

    def _number(self, cell: str, ascii_letters: bool) -> str:
        table = self._table()
        quantity = quantity_sql("found", self.decimal, table.magnitudes, whole=True, ascii_letters=ascii_letters)
        value = value_sql(quantity, table.conversions, whole=True)
        if self.add_up:
            every = f"regexp_extract_all({cell}, {literal(self.pattern)}, 1, 'i')"
            number = f"list_sum(list_transform({every}, lambda found: {value}))"
        elif self.upper_end:
            suffix = f"if({matches('ends[1]', '.*[0-9]')}, regexp_extract(ends[2], '[^0-9]*$'), '')"
            readings = f"list_transform([ends[1] || {suffix}, ends[2], ends[1]], lambda found: {value})"
            chosen = let("sizes", readings, "if(sizes[1] <= sizes[2], sizes[1], sizes[3])")
            number = let("ends", f"[{self._text(cell)}, {self._text(cell, self.upper_end)}]", chosen)
        else:
            number = let("found", self._text(cell), value)
        if self.zero_in:
            return f"coalesce({number}, CASE WHEN {matches(f'lower({cell})', self.zero_in)} THEN 0 END)"
        return number

    def describe(self) -> str:
        if self.number and self.unit:
            return _("Add {name}, a number in {unit} from the text.", name=repr(self.name), unit=repr(self.unit))
        if self.number:
            return _("Add {name}, a number from the text.", name=repr(self.name))
        return _("Add {name}, a part of the text.", name=repr(self.name))

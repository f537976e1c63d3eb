"""Reading the columns of a block: by a cast, or by the claim that `values` makes and the policy takes."""

import re
from dataclasses import replace
from typing import Any

from datavet.db.types import ColumnType
from datavet.tables.casts import Cast, casts
from datavet.tables.columns import ColumnProfile, ColumnReading
from datavet.tables.measuring import measured
from datavet.tables.policy import Policy
from datavet.tables.spellings import Block
from datavet.text.messages import joined
from datavet.text.translation import _
from datavet.values.cells import DistinctCells
from datavet.values.claims import Reading
from datavet.values.conventions import Conventions
from datavet.values.dates.format import DateFormat
from datavet.values.dates.infer import infer_dates
from datavet.values.formats import ColumnFormat
from datavet.values.missing.marks import mark_among_values, null_words_as_labels
from datavet.values.missing.words import INFINITIES, NULL_WORDS, ZERO_WORDS
from datavet.values.numbers.format import NumberFormat
from datavet.values.numbers.grammar import CURRENCY
from datavet.values.numbers.infer import infer_numbers

MAY_BE_A_VALUE = re.compile(rf"(?:[^\W\d]{{1,10}}\W{{1,2}}){{0,2}}\W{{0,3}}(?:{CURRENCY}\W?)?\d.{{0,60}}")
"""A cell that opens with a digit, but for a currency, a weekday or a month."""
SCREENED_SHARE = 0.3


def read_block(block: Block, conventions: Conventions, policy: Policy) -> list[ColumnProfile]:
    """Return the profile of each column of the block."""
    reader = _BlockReader(block, conventions, policy)
    without_twins = {col for col, cast in reader.casts.items() if cast.has_no_twins}
    profiles = measured(block, reader.first_readings(), without_twins)
    if again := reader.second_readings(profiles):
        profiles |= measured(block, again)
    chosen = {
        col: form
        for col, read in profiles.items()
        if (form := policy.choice(read.name).format_of(read, reader.text_format(col))) != read.format
    }
    kept = measured(block, {col: ColumnReading(format=form) for col, form in chosen.items()})
    for col, as_text in kept.items():
        counts = as_text.model_dump(include={"missing", "distinct", "min", "max"})
        changes: dict[str, Any] = {
            "format": as_text.format,
            "plain": False,
            "remark": None,
            "undone": profiles[col].format,
        }
        if policy.choice(as_text.name).holds_labels:
            changes |= {"shows_decimal": None, "shows_order": None}
        profiles[col] = profiles[col].model_copy(update=counts | changes)
    return list(profiles.values())


def cast_format(kind: ColumnType) -> ColumnFormat:
    """Return the format of a column that needed no parsing. A later file's column may."""
    if kind in ("integer", "float"):
        return ColumnFormat(type=kind, numbers=NumberFormat())
    return ColumnFormat(type=kind, dates=None if kind == "boolean" else DateFormat(with_time=kind == "datetime"))


class _BlockReader:
    def __init__(self, block: Block, conventions: Conventions, policy: Policy) -> None:
        self.block, self.conventions, self.policy = block, conventions, policy
        self.cols = [col for col, name in enumerate(block.names) if name not in block.cells.verbatim]
        self.casts = {col: cast for col, cast in casts(block).items() if col in self.cols}

    def first_readings(self) -> dict[int, ColumnReading]:
        block = self.block
        readings = {
            col: ColumnReading(format=self.text_format(col), verbatim=name in block.cells.verbatim)
            for col, name in enumerate(block.names)
        }
        cast = {col: self._cast(col, found) for col, found in self.casts.items() if self._needs_no_claim(col, found)}
        doubtful = [col for col in self.cols if col not in cast and (col in self.casts or self._may_hold_values(col))]
        inferred = {col: self._inferred(col, cells) for col, cells in block.distinct_cells(doubtful).items()}
        return readings | cast | inferred

    def second_readings(self, profiles: dict[int, ColumnProfile]) -> dict[int, ColumnReading]:
        """The readings that all the cells overturn: some do not fit, or two decimals would become one."""
        readings = {
            col: ColumnReading(format=self.text_format(col), numbers=read.numbers, dates=read.dates)
            for col, read in profiles.items()
            if read.unreadable.cells
        }
        merging = [
            col for col, read in profiles.items() if read.type == "float" and read.plain and read.respelled.cells
        ]
        for col, cells in self.block.distinct_cells(merging).items():
            twins = dict.fromkeys(map(str.strip, profiles[col].respelled.examples), 1)
            if (found := self._inferred(col, replace(cells, counts={**twins, **cells.counts}))).type == "text":
                readings[col] = found
        return readings

    def text_format(self, col: int) -> ColumnFormat:
        """A source with real nulls needs no word for them."""
        if self.block.cells.has_nulls:
            return ColumnFormat(type="text")
        labels = null_words_as_labels(self.block.samples[col])
        return ColumnFormat(type="text", null_words=tuple(sorted(NULL_WORDS)), labels=labels)

    def _needs_no_claim(self, col: int, cast: Cast) -> bool:
        may_be_values = any(gap.lower() in ZERO_WORDS | INFINITIES for gap in self.block.gaps[col])
        return cast.is_certain and (cast.type == "boolean" or not may_be_values)

    def _cast(self, col: int, cast: Cast) -> ColumnReading:
        shows_point = cast.type == "float" and not self.block.is_native(col)
        return ColumnReading(
            format=cast_format(cast.type), plain=cast.type != "boolean", shows_decimal="." if shows_point else None
        )

    def _may_hold_values(self, col: int) -> bool:
        sample = self.block.samples[col]
        return bool(sample) and sum(map(bool, map(MAY_BE_A_VALUE.fullmatch, sample))) >= SCREENED_SHARE * len(sample)

    def _inferred(self, col: int, cells: DistinctCells) -> ColumnReading:
        conventions = self.policy.choice(cells.name).over(self.conventions)
        numbers = infer_numbers(cells, conventions)
        dates = infer_dates(cells, conventions) if not numbers or numbers.is_ruled_out else None
        claim: Reading[Any] | None = dates or numbers
        form = None
        if numbers and self.policy.takes(numbers):
            bare = NumberFormat(**{field: getattr(numbers.value, field) for field in NumberFormat.model_fields})
            form = ColumnFormat(type="integer" if numbers.value.integer else "float", numbers=bare)
        elif dates and self.policy.takes_dates(dates):
            form = ColumnFormat(type=dates.value.type, dates=dates.value)
        if form and not self._has_only_marks_besides(col, cells):
            form = None
        is_cast = col in self.casts and (not numbers or numbers.value.decimal == ".")
        return ColumnReading(
            format=form or self.text_format(col),
            plain=bool(form) and is_cast,
            numbers=numbers,
            dates=dates,
            remark=claim and _remark(claim, form, is_cast),
            shows_decimal=numbers.value.decimal if numbers and numbers.shows_convention else None,
            shows_order=dates.value.order if dates and dates.shows_convention else None,
            follows_others=bool(claim and claim.follows_others),
        )

    def _has_only_marks_besides(self, col: int, cells: DistinctCells) -> bool:
        """Whether the policy takes every cell that is no value for a gap. A word, as `unknown`, is left to a rule."""
        marks = self.block.gaps[col]
        has_words = any(cell not in cells.values and cell not in marks for cell in cells.counts)
        return not has_words and all(self.policy.takes(mark_among_values(mark, cells.values)) for mark in marks)


def _remark(claim: Reading[Any], form: ColumnFormat | None, is_cast: bool) -> str | None:
    if not form:
        if claim.certainty == "proven":
            return None
        advice = _("Set {option}.", option=claim.option) if claim.option else ""
        return joined([_("Kept as text."), claim.evidence, advice])
    if is_cast and not claim.option:
        return None
    how = form.numbers.describe_numbers() if form.numbers else form.dates.describe_dates() if form.dates else ""
    advice = _("If that is wrong, set {option}.", option=claim.option) if claim.option else ""
    return joined([how, claim.evidence, advice])

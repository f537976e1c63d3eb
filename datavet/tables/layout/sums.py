"""Comparing a row's numbers with the sum or mean of other rows, in a table of any length.

DuckDB adds up each block of rows between given lines. Sums over runs of blocks then need no further query.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from datavet.db.sql import contains, let, literal, literals, trimmed
from datavet.tables.layout.grid_editor import GridEditor
from datavet.values.conventions import DecimalMark
from datavet.values.numbers.grammar import digits_pattern, digits_sql
from datavet.values.rewrites import narrowed_sql

MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)
ROUNDING_OF_WHOLE_NUMBERS = 0.01
ROUNDING_OF_DECIMALS = 0.05
"""The most that rounding may explain, as a share of the total. Whole numbers may be counts, which are exact."""
FLOAT_ERROR = 1e-9
LARGEST = 1e100
MOST_DECIMALS = 15

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Agreement:
    """How well one row's numbers agree with a run of other rows."""

    numbers: int
    """The columns in which the row has a number. Zeros count only if it has no other number."""
    agreeing: int
    """Those of them in which it is the sum, or mean, of the run."""
    digits: int
    """The significant digits of the agreeing numbers. The more there are, the less chance can explain."""
    rows: int
    """The rows of the run that add something to an agreeing column."""


class BlockSums:
    """The sums of `columns` in blocks of rows, which start at the lines `cuts`.

    Cells are read with both decimal marks, since the table's own is not yet known. Arrays have the axes block,
    decimal mark and column.
    """

    def __init__(self, editor: GridEditor, columns: Sequence[int], cuts: Collection[int]) -> None:
        self.starts = sorted({0, *cuts})
        self._blocks = {line: block for block, line in enumerate(self.starts)}
        parts = np.zeros((len(self.starts), len(MARKS), len(columns), 4))
        for start, *figures in editor.db.rows(_block_query(editor, columns, self.starts)):
            parts[self._blocks[start]] = np.nan_to_num(np.array(figures, dtype=float)).reshape(parts.shape[1:])
        self._parts = parts[..., :3]
        self._unit = 10.0 ** -parts[..., 3]

    def block(self, line: int) -> int:
        """Return the block that starts on a line that was among the cuts."""
        return self._blocks[line]

    def running(self, without: Collection[int]) -> Floats:
        """Return the running sum, count and count of non-zeros before each block, leaving some blocks out."""
        parts = self._parts.copy()
        parts[list(without)] = 0
        return np.concatenate([np.zeros_like(parts[:1]), parts.cumsum(axis=0)])

    def compare(self, block: int, runs: Floats, mean: bool = False) -> list[Agreement]:
        """Return how the block's one row agrees with each of `runs`, which are differences of `running` sums.

        The row and the terms may both have been rounded to the decimals that they show.
        """
        value, unit = self._parts[block, ..., 0], self._unit[block]
        term_unit = np.minimum(unit, self._unit[max(0, block - 1) : block + 2].min(axis=0))
        total, count, non_zero = runs[..., 0], runs[..., 1], runs[..., 2]
        expected = total / np.maximum(count, 1) if mean else total
        rounding = unit / 2 + term_unit * (0.5 if mean else np.sqrt(count))
        share = np.where((term_unit < 1) | mean, ROUNDING_OF_DECIMALS, ROUNDING_OF_WHOLE_NUMBERS)
        allowed = np.minimum(np.where(count > 1, rounding, 0), share * abs(value)) + FLOAT_ERROR * abs(value)
        telling = value != 0 if value.any() else self._parts[block, ..., 1] > 0
        agrees = telling & (abs(expected - value) <= allowed)
        digits = np.floor(np.log10(np.maximum(abs(value) / np.maximum(unit, abs(expected - value) * 10), 1))) + 1
        numbers = int(telling.any(axis=0).sum())
        figures = zip(
            agrees.any(axis=1).sum(axis=1),
            (agrees * digits).max(axis=1).sum(axis=1),
            (agrees * non_zero).max(axis=(1, 2)),
            strict=True,
        )
        return [Agreement(numbers, int(agreeing), int(shown), int(rows)) for agreeing, shown, rows in figures]


def _block_query(editor: GridEditor, columns: Sequence[int], starts: Sequence[int]) -> str:
    """Return SQL for each block's start and, by mark and column, its sum, count, non-zeros and most decimals."""
    texts = {f"v{number}_{at}": _number_text(f"c{at}", mark) for number, mark in enumerate(MARKS) for at in columns}
    written = ", ".join(f"{sql} AS {name}" for name, sql in texts.items())
    numbers = ", ".join(f"try_cast({name} AS DOUBLE) AS n{name}" for name in texts)
    figures = ", ".join(
        f"sum(if(abs(n{name}) < {LARGEST}, n{name}, 0)), count(n{name}), count(nullif(n{name}, 0)), "
        f"least(max(if(contains({name}, '.'), strlen(rtrim({name})) - instr({name}, '.'), 0)), {MOST_DECIMALS})"
        for name in texts
    )
    return f"""SELECT start, {figures} FROM (SELECT *, {numbers} FROM (
        SELECT start, {written} FROM (SELECT {editor.grid.line} AS n, * FROM grid)
        ASOF JOIN (SELECT unnest([{literals(starts)}]::BIGINT[]) AS start) ON n >= start)) GROUP BY start"""


def _number_text(cell: str, mark: DecimalMark) -> str:
    """Return SQL for a cell's number as text that DuckDB can cast, without any currency or unit beside it."""
    pattern = rf"^[^0-9.,]{{0,6}}({digits_pattern(mark)})[^0-9]{{0,8}}$"
    digits = digits_sql(f"regexp_extract(written, {literal(pattern)}, 1)", mark)
    sign = f"if({contains('written', '^[^0-9]*[-−–(]|[0-9]-$')}, '-', '')"
    castable = f"try_cast({cell} AS DOUBLE) IS NOT NULL"
    if mark == ",":
        # With a decimal comma, a point marks thousands, and so needs three digits after it.
        plain = f"WHEN {castable} AND NOT contains({cell}, '.') THEN {cell}"
        plain += f" WHEN {castable} AND strlen(split_part(rtrim({cell}), '.', 2)) <> 3 THEN NULL"
    else:
        plain = f"WHEN {castable} THEN {cell}"
    return f"CASE {plain} ELSE {let('written', narrowed_sql(trimmed(cell)), f'{sign} || {digits}')} END"

"""Rows as a table that a browser shows truly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

LARGEST_EXACT = 2**53 - 1
"""A browser holds every number as a double."""
EXACT_DIGITS = 15


def exact_table(rows: Sequence[Sequence[Any]], names: Sequence[str]) -> pd.DataFrame:
    """Return the rows as a frame. A column is text if a browser would round any of its numbers."""
    return pd.DataFrame({name: _column([row[at] for row in rows]) for at, name in enumerate(names)})


def _column(cells: list[Any]) -> "pd.Series[Any]":
    if any(map(_would_be_rounded, cells)):
        return pd.Series([None if cell is None else str(cell) for cell in cells], dtype="str")
    return pd.Series(cells)


def _would_be_rounded(cell: object) -> bool:
    if isinstance(cell, Decimal):
        return len(cell.as_tuple().digits) > EXACT_DIGITS
    if isinstance(cell, list | dict):
        return any(map(_would_be_rounded, cell.values() if isinstance(cell, dict) else cell))
    return isinstance(cell, int) and abs(cell) > LARGEST_EXACT

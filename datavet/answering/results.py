"""Whether two results are the same."""

import math
from collections.abc import Sequence

from datavet.records import Scalar

Rows = Sequence[Sequence[Scalar]]
Key = tuple[str, float | str]
TOLERANCE = 1e-9
"""A sum's last digits depend on the order in which threads add."""


def _key(cell: Scalar) -> Key:
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 2**53):
        return "number", float(cell)
    return ("null", "") if cell is None else ("text", str(cell).removesuffix(" 00:00:00"))


def _are_close(ours: Key, theirs: Key) -> bool:
    (__, first), (__, second) = ours, theirs
    if isinstance(first, float) and isinstance(second, float) and not (first.is_integer() and second.is_integer()):
        return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=1e-15)
    return ours == theirs


def _rough(keys: Sequence[Key]) -> list[Key]:
    return [(kind, float(f"{value:.7g}") if isinstance(value, float) else value) for kind, value in keys]


def _in_order(rows: Rows, any_column_order: bool) -> list[list[Key]]:
    keys = [list(map(_key, row)) for row in rows]
    if any_column_order:
        columns = sorted(zip(*keys, strict=True), key=lambda column: sorted(_rough(column)))
        keys = [list(row) for row in zip(*columns, strict=True)]
    return sorted(keys, key=lambda row: (_rough(row), row))


def are_same(first: Rows, second: Rows, any_column_order: bool = False) -> bool:
    """Return whether they have the same rows, in any order."""
    if len(first) != len(second) or (first and len(first[0]) != len(second[0])):
        return False
    pairs = zip(_in_order(first, any_column_order), _in_order(second, any_column_order), strict=True)
    return all(all(map(_are_close, ours, theirs)) for ours, theirs in pairs)

"""Counting in SQL the cells that a column's expectations cannot tell apart, for many columns in one query."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from datavet.db.frame import Column, Frame, computed
from datavet.db.sql import literal, literals
from datavet.db.types import SQL_TYPES, TEMPORAL, ColumnType
from datavet.recipes.suite.expectations import Expectation
from datavet.system.progress import advance

BOUNDS = ("min_value", "max_value")
CELLS_PER_QUERY = 1_000_000


class Group(NamedTuple):
    """Cells that lie on the same side of each bound, and in the same sets. The gaps are one group."""

    lowest: Any
    highest: Any
    size: int


def groups_of(frame: Frame, expectations: Mapping[str, Sequence[Expectation]]) -> dict[str, list[Group]]:
    """Return each column's groups, the largest first. Dates and times are given in seconds, as their bounds must be."""
    found: dict[str, list[Group]] = {name: [] for name in expectations}
    done = 0
    for columns in _batches(frame, list(expectations)):
        names = list(columns)
        query = _query(frame, list(columns.values()), [expectations[name] for name in names])
        for at, *group in frame.summary(query):
            found[names[at]].append(Group(*group))
        advance(done := done + len(names), len(expectations))
    return found


def _batches(frame: Frame, names: Sequence[str]) -> Iterator[dict[str, Column]]:
    """Yield columns of one type. Those of a long table come one by one, so that each one's counts are kept."""
    by_type: dict[ColumnType, list[tuple[str, Column]]] = {}
    for name in names:
        column = frame.columns[name]
        if column.type in TEMPORAL:
            column = computed(f"epoch({column})", "float", column)
        by_type.setdefault(column.type, []).append((name, column))
    width = 1 if frame.is_long else max(1, CELLS_PER_QUERY // max(1, frame.size))
    for columns in by_type.values():
        for start in range(0, len(columns), width):
            yield dict(columns[start : start + width])


def _query(frame: Frame, columns: Sequence[Column], expectations: Sequence[Sequence[Expectation]]) -> str:
    """The columns' cells are stacked, and each is compared with the constants of its own column."""
    kind, sql_type = columns[0].type, SQL_TYPES[columns[0].type]
    stacked = f"0 AS col, {columns[0]}"
    if len(columns) > 1:
        stacked = f"unnest(range({len(columns)})) AS col, unnest([{', '.join(map(str, columns))}])"
    cells, keys = f"(SELECT {stacked} AS v, 1 AS n FROM {frame.rows(*columns)})", ["col", "v IS NULL"]
    members = [(col, *member) for col, listed in enumerate(expectations) for member in _members(listed, kind).items()]
    if members:
        cols, values, sets = (f"[{literals(part)}]" for part in zip(*members, strict=True))
        table = f"SELECT unnest({cols}) AS col, unnest({values}::{sql_type}[]) AS v, unnest({sets}) AS sets"
        cells = f"(SELECT col, v, count(*) AS n FROM {cells} GROUP BY ALL) LEFT JOIN ({table}) USING (col, v)"
        keys.append("sets")
    passed = []
    for operator, rounding in ((">=", math.ceil), (">", math.floor)):
        bounds = [[_bound(value, kind, rounding) for value in _bounds(listed)] for listed in expectations]
        for of_each_column in zip_longest(*bounds):
            bound = f"{literal(of_each_column[0])}::{sql_type}"
            if len(columns) > 1:
                bound = f"([{literals(of_each_column)}]::{sql_type}[])[col + 1]"
            passed.append(f"coalesce(v {operator} {bound}, false)::INTEGER")
    if passed:
        keys.append(" + ".join(passed))
    return f"SELECT col, min(v), max(v), sum(n) FROM {cells} GROUP BY {', '.join(keys)} ORDER BY 1, 4 DESC, 2"


def _bounds(expectations: Sequence[Expectation]) -> list[Any]:
    given = (expectation["kwargs"].get(key) for expectation in expectations for key in BOUNDS)
    return sorted({bound for bound in given if bound is not None})


def _bound(value: Any, kind: ColumnType, rounding: Any) -> Any:
    """A bound in the column's type, or None beyond its range. As floats, long integers would look alike."""
    if kind == "integer":
        return rounding(value) if -(2**63) <= value < 2**63 else None
    return float(value) if kind == "float" else value


def _members(expectations: Sequence[Expectation], kind: ColumnType) -> dict[Any, int]:
    """Return the listed values that a cell can equal. Those that are in the same sets have the same number."""
    sets: dict[Any, set[int]] = {}
    for at, expectation in enumerate(expectations):
        for value in expectation["kwargs"].get("value_set") or ():
            if (typed := _bound(value, kind, math.floor)) == value:
                sets.setdefault(typed, set()).add(at)
    numbers: dict[frozenset[int], int] = {}
    return {value: numbers.setdefault(frozenset(places), len(numbers)) for value, places in sets.items()}

"""Bounded summaries of a column, computed in DuckDB over all its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.db.frame import Column, Frame
from datavet.db.types import json_scalar
from datavet.records import Scalar

MOST_VALUES = 5_000
EXACT_AT_EACH_END = 200
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Counts:
    """A column's commonest values with their counts, and its totals.

    Ties are ordered by hash, so the values that are kept are a repeatable, unbiased sample of them.
    """

    values: dict[Any, int]
    distinct: int
    present: int
    missing: int

    @property
    def complete(self) -> bool:
        return len(self.values) == self.distinct

    @property
    def rows(self) -> int:
        return self.present + self.missing

    def first(self, most: int) -> list[Any]:
        return list(self.values)[:most]

    def examples(self, most: int = 3) -> tuple[Scalar, ...]:
        return tuple(map(json_scalar, self.first(most)))


def _distinct(frame: Frame, column: Column) -> str:
    return f"SELECT {column} AS v, count(*) AS n FROM {frame.rows(column)} GROUP BY 1"


def count_values(frame: Frame, column: Column) -> Counts:
    """Return a column's counts, with about `MOST_VALUES` of its commonest values at most."""
    return frame.remembered("counts", [column], lambda: _counts(frame, column))


def _counts(frame: Frame, column: Column) -> Counts:
    commonest = f"ORDER BY v IS NOT NULL, n DESC, hash(v) LIMIT {MOST_VALUES + 1}"
    totals = "count(v) AS values, coalesce(sum(n) FILTER (v IS NOT NULL), 0)::BIGINT AS cells"
    if not frame.is_long:
        # Most of such a query's time goes on planning it, and the totals mostly follow from its rows.
        values = dict(frame.db.rows(f"{_distinct(frame, column)} {commonest}"))
        is_whole, missing = len(values) <= MOST_VALUES, values.pop(None, 0)
        if is_whole:
            return Counts(values, len(values), sum(values.values()), missing)
        distinct, present = frame.db.row(f"SELECT {totals} FROM ({_distinct(frame, column)})")
        return Counts(values, distinct, present, missing)
    found = frame.summary(
        f"""WITH d AS MATERIALIZED ({_distinct(frame, column)})
        FROM (FROM d {commonest}), (SELECT {totals} FROM d) {commonest}"""
    )
    values = {value: n for value, n, *_ in found}
    missing = values.pop(None, 0)
    distinct, present = found[0][2:] if found else (0, 0)
    return Counts(values, distinct, present, missing)


@dataclass(frozen=True)
class Distribution:
    """A column's sorted distinct numbers and their counts.

    If there are many, the lowest, highest and commonest are exact, and the rest are a weighted sample.
    """

    values: NDArray[np.float64]
    counts: NDArray[np.float64]

    @property
    def total(self) -> float:
        return float(self.counts.sum())

    def quantile(self, share: float) -> float:
        at = int(np.searchsorted(np.cumsum(self.counts), share * self.total))
        return float(self.values[min(at, len(self.values) - 1)])

    def where(self, keep: Mask) -> "Distribution":
        return Distribution(self.values[keep], self.counts[keep])

    def mirrored(self) -> "Distribution":
        return Distribution(-self.values[::-1], self.counts[::-1])


def distribution(frame: Frame, column: Column, counts: Counts) -> Distribution:
    """Return a numeric column's distribution. It takes a query only if `counts` lacks some values."""
    return frame.remembered("distribution", [column], lambda: _distribution(frame, column, counts))


def _distribution(frame: Frame, column: Column, counts: Counts) -> Distribution:
    # Long integers that differ may be one float.
    values, firsts, places = np.unique(np.array(list(counts.values), float), return_index=True, return_inverse=True)
    rows = np.bincount(places, list(counts.values.values())).astype(float)
    if not counts.complete:
        every = counts.distinct // MOST_VALUES + 1
        [(ends, middle)] = frame.summary(
            f"""WITH d AS MATERIALIZED (SELECT * FROM ({_distinct(frame, column)}) WHERE v IS NOT NULL)
            SELECT (SELECT list((v, n)) FROM ((FROM d ORDER BY v LIMIT {EXACT_AT_EACH_END})
                                    UNION ALL (FROM d ORDER BY v DESC LIMIT {EXACT_AT_EACH_END}))),
                   (SELECT list((v, n * {every})) FROM d WHERE hash(v, 1) % {every} = 0)"""
        )
        commonest = np.argsort(firsts)[:EXACT_AT_EACH_END]
        frequent = zip(values[commonest], rows[commonest], strict=True)
        found = {float(value): float(n) for value, n in [*(middle or ()), *frequent, *ends]}
        values, rows = np.array(sorted(found.items())).T.copy()
    return Distribution(values, rows)


def tally(frame: Frame, column: Column, condition: str, *others: Column) -> tuple[int, tuple[Scalar, ...]]:
    """Return the number of cells that meet a condition, and the commonest of them."""
    [(count, values)] = frame.summary(
        f"""SELECT coalesce(sum(n), 0), min_by(v, (-n, v), 4)
        FROM (SELECT {column} AS v, count(*) AS n FROM {frame.rows(column, *others)} WHERE {condition} GROUP BY 1)"""
    )
    return count, tuple(map(json_scalar, values or ()))

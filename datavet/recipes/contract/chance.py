"""Telling a change from chance, with NumPy alone. A surprise of `s` is a chance of at most `exp(-s)`."""

from typing import Any

import numpy as np

from datavet.recipes.contract.trees import Floats

SURE = 11.0
"""One in 60,000, since a file has many columns, and each has many checks."""
LIKELY = 6.0
"""Enough to take a period's movement for the column's habit."""
UNLIKELY = 3.0
"""Enough for something that should never happen, such as a value far beyond all earlier ones."""
MARGIN = 1.5
"""A later file may go this many times as far as the furthest period did."""


def surprise(count: Any, rows: Any, share: Any) -> Floats:
    """Of `count` or more among `rows`, where `share` is expected. This is Chernoff's bound."""
    seen, share = np.asarray(count) / np.maximum(rows, 1), np.clip(share, 1e-12, 1 - 1e-12)
    rest = np.maximum(1 - seen, 1e-300)
    divergence = seen * np.log(np.maximum(seen, 1e-300) / share) + rest * np.log(rest / (1 - share))
    return np.asarray(np.where(seen > share, rows * divergence, 0))


def surprise_beside(count: float, rows: float, usual: float, usual_rows: float) -> float:
    """Of `count` among `rows`, where the first table had `usual` among its own, which is itself a matter of chance."""
    if not rows or not usual_rows or count / rows <= usual / usual_rows:
        return 0
    share = (count + usual) / (rows + usual_rows)
    return float(surprise(count, rows, share) + surprise(usual_rows - usual, usual_rows, 1 - share))


def exceeds(count: float, rows: float, share: float, usual_rows: float, sure: float = SURE) -> bool:
    """Whether `count` among `rows` is surely more than a share that was measured on `usual_rows`."""
    return share < 1 and surprise_beside(count, rows, share * usual_rows, usual_rows) >= sure


def ranks(values: Floats) -> Floats:
    """From 0 to 1. Equal values share their mean rank."""
    ordered = np.sort(values)
    return np.asarray((ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2 / len(values))


def correlation(first: Floats, second: Floats) -> float:
    """Of the ranks, in the rows that have both. It is 0 if either is constant."""
    both = ~(np.isnan(first) | np.isnan(second))
    if both.sum() < 3:
        return 0
    first, second = ranks(first[both]) - 0.5, ranks(second[both]) - 0.5
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread > 1e-9 else 0

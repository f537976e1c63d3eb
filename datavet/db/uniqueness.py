"""Showing from a few columns that no row repeats, so that the others need not be read."""

import math
from collections.abc import Mapping

from datavet.db.database import FEWEST_SHARED_CELLS
from datavet.db.frame import Frame, fingerprint

FEW_COLUMNS = 3


def few_tell_apart(frame: Frame, distinct: Mapping[str, float]) -> bool:
    """Return whether all rows differ in the most varied of these columns. False says nothing about the rest.

    `distinct` has each column's number of values. It only decides whether to look, and where.
    """
    names = sorted(distinct, key=lambda name: -distinct[name])[:FEW_COLUMNS]
    is_worth_it = len(distinct) > 2 * FEW_COLUMNS and frame.size * len(distinct) >= FEWEST_SHARED_CELLS
    if not is_worth_it or math.prod(distinct[name] for name in names) < 10 * frame.size**2:
        return False
    columns = [frame.columns[name] for name in names]
    [(differ,)] = frame.summary(f"SELECT count(*) = count(DISTINCT {fingerprint(columns)}) FROM {frame.rows(*columns)}")
    return bool(differ)

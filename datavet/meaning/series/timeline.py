"""A table's rows, lined up by group and time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datavet.db.frame import Column, Frame
from datavet.db.names import LINE
from datavet.db.types import CALENDAR
from datavet.values.dates.format import offset_name

HOUR = 3_600
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365.25 * DAY
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Timeline:
    """One entry for each row that has a time, sorted by group, time and line."""

    rows: Integers
    """Places among the frame's rows, from 0."""
    lines: Integers
    groups: Integers
    """Numbered from 0, in order of their first rows. Rows without a group form one of their own."""
    times: Floats
    """Seconds since 1970, or the column's own numbers."""
    local: Floats
    """What the wall clock showed. It differs from `times` only where the cells give offsets."""
    is_calendar: bool
    has_offsets: bool

    @cached_property
    def continues(self) -> Flags:
        """For each row but the first, whether it is in the group of the row before."""
        return np.asarray(self.groups[1:] == self.groups[:-1])

    @cached_property
    def bounds(self) -> Integers:
        """Where each group starts, and where the last one ends."""
        return np.append(starts_of(self.groups), len(self.groups))

    @cached_property
    def months(self) -> Floats:
        """Months since 1970."""
        return self.local.astype("datetime64[s]").astype("datetime64[M]").astype(float)

    @cached_property
    def weekdays(self) -> Integers:
        """Monday is 0."""
        return ((self.local // DAY + 3) % 7).astype(np.int64)


def timeline_of(frame: Frame, time: str, group: str | None) -> Timeline:
    """`time` holds dates or numbers."""
    when, key = frame.columns[time], frame.columns[group] if group else None
    offset = frame.columns.get(offset_name(time)) if when.type == "datetime" else None
    is_calendar = when.type in CALENDAR
    lines, times, keys, ahead = in_file_order(
        frame,
        [
            f"{LINE}::BIGINT",
            as_floats(f"epoch({when})" if is_calendar else str(when)),
            f"hash({key})" if key else "false",
            f"coalesce({offset}, 0) * 60" if offset else "false",
        ],
        [when, *filter(None, [key, offset])],
    )
    rows = np.flatnonzero(np.isfinite(times))
    groups = pd.factorize(keys[rows])[0]
    order = np.lexsort((times[rows], groups))
    rows = rows[order]
    local = times[rows] + ahead[rows]
    return Timeline(rows, lines[rows], groups[order], times[rows], local, is_calendar, bool(offset))


def as_floats(sql: str) -> str:
    return f"coalesce(({sql})::DOUBLE, 'nan'::DOUBLE)"


def in_file_order(frame: Frame, selected: Sequence[str], read: Sequence[Column]) -> list[NDArray[Any]]:
    """The values of these SQL expressions, which are never null."""
    named = ", ".join(f"{sql} AS value_{at}" for at, sql in enumerate([LINE, *selected]))
    result = frame.db.connection.execute(f"SELECT {named} FROM {frame.rows(*read)}").fetchnumpy()
    lines, *values = map(np.asarray, result.values())
    if (lines[1:] > lines[:-1]).all():
        return values
    order = np.argsort(lines)
    return [column[order] for column in values]


def starts_of(*keys: NDArray[Any]) -> Integers:
    """Where each run of equal keys starts."""
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(np.r_[len(keys[0]) > 0, changes])

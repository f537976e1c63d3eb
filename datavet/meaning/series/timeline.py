"""A table's rows, lined up by group and time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.types import CALENDAR
from datavet.values.dates.format import offset_name

HOUR = 3_600
DAY = 24 * HOUR
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Timeline:
    """One entry for each row that has a time, sorted by group, time and line."""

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
    moment = f"epoch({when})" if is_calendar else f"{when}::DOUBLE"
    read = frame.db.connection.execute(
        f"""SELECT {LINE}::BIGINT AS line, {f"hash({key})" if key else 0} AS key, {moment} AS moment,
            {f"coalesce({offset}, 0) * 60" if offset else 0} AS ahead
        FROM {frame.rows(when, *filter(None, [key, offset]))} WHERE isfinite({moment}) ORDER BY {LINE}"""
    ).fetchnumpy()
    lines, keys, times, ahead = (np.asarray(read[name]) for name in ("line", "key", "moment", "ahead"))
    __, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    groups = np.argsort(np.argsort(firsts))[codes]
    order = np.lexsort((times, groups))
    return Timeline(lines[order], groups[order], times[order], (times + ahead)[order], is_calendar, bool(offset))

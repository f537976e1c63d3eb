"""A table's series, and the faults of each of its columns."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from datavet.db.frame import Column, Frame
from datavet.meaning.series.cadence import Cadence, cadence_of
from datavet.meaning.series.shifts import Shift, shifts_in
from datavet.meaning.series.stuck import Runs, long_runs
from datavet.meaning.series.timeline import Flags, Floats, Integers, Timeline, as_floats, in_file_order, timeline_of

MOST_ROWS = 15_000_000
"""Lining up more would take gigabytes."""
MOST_CELLS = 30_000_000
"""Of all the columns that are searched for stuck values and shifts."""
LARGEST = 1e100
"""The square of a larger number may overflow."""


@dataclass(frozen=True)
class Faults:
    runs: Runs
    shifts: list[Shift]


def faults_in(timeline: Timeline, cadence: Cadence, values: Floats) -> Faults:
    """To freeze or to come to rest is no shift."""
    runs = long_runs(timeline, cadence, values)
    still = runs.where(runs.is_stuck | runs.is_habit)
    moving = np.where(covered(len(values), still.first, still.last), np.nan, values)
    return Faults(runs, shifts_in(timeline, cadence, moving))


@dataclass(frozen=True)
class Series:
    """Nothing is read until it is asked for."""

    frame: Frame
    """All the table's rows, with the time as dates or numbers."""
    time: str
    group: str | None
    _faults: dict[str, Faults] = field(default_factory=dict)

    @cached_property
    def cadence(self) -> Cadence | None:
        return cadence_of(self.frame, self.time, self.group)

    @cached_property
    def timeline(self) -> Timeline:
        return timeline_of(self.frame, self.time, self.group)

    def values(self, column: Column) -> Floats:
        """Those of a column of numbers over the same rows, in the timeline's order."""
        [values] = in_file_order(replace(self.frame, filters=()), [as_floats(str(column))], [column])
        return np.where(np.abs(values) < LARGEST, values, np.nan)[self.timeline.rows]

    def faults(self, column: Column, cadence: Cadence) -> Faults:
        def search() -> Faults:
            return faults_in(self.timeline, cadence, self.values(column))

        if str(column) not in self._faults:
            read = [self.frame.columns[name] for name in (self.time, self.group) if name]
            self._faults[str(column)] = self.frame.remembered(("series", cadence), [column, *read], search)
        return self._faults[str(column)]

    def explains(self, column: Column, odd: Floats) -> bool:
        """Whether most cells with these values lie where the column is stuck, or on another level."""
        if self.frame.size > MOST_ROWS or not self.cadence:
            return False
        faults, bounds = self.faults(column, self.cadence), self.timeline.bounds
        stuck = faults.runs.where(faults.runs.is_stuck)
        ends = list(zip(stuck.first.tolist(), stuck.last.tolist(), strict=True))
        for shift in faults.shifts:
            start = int(bounds[self.timeline.groups[shift.first]])
            is_the_rule = not shift.returns and shift.last - shift.first > shift.first - start
            ends.append((start, shift.first - 1) if is_the_rule else (shift.first, shift.last))
        if not ends:
            return False
        is_odd = np.isin(self.values(column), odd)
        return bool((covered(len(is_odd), *np.array(ends).T) & is_odd).sum() > is_odd.sum() / 2)


def covered(rows: int, first: Integers, last: Integers) -> Flags:
    """Which of so many rows lie in one of these stretches."""
    return np.asarray(
        np.cumsum(np.bincount(first, minlength=rows + 1) - np.bincount(last + 1, minlength=rows + 1))[:-1] > 0
    )

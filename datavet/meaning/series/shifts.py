"""Stretches of a series on another level or scale."""

import math
from bisect import bisect, insort
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.jumps import Points, jumps_in
from datavet.meaning.series.timeline import Floats, Integers, Timeline, starts_of

WINDOWS = (7, 25)
"""In rows."""
WINDOW_OF_MONTHS = 13
WINDOW_OF_CYCLES = 7
FEWEST_IN_A_CYCLE = 4
STEPS_WITHOUT_A_CYCLE = 12


class Cut(NamedTuple):
    row: int
    """The first on the new level, in the timeline."""
    before: float
    after: float
    reach: int
    """The rows within which another cut is the same one."""

    def undoes(self, other: "Cut") -> bool:
        """Whether it goes back by a like difference or a like factor."""
        sizes = [(self.after - self.before, other.after - other.before)]
        if self.before * self.after > 0 and other.before * other.after > 0:
            sizes.append((math.log(self.after / self.before), math.log(other.after / other.before)))
        return any(ours * theirs < 0 and 1 / 3 < -ours / theirs < 3 for ours, theirs in sizes)


class Shift(NamedTuple):
    first: int
    last: int
    before: float
    after: float
    """The usual values on either side of its start. In a series with a cycle, they may be the usual peaks."""
    returns: bool

    @property
    def factor(self) -> float | None:
        """How many times the size before it has, if that says more than the difference does."""
        ratio = self.after / self.before if self.before else 0
        return ratio if ratio > 0 and abs(math.log(ratio)) >= math.log(1.5) else None


def shifts_in(timeline: Timeline, cadence: Cadence, values: Floats) -> list[Shift]:
    """A factor shows best in the logarithms of the sizes, and an offset in the values themselves."""
    cuts: dict[tuple[int, bool], list[Cut]] = {}
    found = [*_cuts(timeline, cadence, values, as_sizes=True), *_cuts(timeline, cadence, values, as_sizes=False)]
    for cut in sorted(found, key=lambda cut: cut.reach):
        known = cuts.setdefault((int(timeline.groups[cut.row]), cut.after > cut.before), [])
        at = bisect(known, cut)
        nearest = min(
            range(len(known))[max(0, at - 1) : at + 1], key=lambda at: abs(known[at].row - cut.row), default=None
        )
        if nearest is None or abs(known[nearest].row - cut.row) > cut.reach:
            insort(known, cut)
        else:
            # A narrow window places a jump better, and a wide one measures it better.
            known[nearest] = cut._replace(row=known[nearest].row)
    in_order = sorted(cut for known in cuts.values() for cut in known)
    return [
        shift
        for group, own in groupby(in_order, lambda cut: timeline.groups[cut.row])
        for shift in _between(list(own), int(timeline.bounds[group + 1]))
    ]


def _between(cuts: list[Cut], end: int) -> Iterator[Shift]:
    while cuts:
        cut, *cuts = cuts
        returns = bool(cuts) and cuts[0].undoes(cut)
        yield Shift(cut.row, (cuts[0].row if cuts else end) - 1, cut.before, cut.after, returns)
        cuts = cuts[1:] if returns else cuts


def _cuts(timeline: Timeline, cadence: Cadence, values: Floats, as_sizes: bool) -> Iterator[Cut]:
    rows = np.flatnonzero(~np.isnan(values) & ((values != 0) | (not as_sizes)))
    if not len(rows):
        return
    seen = np.log(np.abs(values[rows])) if as_sizes else values[rows]
    points = Points(timeline.groups[rows], cadence.axis(timeline)[rows], seen)

    def cut(at: int, before: float, after: float, reach: int) -> Cut:
        if as_sizes:
            signs = (np.median(values[rows[max(0, start) : start + reach]]) for start in (at - reach, at))
            sign = -1 if all(side < 0 for side in signs) else 1
            before, after = sign * math.exp(before), sign * math.exp(after)
        return Cut(int(rows[at]), float(before), float(after), int(rows[min(at + reach, len(rows) - 1)] - rows[at]))

    for window in WINDOWS if cadence.unit == "seconds" else (*WINDOWS, WINDOW_OF_MONTHS):
        yield from (cut(*jump, window // 2) for jump in jumps_in(points, window, cadence.periods))
    # The peak of each day, week or year is free of the cycle, and of nights in which no factor shows.
    longest = np.ptp(points.times) / (3 * WINDOW_OF_CYCLES)
    cycles = (period for period in cadence.periods if FEWEST_IN_A_CYCLE * cadence.step <= period <= longest)
    if (period := next(cycles, STEPS_WITHOUT_A_CYCLE * cadence.step)) <= longest:
        starts = starts_of(points.groups, points.times // period)
        peaks = Points(points.groups[starts], points.times[starts], np.maximum.reduceat(seen, starts))
        bounds = np.r_[starts, len(rows)]
        for at, before, after in jumps_in(peaks, WINDOW_OF_CYCLES, cadence.periods):
            near = bounds[at + np.array([-WINDOW_OF_CYCLES, -1, 1, WINDOW_OF_CYCLES])]
            yield cut(_first_row(points, near, period, cadence.step), before, after, int(near[3] - near[0]) // 4)


def _first_row(points: Points, near: Integers, period: float, step: float) -> int:
    """The point between `near[1]` and `near[2]` from which the values are more like the cycles after than before."""
    phases = np.rint(points.times[near[0] : near[3]] % period / step)
    values = pd.Series(points.values[near[0] : near[3]], phases)
    start, end = near[1:3] - near[0]
    doubtful = values.iloc[start:end]
    old, new = (
        np.abs(doubtful.to_numpy() - side.groupby(level=0).median().reindex(doubtful.index).to_numpy())
        for side in (values.iloc[:start], values.iloc[end:])
    )
    return int(near[1] + np.argmin(np.r_[0, np.cumsum(np.nan_to_num(old - new))]))
